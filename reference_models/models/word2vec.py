"""Skip-gram and CBOW (Mikolov et al., 2013).

A hidden vector comes from the input table and predicts a word. In skip-gram it is one word's input row,
and it predicts each neighbour. In CBOW it is the mean of the neighbours' rows, and it predicts the word
between them. The objective turns each prediction into yes-or-no questions about output rows, and the loss
is their binary cross-entropy.
"""

import math
from abc import abstractmethod
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import softplus

from reference_models.corpus.selection import Selection
from reference_models.models.base import Blocks, Epochs, Model, Targets
from reference_models.models.objectives import OBJECTIVES, Predictions
from reference_models.models.tiles import TileSampler, tile_width
from reference_models.settings import Settings
from reference_models.tables import Bags


class Word2Vec(Model):
    """Its blocks are tiles of the text, as (words, lines)."""

    closeness: Tensor

    def __init__(self, counts: NDArray[np.int64], settings: Settings, bags: Bags | None = None) -> None:
        super().__init__(counts, settings, bags)
        self.tile_width = tile_width(settings)
        self.objective = OBJECTIVES[settings.objective](counts, settings, self.tile_width)
        self.block_width = math.prod(self.objective.block_shape)
        self.chance_loss = self.objective.questions * np.log(2)

        # word2vec draws each window's reach from 1 to `window`. A pair's weight is the chance
        # that the window reaches across the gap between its two words.
        places = torch.arange(self.tile_width)
        gaps = (places[:, None] - places).abs()
        closeness = ((settings.window + 1 - gaps) / settings.window).clamp(min=0) * (gaps > 0)
        self.register_buffer("closeness", closeness, persistent=False)

    @abstractmethod
    def contexts(self, pairs: Tensor) -> tuple[Tensor | None, Predictions]:
        """The mix that makes the hidden vectors, and what those predict."""

    def epochs(self, text: Selection, scratch: Path) -> Epochs:
        return TileSampler(text, self.settings, self.tile_width, self.block_width, self.input.device).epoch

    def pairs(self, lines: Tensor) -> Tensor:
        """[..., width, width]: the weight of word j in word i's window; 0 across lines and for i = j."""
        return (lines[..., :, None] - lines[..., None, :]).eq_(0).mul_(self.closeness)

    def targets(self, blocks: Blocks) -> Targets:
        words, lines = (values.view(-1, *self.objective.block_shape) for values in blocks)
        mix, predictions = self.contexts(self.pairs(lines))
        output_rows, terms = self.objective(words, predictions)
        return Targets(words, output_rows, terms, predictions.totals, mix)

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return softplus(scores) - labels * scores

    def slopes(self, scores: Tensor, labels: Tensor) -> Tensor:
        return scores.sigmoid_().sub_(labels)


class SkipGram(Word2Vec):
    """Each word predicts its neighbours."""

    def contexts(self, pairs: Tensor) -> tuple[None, Predictions]:
        return None, Predictions(pairs.sum(-2), pairs)


class CBOW(Word2Vec):
    """The mean of its neighbours predicts each word."""

    def contexts(self, pairs: Tensor) -> tuple[Tensor, Predictions]:
        neighbours = pairs.sum(-2)
        return pairs.div_(neighbours.clamp(min=1e-9)[..., None]), Predictions(neighbours.sign())
