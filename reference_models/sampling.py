"""From an encoded corpus to batches of training examples.

word2vec pairs each word with its neighbours and with random "negative" words, one pair at a time.
Here the text is cut into short tiles instead. All the words of a tile are scored against each other and
against one shared draw of negatives, which turns the same sums into small matrix products.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from reference_models.corpus.selection import Selection
from reference_models.settings import Settings
from wvbench.core.threads import map_ahead
from wvbench.io.corpus.encoded import LINE_END

NOISE_POWER = 0.75
DRAWS = {"skipgram": 16, "cbow": 12}
"""The negatives that a tile shares. Each counts for `negative / draws`; more draws make that less noisy."""
CHUNK_TOKENS = {"cpu": 2**20, "cuda": 2**23}
"""How much of the corpus is in memory at a time."""


class Tiles(NamedTuple):
    output_rows: Tensor
    """[tiles, width + draws]: a run of consecutive words, and then the negatives that they share."""
    lines: Tensor
    """[tiles, width]: a number that is equal for two words only if they are on the same line."""

    @property
    def width(self) -> int:
        return self.lines.shape[1]

    @property
    def words(self) -> Tensor:
        return self.output_rows[:, : self.width]

    def batches(self, size: int) -> list["Tiles"]:
        return [Tiles(*parts) for parts in zip(*(torch.split(tensor, size) for tensor in self), strict=True)]


def tile_width(window: int) -> int:
    """Wide enough that few windows are cut short by a tile's edge."""
    return 8 * math.ceil(max(16, 3 * window) / 8)


def keep_chances(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """The chance that subsampling keeps each word: 1 for rare words, and less the more frequent it is."""
    if not sample:
        return np.ones(len(counts))
    rarity = sample / (counts / counts.sum())
    chances: NDArray[np.float64] = np.minimum(1.0, np.sqrt(rarity) + rarity)
    return chances


def draw_negatives(counts: Tensor, size: int, generator: torch.Generator) -> Tensor:
    """`size` words in random order, each in proportion to its count ** 0.75.

    This is systematic sampling: the words' shares are laid end to end, and read off at equal steps from
    a random start. It is several times faster than independent draws.
    """
    ends = counts.double().pow(NOISE_POWER).cumsum(0)
    drawn_so_far = (ends / ends[-1] * size + _uniform(1, generator)).long()
    words = torch.repeat_interleave(drawn_so_far.diff(prepend=drawn_so_far.new_zeros(1)), output_size=size)
    return words.index_select(0, torch.randperm(size, generator=generator, device=generator.device))


class TileSampler:
    """Cuts the corpus into shuffled tiles. An epoch's draws depend only on the seed and its number."""

    def __init__(self, text: Selection, settings: Settings, device: torch.device) -> None:
        self.text, self.seed, self.device = text, settings.seed, device
        self.width = tile_width(settings.window)
        self.draws = max(DRAWS[settings.model] * self.width // 16, settings.negative)
        self.counts = torch.from_numpy(text.counts).to(device)
        # Both arrays are indexed by the corpus's own ids. Line ends and words under min_count are never kept.
        word_of, chance_of = np.zeros(text.id_count, np.int64), np.zeros(text.id_count, "f4")
        word_of[text.ids] = np.arange(len(text.ids))
        chance_of[text.ids] = keep_chances(text.counts, settings.sample)
        self.word_of = torch.from_numpy(word_of).to(device)
        self.chance_of = torch.from_numpy(chance_of).to(device)

    def epoch(self, number: int) -> Iterator[tuple[Tiles, float]]:
        """The tiles of one chunk of the corpus at a time, with that chunk's share of the epoch."""
        random = np.random.default_rng([self.seed, number])
        generator = torch.Generator(self.device).manual_seed(int(random.integers(2**63)))
        order = random.permutation(self.text.spans)

        def deal(spans: NDArray[np.int32]) -> tuple[Tiles, float]:
            words, lines = self._subsample(torch.from_numpy(spans).to(self.device), generator)
            return self._cut(words, lines, generator), len(spans) / len(order)

        chunks = self.text.in_chunks(order, CHUNK_TOKENS[self.device.type])
        return map_ahead(deal, chunks, most_threads=1) if self.device.type == "cpu" else map(deal, chunks)

    def _subsample(self, spans: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        starts_line = spans == LINE_END
        starts_line[:, 0] = True  # the spans were shuffled, so neighbouring ones have nothing in common
        ids, lines = spans.view(-1), starts_line.view(-1).cumsum(0, dtype=torch.int32)
        kept = (_uniform(len(ids), generator) < self.chance_of.index_select(0, ids)).nonzero().view(-1)
        return self.word_of.index_select(0, ids.index_select(0, kept)), lines.index_select(0, kept)

    def _cut(self, words: Tensor, lines: Tensor, generator: torch.Generator) -> Tiles:
        count = len(words) // self.width + 1
        # The last tile is filled with words that each have a line to themselves, and so pair with nothing.
        filler = torch.arange(count * self.width - len(words), dtype=lines.dtype, device=self.device)
        words, lines = torch.cat([words, filler * 0]), torch.cat([lines, -filler])
        order = torch.randperm(count, generator=generator, device=self.device)
        words, lines = (values.view(count, -1).index_select(0, order) for values in (words, lines))
        negatives = draw_negatives(self.counts, count * self.draws, generator).view(count, -1)
        return Tiles(torch.cat([words, negatives], 1), lines)


def _uniform(count: int, generator: torch.Generator) -> Tensor:
    return torch.rand(count, generator=generator, device=generator.device)
