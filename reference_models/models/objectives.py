"""word2vec's two ways to predict a word without a softmax over the whole vocabulary.

Each is called with a batch's words and its `Predictions`. It returns the output rows and terms of `Targets`.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reference_models.models.base import Term
from reference_models.models.huffman import huffman_paths
from reference_models.models.tiles import keep_chances
from reference_models.settings import Settings
from reference_models.tables import gather

NOISE_POWER = 0.75


class Predictions(NamedTuple):
    """What the hidden vectors of some tiles predict."""

    totals: Tensor
    """[..., width]: how many predictions each hidden vector makes."""
    neighbours: Tensor | None = None
    """[..., j, i]: how much hidden vector i predicts word j. With None, each predicts its own word."""


class NegativeSampling(nn.Module):
    """The real word should score high, and noise words, drawn by count ** 0.75, should score low.

    A block is a grid whose rows are unrelated tiles. The other words in a word's column are its noise, so
    noise costs no extra rows. Those words come as often as they occur in the subsampled text. An importance
    weight makes each count as if it had been drawn from the noise distribution.
    """

    FEWEST_TILES = {"skipgram": 16, "cbow": 8}
    """In skip-gram, all of a word's predictions share its noise, so it needs more."""
    MOST_TILES = 32
    noise_weights: Tensor
    same_tile: Tensor
    other_tile: Tensor

    def __init__(self, counts: NDArray[np.int64], settings: Settings, tile_width: int) -> None:
        super().__init__()
        self.questions = 1.0 + settings.negative
        tiles = min(max(self.FEWEST_TILES[settings.model], 1 + settings.negative), self.MOST_TILES)
        self.block_shape: tuple[int, ...] = tiles, tile_width
        wanted, actual = counts**NOISE_POWER, counts * keep_chances(counts, settings.sample)
        importance = (wanted / wanted.sum()) / (actual / actual.sum())
        noise_weights = torch.from_numpy(importance * settings.negative / (tiles - 1)).float()
        same_tile = torch.eye(tiles)
        _add_constants(self, noise_weights=noise_weights, same_tile=same_tile, other_tile=1 - same_tile)

    def forward(self, words: Tensor, predictions: Predictions) -> tuple[Tensor, list[Term]]:
        noise = gather(self.noise_weights, words.mT)[..., None] * self.other_tile
        totals = predictions.totals.mT.contiguous()[..., None, :]
        if predictions.neighbours is None:  # the real word is in the column too, so one term holds both
            return words, [Term(self.same_tile, noise.add_(self.same_tile).mul_(totals), across=True)]
        real = Term(totals.new_ones(()), predictions.neighbours)
        return words, [real, Term(self.same_tile, noise.mul_(totals), across=True)]


class HierarchicalSoftmax(nn.Module):
    """Words are the leaves of a Huffman tree, and a word is predicted by each turn on the path to it.

    Each inner node has an output row. A tile lists its words' paths one after another in a fixed number of
    slots, a little above the average need. In the rare tile that needs more, the last path is cut short.
    """

    SPARE_SLOTS = 0.04
    nodes: Tensor
    turns: Tensor
    starts: Tensor
    lengths: Tensor
    slots: Tensor

    def __init__(self, counts: NDArray[np.int64], settings: Settings, tile_width: int) -> None:
        super().__init__()
        self.block_shape: tuple[int, ...] = (tile_width,)
        kept = counts * keep_chances(counts, settings.sample)
        nodes, turns, lengths = map(torch.from_numpy, huffman_paths(kept))
        self.questions = float(np.average(lengths, weights=kept))
        slots = torch.arange(math.ceil(tile_width * self.questions * (1 + self.SPARE_SLOTS)))
        starts = lengths.cumsum(0) - lengths
        _add_constants(self, nodes=nodes, turns=turns.float(), starts=starts, lengths=lengths, slots=slots)

    def forward(self, words: Tensor, predictions: Predictions) -> tuple[Tensor, list[Term]]:
        (count, width), slot_count = words.shape, len(self.slots)
        lengths = gather(self.lengths, words)
        ends = lengths.cumsum(1)
        # Which word of the tile each slot belongs to. Spare slots get `width`, a word that nothing predicts.
        path_ends = words.new_zeros(count, slot_count + 1).scatter_(1, ends.clamp(max=slot_count), 1)
        owners = path_ends[:, :slot_count].cumsum(1)
        shifts = nn.functional.pad(gather(self.starts, words) - (ends - lengths), (0, 1))
        steps = (shifts.gather(1, owners) + self.slots).clamp_(max=len(self.nodes) - 1)

        totals, neighbours = predictions
        positives = torch.diag_embed(totals) if neighbours is None else neighbours
        positives = nn.functional.pad(positives, (0, 0, 0, 1)).flatten(0, 1)
        first_rows = torch.arange(0, len(positives), width + 1, device=words.device)
        weights = gather(positives, owners.add_(first_rows[:, None]))
        return gather(self.nodes, steps), [Term(gather(self.turns, steps)[:, :, None], weights)]


OBJECTIVES: dict[str, type[NegativeSampling | HierarchicalSoftmax]] = {
    "negative": NegativeSampling,
    "hierarchical": HierarchicalSoftmax,
}


def _add_constants(module: nn.Module, **constants: Tensor) -> None:
    """They move to a GPU with the module, but stay out of checkpoints."""
    for name, values in constants.items():
        module.register_buffer(name, values, persistent=False)
