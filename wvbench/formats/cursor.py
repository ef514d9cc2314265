"""A position in a memory-mapped binary file that refuses to move past its end."""

import math
import struct
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.matrices import MappedMatrix, copy_floats, stored_type
from wvbench.core.vectors import Matrix
from wvbench.io.limits import check_shape, truncated
from wvbench.io.source import Source


class Cursor:
    def __init__(self, source: Source, position: int = 0) -> None:
        self.file = source.map()
        self.position = position

    def require(self, size: int, what: str) -> None:
        left = max(0, len(self.file) - self.position)
        if size < 0 or self.position < 0:
            raise WvbenchError(f"the file is damaged: {what} has a negative size")
        if size > left:
            raise truncated(f"{what} needs {size:,} bytes, but {left:,} are left")

    def skip(self, size: int, what: str) -> int:
        """Move on, and return where the skipped part starts."""
        self.require(size, what)
        self.position += size
        return self.position - size

    def take(self, size: int, what: str) -> bytes:
        return self.file[self.skip(size, what) : self.position]

    def unpack(self, layout: str, what: str = "the header") -> tuple[Any, ...]:
        """Little-endian fields, with no padding between them."""
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}"), what))

    def array(self, dtype: str, shape: tuple[int, ...], what: str) -> np.ndarray:
        """A view of the file, which is read as it is used."""
        start = self.skip(math.prod(shape) * np.dtype(dtype).itemsize, what)
        return np.ndarray(shape, dtype, self.file, start)

    def floats(self, count: int, dtype: str) -> Matrix:
        start = self.skip(count * stored_type(dtype).itemsize, f"an array of {count:,} values")
        return copy_floats(self.file, start, dtype, count)

    def matrix(self, rows: int, dim: int, dtype: str = "<f4") -> MappedMatrix:
        check_shape(rows, dim)
        start = self.skip(rows * dim * np.dtype(dtype).itemsize, f"the matrix of {rows:,} x {dim:,}")
        return MappedMatrix(self.file, start, (rows, dim), dtype)
