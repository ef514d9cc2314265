"""What the writers share: the check of their words, and rows of numbers as text."""

import re
from collections.abc import Sequence
from typing import IO

import numpy as np

from wvbench.core import quantising
from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.core.threads import map_ahead
from wvbench.core.vectors import Matrix


def unwritable_rows(words: Sequence[str], pattern: str) -> list[int]:
    """The rows whose words match a format's pattern of what it cannot hold, or are not valid Unicode."""
    search = re.compile(f"{pattern}|[\ud800-\udfff]").search
    return [row for row, word in enumerate(words) if search(word)]


def refuse_words(words: Sequence[str], pattern: str, format: str) -> None:
    if rows := unwritable_rows(words, pattern):
        others = f" and {len(rows) - 1:,} more" if rows[1:] else ""
        raise WvbenchError(
            f"{format} cannot hold the word {words[rows[0]][:80]!r} (row {rows[0] + 1:,}){others}; "
            "write .parquet, or leave such words out with wvbench convert --skip-unwritable"
        )


def write_lines(file: IO[bytes], matrix: Matrix, separator: str, words: Sequence[str] | None = None) -> None:
    """One row a line, each number with the fewest digits that read back as the same float32."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def spell(rows: slice) -> bytes:
        block = matrix[rows]
        numbers = pa.Array.from_buffers(pa.float32(), block.size, [None, pa.py_buffer(block)])
        offsets = np.arange(0, block.size + 1, block.shape[1], dtype=np.int32)
        lines = pc.binary_join(pa.ListArray.from_arrays(offsets, numbers.cast(pa.string())), separator)
        labels = [word + separator for word in words[rows]] if words else [""] * len(block)
        return "".join(
            f"{label}{line}\n" for label, line in zip(labels, lines.to_pylist(), strict=True)
        ).encode()

    blocks = quantising.blocks(*matrix.shape)
    with progress("Writing", len(blocks)) as advance:
        for text in map_ahead(spell, blocks):
            file.write(text)
            advance()
