"""Skip-gram and CBOW with negative sampling (Mikolov et al., 2013).

Both learn two tables. A hidden vector h comes from the input table, and is scored against rows of the
output table. The loss wants a high score for a word that really occurs there, and low ones for noise:

    loss = -log sigmoid(h . output[word]) - sum over negatives of log sigmoid(-h . output[negative])

In skip-gram, h is one word's input row, and it predicts each of its neighbours.
In CBOW, h is the mean of the neighbours' input rows, and it predicts the word between them.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from reference_models.sampling import Tiles, tile_width
from reference_models.tables import Bags, RowGradients, gather


class Lesson(NamedTuple):
    """What a batch of tiles should predict."""

    mix: Tensor | None
    """[tiles, width, width]: how each hidden vector mixes the tile's input vectors. None takes its own."""
    positives: Tensor
    """[tiles, width, width]: how much each hidden vector should predict each word of the tile."""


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
        noise = torch.rand(
            bags.row_count if bags else words, dim, generator=torch.Generator().manual_seed(seed)
        )
        self.input = nn.Parameter(noise.mul_(2).sub_(1).div_(dim))
        self.output = nn.Parameter(torch.zeros(words, dim))

        # word2vec draws each window's reach from 1 to `window`. This is the chance that it spans each gap.
        places = torch.arange(tile_width(window))
        gaps = (places[:, None] - places).abs()
        self.register_buffer("closeness", ((window + 1 - gaps) / window).clamp(min=0) * (gaps > 0), False)

    @abstractmethod
    def lesson(self, pairs: Tensor) -> Lesson: ...

    def pairs(self, tiles: Tiles) -> Tensor:
        """[tiles, width, width]: the weight of word j in word i's window. Zero across lines, and for i = j."""
        return (tiles.lines[:, :, None] == tiles.lines[:, None, :]) * self.closeness

    def embed(self, words: Tensor) -> Tensor:
        """Each word's input vector: its own row, or the mean of its subwords' rows."""
        return self.bags.mean(self.input, words) if self.bags else gather(self.input, words)

    def forward(self, tiles: Tiles) -> Tensor:
        """The mean loss of a prediction."""
        mix, positives = self.lesson(self.pairs(tiles))
        hidden = self.embed(tiles.words) if mix is None else mix @ self.embed(tiles.words)
        real = logsigmoid(hidden @ gather(self.output, tiles.words).mT)
        noise = logsigmoid(-hidden @ gather(self.output, tiles.negatives).mT).mean(2, keepdim=True)
        return -(positives * (real + self.negative * noise)).sum() / positives.sum().clamp(min=1e-9)

    @torch.no_grad()
    def gradients(self, tiles: Tiles) -> tuple[RowGradients, RowGradients]:
        """The summed loss's gradient for the rows in use, of the input table and of the output table."""
        mix, positives = self.lesson(self.pairs(tiles))
        hidden = self.embed(tiles.words) if mix is None else mix @ self.embed(tiles.words)
        targets = torch.cat([tiles.words, tiles.negatives], 1)
        outputs = gather(self.output, targets)

        # The loss's slope in a score is sigmoid(score) - 1 for a real word, and sigmoid(score) for noise.
        slopes = (hidden @ outputs.mT).sigmoid_()
        real, noise = slopes.split([tiles.words.shape[1], tiles.negatives.shape[1]], 2)
        real.sub_(1).mul_(positives)
        noise.mul_(positives.sum(2, keepdim=True).mul_(self.negative / noise.shape[2]))

        to_hidden, to_outputs = slopes @ outputs, slopes.mT @ hidden
        to_inputs = RowGradients.of(tiles.words, to_hidden if mix is None else mix.mT @ to_hidden)
        return self.bags.spread(to_inputs) if self.bags else to_inputs, RowGradients.of(targets, to_outputs)


class SkipGram(Word2Vec):
    """Each word predicts its neighbours."""

    def lesson(self, pairs: Tensor) -> Lesson:
        return Lesson(mix=None, positives=pairs)


class CBOW(Word2Vec):
    """The mean of its neighbours predicts each word."""

    def lesson(self, pairs: Tensor) -> Lesson:
        neighbours = pairs.sum(2, keepdim=True)
        itself = torch.eye(pairs.shape[1], dtype=pairs.dtype, device=pairs.device)
        return Lesson(mix=pairs / neighbours.clamp(min=1e-9), positives=itself * (neighbours > 0))
