"""word2vec's two ways to predict a word without a softmax over the whole vocabulary.

Each is called with a batch's words and its `Predictions`. It returns the output rows and terms of `Targets`.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import pad

from reference_models.models.base import Term
from reference_models.models.huffman import huffman_paths
from reference_models.models.tiles import keep_chances
from reference_models.settings import Settings
from reference_models.tables import gather
from wvbench.core.devices import product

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
        self.block_shape = tiles, tile_width
        wanted, actual = counts**NOISE_POWER, counts * keep_chances(counts, settings.sample)
        importance = (wanted / wanted.sum()) / (actual / actual.sum())
        noise_weights = torch.from_numpy(importance * settings.negative / (tiles - 1)).float()
        same_tile = torch.eye(tiles)
        _add_constants(self, noise_weights=noise_weights, same_tile=same_tile, other_tile=1 - same_tile)

    def forward(self, words: Tensor, predictions: Predictions) -> tuple[Tensor, list[Term]]:
        noise = gather(self.noise_weights, words.mT)[..., None] * self.other_tile
        totals = predictions.totals.mT.contiguous()[..., None, :]
        if predictions.neighbours is None:  # the real word is in the column too, so one term holds both
            return words, [Term(self.same_tile, noise.add_(self.same_tile).mul_(totals), _columns, _columns)]
        real = Term(totals.new_ones(()), predictions.neighbours)
        return words, [
            real,
            Term(self.same_tile, noise.mul_(totals), _columns, _columns, reuses_outputs=True),
        ]


def _columns(grid: Tensor) -> Tensor:
    return grid.transpose(-3, -2)


class HierarchicalSoftmax(nn.Module):
    """Words are the leaves of a Huffman tree, and a word is predicted by each turn on the path to it.

    Each inner node has an output row. The few nodes at the top lie on most paths, so a whole block of tiles
    shares one copy of them. Below those, a tile lists its words' paths one after another in a fixed number of
    slots, a little above the average need. In a tile that needs more, the last path is cut short.
    """

    TILES, TOP_NODES, SPARE_SLOTS = 8, 64, 0.06
    top_nodes: Tensor
    exits: Tensor
    top_paths: Tensor
    nodes: Tensor
    turns: Tensor
    starts: Tensor
    lengths: Tensor
    slots: Tensor

    def __init__(self, counts: NDArray[np.int64], settings: Settings, tile_width: int) -> None:
        super().__init__()
        self.block_shape = self.TILES, tile_width
        kept = counts * keep_chances(counts, settings.sample)
        nodes, turns, lengths = map(torch.from_numpy, huffman_paths(kept))
        self.questions = float(np.average(lengths, weights=kept))
        top, owners = min(self.TOP_NODES, len(counts) - 1), torch.repeat_interleave(lengths)
        is_top = nodes < top
        top_lengths = owners[is_top].bincount()

        # Words that leave the top by the same turn have the same path through it. For each such exit,
        # `top_paths` marks the nodes on that path, and then those at which it turns right.
        exits = (2 * nodes + turns)[lengths.cumsum(0) - lengths + top_lengths - 1]
        top_paths = torch.zeros(2 * top, 2 * top)
        top_paths[exits[owners[is_top]], nodes[is_top]] = 1
        top_paths[exits[owners[is_top]], top + nodes[is_top]] = turns[is_top].float()
        _add_constants(self, top_nodes=torch.arange(top), exits=exits, top_paths=top_paths)

        lengths = lengths - top_lengths
        slot_count = math.ceil(tile_width * np.average(lengths, weights=kept) * (1 + self.SPARE_SLOTS))
        nodes, turns = pad(nodes[~is_top], (0, 1)), pad(turns[~is_top].float(), (0, 1))  # for spare slots
        starts, slots = lengths.cumsum(0) - lengths, torch.arange(max(1, slot_count))
        _add_constants(self, nodes=nodes, turns=turns, starts=starts, lengths=lengths, slots=slots)

    def forward(self, words: Tensor, predictions: Predictions) -> tuple[Tensor, list[Term]]:
        totals, neighbours = predictions
        positives, top = torch.diag_embed(totals) if neighbours is None else neighbours, len(self.top_nodes)
        steps, weights = self._lower_steps(words.flatten(0, 1), positives.flatten(0, 1))
        steps, weights = (torch.unflatten(values, 0, words.shape[:2]) for values in (steps, weights))
        rows = torch.cat([self.top_nodes.expand(len(words), -1), gather(self.nodes, steps).flatten(1)], 1)
        labels = gather(self.turns, steps)[..., None]
        lower = Term(labels, weights, lambda outputs: torch.unflatten(outputs[:, top:], 1, (self.TILES, -1)))
        return rows, [lower, self._top_term(words, positives)]

    def _top_term(self, words: Tensor, positives: Tensor) -> Term:
        """A node's label is the share of a hidden vector's predictions that turn right there."""
        top = len(self.top_nodes)
        sums = positives.new_empty(len(words), 2 * top, *self.block_shape)
        product(gather(self.top_paths, gather(self.exits, words)).mT, positives, out=sums.transpose(1, 2))
        weights, right_turns = sums.flatten(2).chunk(2, 1)
        labels = right_turns.div_(weights.clamp(min=1e-9))
        return Term(labels, weights, lambda outputs: outputs[:, :top], lambda hidden: hidden.flatten(1, 2))

    def _lower_steps(self, tiles: Tensor, positives: Tensor) -> tuple[Tensor, Tensor]:
        """For each slot of each tile, its place in `nodes`, and its weight for each hidden vector."""
        (count, width), slot_count = tiles.shape, len(self.slots)
        lengths = gather(self.lengths, tiles)
        ends = lengths.cumsum(1)
        # Which word of the tile each slot belongs to. Spare slots get `width`, a word that nothing predicts.
        path_ends = tiles.new_zeros(count, slot_count + 1)
        path_ends.scatter_add_(1, ends.clamp(max=slot_count), torch.ones_like(ends))
        owners = path_ends[:, :slot_count].cumsum(1)
        shifts = pad(gather(self.starts, tiles) - (ends - lengths), (0, 1))
        steps = (shifts.gather(1, owners) + self.slots).clamp_(max=len(self.nodes) - 1)

        positives = pad(positives, (0, 0, 0, 1)).flatten(0, 1)
        first_rows = torch.arange(0, len(positives), width + 1, device=tiles.device)
        return steps, gather(positives, owners.add_(first_rows[:, None]))


OBJECTIVES: dict[str, type[NegativeSampling | HierarchicalSoftmax]] = {
    "negative": NegativeSampling,
    "hierarchical": HierarchicalSoftmax,
}


def _add_constants(module: nn.Module, **constants: Tensor) -> None:
    """They move to a GPU with the module, but stay out of checkpoints."""
    for name, values in constants.items():
        module.register_buffer(name, values, persistent=False)
