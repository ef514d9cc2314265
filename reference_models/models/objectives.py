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

    Each inner node has an output row. A node near the root lies on many paths and says little about any word,
    so such nodes are subsampled, as frequent words are. Whether a node is kept never depends on the turn that
    is taken there, so it learns the same probabilities.

    A tile lists the kept parts of its words' paths one after another in a fixed number of slots, a little
    above the average need. In a tile that needs more, the last path is cut short.
    """

    TILES, DRAWS, SPARE_SLOTS = 8, 32, 0.06
    LEAST_SAMPLE = 8
    """Divided by the number of words. In a small tree, a lower `sample` would thin out every node."""
    nodes: Tensor
    turns: Tensor
    ends: Tensor
    lengths: Tensor
    draws: Tensor
    slots: Tensor

    def __init__(self, counts: NDArray[np.int64], settings: Settings, tile_width: int) -> None:
        super().__init__()
        self.block_shape = self.TILES, tile_width
        kept = counts * keep_chances(counts, settings.sample)
        nodes, turns, whole_lengths = huffman_paths(kept)
        visits = np.bincount(nodes, np.repeat(kept, whole_lengths))
        sample = settings.sample and max(settings.sample, self.LEAST_SAMPLE / len(counts))
        chances = keep_chances(visits, sample * kept.sum() / visits.sum())[nodes]

        # Tiles fall at random on the text, so a word's place in its block serves as its random draw. Chances
        # rise along a path, so each draw keeps some last steps of it. `lengths` is [word, draw]: how many.
        ends, draws = whole_lengths.cumsum(), np.arange(self.DRAWS) / self.DRAWS
        lengths = np.stack([np.add.reduceat(chances > draw, ends - whole_lengths) for draw in draws], 1)
        places = torch.arange(self.TILES * tile_width).view(tile_width, self.TILES).T.contiguous()
        self.questions = float(np.average(lengths.mean(1), weights=kept))
        _add_constants(
            self,
            nodes=torch.from_numpy(nodes),
            turns=torch.from_numpy(turns).float(),
            ends=torch.from_numpy(ends),
            lengths=torch.from_numpy(lengths.astype(np.uint8)).view(-1),
            draws=places * self.DRAWS // places.numel(),
            slots=torch.arange(math.ceil(tile_width * self.questions * (1 + self.SPARE_SLOTS))),
        )

    def forward(self, words: Tensor, predictions: Predictions) -> tuple[Tensor, list[Term]]:
        totals, neighbours = predictions
        positives = torch.diag_embed(totals) if neighbours is None else neighbours
        steps, owners = self._fill_slots(words)
        positives = pad(positives, (0, 0, 0, 1))
        first_rows = torch.arange(0, math.prod(positives.shape[:3]), positives.shape[2], device=words.device)
        weights = gather(positives.flatten(0, 2), owners.add_(first_rows.view(-1, self.TILES, 1)))
        return gather(self.nodes, steps), [Term(gather(self.turns, steps)[..., None], weights)]

    def _fill_slots(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """For each slot of each tile, its place in `nodes`, and which of the tile's words it belongs to.

        A spare slot belongs to the place after the tile's last, a word that nothing predicts.
        """
        slot_count = len(self.slots)
        last_slots = gather(self.lengths, torch.add(self.draws, words, alpha=self.DRAWS)).cumsum(-1)
        path_ends = words.new_zeros(*words.shape[:2], slot_count + 1)
        path_ends.scatter_add_(-1, last_slots.clamp(max=slot_count), torch.ones_like(words))
        owners = path_ends[..., :slot_count].cumsum(-1)
        shifts = pad(gather(self.ends, words).sub_(last_slots), (0, 1))
        return shifts.gather(-1, owners).add_(self.slots).clamp_(max=len(self.nodes) - 1), owners


OBJECTIVES: dict[str, type[NegativeSampling | HierarchicalSoftmax]] = {
    "negative": NegativeSampling,
    "hierarchical": HierarchicalSoftmax,
}


def _add_constants(module: nn.Module, **constants: Tensor) -> None:
    """They move to a GPU with the module, but stay out of checkpoints."""
    for name, values in constants.items():
        module.register_buffer(name, values, persistent=False)
