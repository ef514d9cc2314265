"""From an encoded corpus to word2vec's training examples.

word2vec pairs each word with its neighbours, one pair at a time. Here the subsampled text is cut into
tiles: short runs of words that are all scored against each other, in one small matrix product.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from reference_models.corpus.selection import Selection
from reference_models.models.base import Blocks
from reference_models.settings import Settings
from wvbench.core.threads import map_ahead
from wvbench.io.corpus.encoded import LINE_END

CHUNK_TOKENS = {"cpu": 2**20, "cuda": 2**23}
"""How much of the corpus is in memory at a time. Line numbers are float32, so it must stay under 2**24."""


def tile_width(settings: Settings) -> int:
    """A wider tile cuts fewer windows short, but takes longer. CBOW with negatives needs less."""
    if (settings.model, settings.objective) == ("cbow", "negative"):
        return 8 * math.ceil(1.5 * settings.window / 8)
    return 8 * math.ceil(max(16, 3 * settings.window) / 8)


def keep_chances(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """The chance that subsampling keeps each word: 1 for rare words, and less the more frequent it is."""
    if not sample:
        return np.ones(len(counts))
    rarity = sample / (counts / counts.sum())
    chances: NDArray[np.float64] = np.minimum(1.0, np.sqrt(rarity) + rarity)
    return chances


class TileSampler:
    """Cuts the corpus into shuffled tiles. An epoch's draws depend only on the seed and its number.

    A block is one or more tiles side by side. It comes with a number for each word, which is the same for
    two words only if they are on the same line.
    """

    def __init__(
        self, text: Selection, settings: Settings, tile_width: int, block_width: int, device: torch.device
    ) -> None:
        self.text, self.seed, self.device = text, settings.seed, device
        self.tile_width, self.block_width = tile_width, block_width
        # Both arrays are indexed by the corpus's own ids. Line ends and words under min_count are never kept.
        chance_of = np.zeros(len(text.word_of), np.float32)
        chance_of[text.ids] = keep_chances(text.counts, settings.sample)
        self.word_of = torch.from_numpy(text.word_of).to(device)
        self.chance_of = torch.from_numpy(chance_of).to(device)

    def epoch(self, number: int) -> Iterator[tuple[Blocks, float]]:
        """The blocks of one chunk of the corpus at a time, with that chunk's share of the epoch."""
        random = np.random.default_rng([self.seed, number])
        generator = torch.Generator(self.device).manual_seed(int(random.integers(2**63)))
        order = random.permutation(self.text.spans)

        def sample(spans: NDArray[np.int32]) -> tuple[Blocks, float]:
            words, lines = self._subsample(torch.from_numpy(spans).to(self.device), generator)
            return self._cut(words, lines, generator), len(spans) / len(order)

        chunks = self.text.in_chunks(order, CHUNK_TOKENS[self.device.type])
        return map_ahead(sample, chunks, most_threads=1) if self.device.type == "cpu" else map(sample, chunks)

    def _subsample(self, spans: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        starts_line = spans == LINE_END
        starts_line[:, 0] = True  # the spans were shuffled, so neighbouring ones have nothing in common
        ids, lines = spans.view(-1), starts_line.view(-1).cumsum(0, dtype=torch.int32)
        draws = torch.rand(len(ids), generator=generator, device=self.device)
        kept = (draws < self.chance_of.index_select(0, ids)).nonzero().view(-1)
        return self.word_of.index_select(0, ids.index_select(0, kept)), lines.index_select(0, kept)

    def _cut(self, words: Tensor, lines: Tensor, generator: torch.Generator) -> Blocks:
        # The last block is filled with words that each have a line to themselves, and so pair with nothing.
        missing = self.block_width - len(words) % self.block_width
        filler = torch.arange(missing, device=self.device)
        words = torch.cat([words, filler % len(self.text.words)])
        lines = torch.cat([lines, -filler.int()]).float()  # torch compares floats faster than integers
        order = torch.randperm(len(words) // self.tile_width, generator=generator, device=self.device)

        def shuffled(values: Tensor) -> Tensor:
            return values.view(-1, self.tile_width).index_select(0, order).view(-1, self.block_width)

        return shuffled(words), shuffled(lines)
