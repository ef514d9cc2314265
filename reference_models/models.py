"""Skip-gram and CBOW with negative sampling (Mikolov et al., 2013).

Both learn two tables. A hidden vector h comes from the input table, and is scored against rows of the
output table. The loss wants a high score for a word that really occurs there, and low ones for noise:

    loss = -log sigmoid(h . output[word]) - sum over negatives of log sigmoid(-h . output[negative])

In skip-gram, h is one word's input row, and it predicts each of its neighbours.
In CBOW, h is the mean of the neighbours' input rows, and it predicts the word between them.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from reference_models.sampling import Tiles, tile_width
from reference_models.tables import Bags, RowGradients, gather
from wvbench.core.devices import product


class Targets(NamedTuple):
    """What a batch of tiles should predict. Both parts have the shape [tiles, width, width]."""

    mix: Tensor | None
    """The share of word j's input vector in hidden vector i. With None, each word is its own."""
    positives: Tensor
    """How much hidden vector i should predict word j."""


class Word2Vec(nn.Module, ABC):
    """`forward` gives the loss of a batch, and `gradients` its derivatives, written out by hand."""

    closeness: Tensor

    def __init__(
        self,
        words: int,
        dim: int,
        window: int = 5,
        negative: int = 5,
        bags: Bags | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.negative, self.bags = negative, bags
        # NumPy asks the system for huge pages, which speed up reading and writing scattered rows.
        noise = np.random.default_rng(seed).random((bags.row_count if bags else words, dim), np.float32)
        self.input = nn.Parameter(torch.from_numpy(noise).sub_(0.5).mul_(1.6 / dim**0.5))
        self.output = nn.Parameter(torch.from_numpy(np.full((words, dim), 0, np.float32)))

        # word2vec draws each window's reach from 1 to `window`. A pair's weight is the chance
        # that the window reaches across the gap between its two words.
        places = torch.arange(tile_width(window))
        gaps = (places[:, None] - places).abs()
        self.register_buffer("closeness", ((window + 1 - gaps) / window).clamp(min=0) * (gaps > 0), False)

    @abstractmethod
    def targets(self, pairs: Tensor) -> Targets: ...

    def pairs(self, tiles: Tiles) -> Tensor:
        """[tiles, width, width]: the weight of word j in word i's window; 0 across lines and for i = j."""
        lines = tiles.lines.to(self.closeness.dtype)  # torch is much faster on floats than on booleans
        return (lines[:, :, None] - lines[:, None, :]).eq_(0).mul_(self.closeness)

    def inputs(self, tiles: Tiles) -> Tensor:
        """[tiles, width, dim]: each word's own input row, or the mean of its subwords' rows."""
        return self.bags.mean(self.input, tiles.words) if self.bags else gather(self.input, tiles.words)

    def outputs(self, tiles: Tiles) -> Tensor:
        """[tiles, width + draws, dim]: the output rows of each tile's words, and then of its negatives."""
        return gather(self.output, tiles.output_rows)

    def forward(self, tiles: Tiles) -> Tensor:
        """The mean loss of a prediction."""
        mix, positives = self.targets(self.pairs(tiles))
        hidden = self.inputs(tiles) if mix is None else mix @ self.inputs(tiles)
        real, noise = (hidden @ self.outputs(tiles).mT).tensor_split([tiles.width], 2)
        losses = -logsigmoid(real) - self.negative * logsigmoid(-noise).mean(2, keepdim=True)
        return (positives * losses).sum() / positives.sum().clamp(min=1e-9)

    @torch.no_grad()
    def gradients(self, tiles: Tiles, inputs: Tensor, outputs: Tensor) -> tuple[RowGradients, RowGradients]:
        """The gradient of the summed loss, for the input table and for the output table."""
        mix, positives = self.targets(self.pairs(tiles))
        scores = product(inputs, outputs.mT)
        if mix is not None:  # averaging the scores equals scoring the average vector, and is less work
            scores = product(mix, scores)

        # The loss's slope in a score is sigmoid(score) - 1 for a real word, and sigmoid(score) for noise.
        slopes = scores.sigmoid_()
        real, noise = slopes.tensor_split([tiles.width], 2)
        real.sub_(1).mul_(positives)
        noise.mul_(positives.sum(2, keepdim=True).mul_(self.negative / noise.shape[2]))
        if mix is not None:
            slopes = product(mix.mT, slopes)

        to_input = RowGradients.of(tiles.words, product(slopes, outputs))
        to_output = RowGradients.of(tiles.output_rows, product(slopes.mT, inputs))
        return self.bags.spread(to_input) if self.bags else to_input, to_output


class SkipGram(Word2Vec):
    """Each word predicts its neighbours."""

    def targets(self, pairs: Tensor) -> Targets:
        return Targets(mix=None, positives=pairs)


class CBOW(Word2Vec):
    """The mean of its neighbours predicts each word."""

    def targets(self, pairs: Tensor) -> Targets:
        neighbours = pairs.sum(2)
        mix = pairs.div_(neighbours.clamp(min=1e-9)[:, :, None])
        return Targets(mix, positives=torch.diag_embed(neighbours.sign()))
