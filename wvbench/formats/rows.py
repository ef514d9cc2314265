"""What the streaming readers share: a growing matrix, and the word2vec header."""

import re

import numpy as np

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.vectors import Matrix
from wvbench.io.limits import check_shape, truncated
from wvbench.io.source import Source

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(-?\d{1,30})[ \t]+(-?\d{1,30})[ \t]*(?:\r?\n|\r|\Z)")


class Rows:
    """Gathers blocks of rows in one matrix, which grows in place, so no header's claim is ever allocated."""

    def __init__(self, dim: int) -> None:
        check_shape(0, dim)
        self._room = np.empty((0, dim), np.float32)
        self.count = 0
        # Once glibc has seen a buffer this large freed, it keeps the blocks' memory for reuse instead of
        # returning each to the system. That saves a quarter of the load time.
        bytes(16 << 20)

    def add(self, block: np.ndarray) -> None:
        end = self.count + len(block)
        if end > len(self._room):
            check_shape(end, block.shape[1])
            self._room.resize((end + end // 64, block.shape[1]), refcheck=False)
        with np.errstate(over="ignore"):
            self._room[self.count : end] = block
        self.count = end

    @property
    def matrix(self) -> Matrix:
        return self._room[: self.count]


def word2vec_header(head: bytes) -> tuple[int, int, int] | None:
    """The declared rows and dimension, and where the first row starts."""
    match = _HEADER.match(head)
    return (int(match[1]), int(match[2]), match.end()) if match else None


def checked_header(source: Source) -> tuple[int, int, int]:
    header = word2vec_header(source.head)
    if header is None:
        raise WvbenchError("line 1 is not a word2vec header (a row count and a dimension)")
    try:
        check_shape(*header[:2])
    except WvbenchError as error:
        raise WvbenchError(f"line 1: {error}") from None
    return header


def check_count(source: Source, declared: int, found: int, end: str) -> None:
    """Several writers miscount by one. A larger gap means that rows were lost, or files joined."""
    if found < declared - 1:
        raise truncated(f"{declared:,} rows declared, but it ends after {end}")
    if found > declared + 1:
        raise WvbenchError(f"line 1 declares {declared:,} rows, but the file has {found:,}")
    if found and found != declared:
        warn(f"{source.name}: line 1 declares {declared:,} rows, but the file has {found:,}")
