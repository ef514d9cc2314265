"""GloVe's table of co-occurrence counts, built and read in bounded memory.

Two words that stand `gap` places apart on one line add 1 / gap to their count. The table is symmetric, so
each pair is kept once, under its rarer word. The text is counted a chunk at a time, and the chunks' counts
are spilled into one file for each range of rarer words. Each of those files is then summed on its own.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from reference_models.corpus.selection import Selection
from reference_models.models.base import Blocks
from reference_models.settings import Settings
from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.core.threads import map_ahead
from wvbench.io.corpus.encoded import LINE_END, read_spans
from wvbench.io.files import writing

WIDTH = 16
"""A block is one word and then up to 15 of its partners. Unused places have a count of 0."""
PAIRS_AT_ONCE = 2**23
SPAN_BLOCKS = 64
CHUNK_BLOCKS = {"cpu": 2**16, "cuda": 2**19}

_CELL = np.dtype([("pair", np.int64), ("count", np.float32)])  # pair = rarer word * vocabulary + other word
_BLOCK = np.dtype([("words", np.int32, WIDTH), ("counts", np.float32, WIDTH)])


class Cooccurrences:
    """The counts of `text`, as a file of blocks in the folder `scratch`."""

    def __init__(self, text: Selection, settings: Settings, scratch: Path, device: torch.device) -> None:
        self.text, self.window, self.seed, self.device = text, settings.window, settings.seed, device
        self.path = scratch / "cooccurrences"
        with progress("Counting co-occurrences", None), writing(scratch), self.path.open("wb") as file:
            for blocks in map_ahead(self._summed, self._spill(scratch), most_threads=4):
                file.write(blocks.data)
            block_count = file.tell() // _BLOCK.itemsize
            if not block_count:
                raise WvbenchError(f"{text.corpus.name}: no line has two words that reach min_count")
            self.span_blocks = min(SPAN_BLOCKS, block_count)
            self.span_count = math.ceil(block_count / self.span_blocks)
            file.write(np.zeros(-block_count % self.span_blocks, _BLOCK).data)

    def epoch(self, number: int) -> Iterator[tuple[Blocks, float]]:
        """Every block once, shuffled, a chunk at a time, with that chunk's share of the epoch."""
        random = np.random.default_rng([self.seed, number])
        chunk_count = math.ceil(self.span_count * self.span_blocks / CHUNK_BLOCKS[self.device.type])
        chunks = np.array_split(random.permutation(self.span_count), chunk_count)

        def read(spans: NDArray[np.int64]) -> tuple[NDArray[np.void], NDArray[np.int64]]:
            blocks = read_spans(self.path, _BLOCK, self.span_blocks, spans).ravel()
            return blocks, random.permutation(len(blocks))

        for blocks, order in map_ahead(read, chunks, most_threads=1):
            both = torch.from_numpy(blocks.view(np.int32)).view(-1, 2 * WIDTH).to(self.device)
            words, counts = both.index_select(0, torch.from_numpy(order).to(self.device)).chunk(2, 1)
            yield (words.long(), counts.view(torch.float32)), len(blocks) / self.span_blocks / self.span_count

    def _spill(self, scratch: Path) -> list[Path]:
        """Count each chunk into the files. Each file's range of words makes up an equal part of the text."""
        tokens = PAIRS_AT_ONCE // self.window
        _, first_words = np.unique(self.text.counts.cumsum() // tokens, return_index=True)
        paths = [scratch / f"pairs-from-{word}" for word in first_words]
        for cells in map_ahead(self._counted, self._chunks(tokens), most_threads=4):
            parts = np.split(cells, cells["pair"].searchsorted(first_words[1:] * len(self.text.words)))
            for path, part in zip(paths, parts, strict=True):
                with path.open("ab") as file:
                    file.write(part.data)
        return paths

    def _chunks(self, tokens: int) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """The words and their line numbers. Each chunk begins with the `window` words that precede it."""
        words, lines = np.zeros(self.window, np.int64), np.arange(-self.window, 0)
        line = spans_read = 0
        follows_a_gap = np.diff(self.text.spans, prepend=-1) > 1  # where --fraction left text out
        for ids in self.text.in_chunks(self.text.spans, tokens):
            starts_line = ids == LINE_END
            starts_line[:, 0] |= follows_a_gap[spans_read:][: len(ids)]
            new_words, new_lines = self.text.word_of[ids.ravel()], line + starts_line.cumsum()
            line, spans_read = new_lines[-1], spans_read + len(ids)
            words = np.concatenate([words[-self.window :], new_words[new_words >= 0]])
            lines = np.concatenate([lines[-self.window :], new_lines[new_words >= 0]])
            yield words, lines

    def _counted(self, chunk: tuple[NDArray[np.int64], NDArray[np.int64]]) -> NDArray[np.void]:
        (words, lines), window = chunk, self.window
        found = []
        for gap in range(1, window + 1):
            earlier = slice(window - gap, -gap)
            same_line = lines[earlier] == lines[window:]
            first, second = words[earlier][same_line], words[window:][same_line]
            pairs = np.maximum(first, second) * len(self.text.words) + np.minimum(first, second)
            found.append(pairs * window + gap - 1)  # one number sorts much faster than two
        pairs, gaps = np.divmod(np.sort(np.concatenate(found)), window)
        return _sum_runs(pairs, 1 / (gaps + 1))

    def _summed(self, path: Path) -> NDArray[np.void]:
        """One file's counts, as blocks in random order."""
        cells = np.fromfile(path, _CELL)
        path.unlink()
        cells = cells[np.argsort(cells["pair"], kind="stable")]
        cells = _sum_runs(cells["pair"], cells["count"])
        words, partners = np.divmod(cells["pair"], len(self.text.words))
        # Number each word's partners from 0, and start a new block with every 15th.
        places = (np.arange(len(words)) - words.searchsorted(words)) % (WIDTH - 1)
        numbers = np.cumsum(places == 0) - 1
        blocks = np.zeros(np.count_nonzero(places == 0), _BLOCK)
        blocks["words"] = words[places == 0, None]
        blocks["words"][numbers, places + 1] = partners
        # A word's pair with itself is one cell of the symmetric table, where both directions add up.
        blocks["counts"][numbers, places + 1] = np.where(words == partners, 2, 1) * cells["count"]
        return blocks[np.random.default_rng(self.seed).permutation(len(blocks))]


def _sum_runs(pairs: NDArray[np.int64], counts: NDArray[np.floating]) -> NDArray[np.void]:
    """One cell for each run of equal pairs."""
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    cells = np.empty(len(starts), _CELL)
    cells["pair"], cells["count"] = pairs[starts], np.add.reduceat(counts, starts)
    return cells
