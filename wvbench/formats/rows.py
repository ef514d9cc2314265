"""A matrix that is filled as a file streams by."""

import numpy as np

from wvbench.core.vectors import Matrix
from wvbench.io.limits import check_shape


class GrowingMatrix:
    """Gathers blocks of rows in one matrix, which grows in place, so no header's claim is ever allocated."""

    def __init__(self, dim: int) -> None:
        check_shape(0, dim)
        self._buffer = np.empty((0, dim), np.float32)
        self.count = 0
        # Once glibc has seen a buffer this large freed, it keeps the blocks' memory for reuse instead of
        # returning each to the system. That saves a quarter of the load time.
        bytes(16 << 20)

    def add(self, block: np.ndarray) -> None:
        end = self.count + len(block)
        if end > len(self._buffer):
            check_shape(end, block.shape[1])
            self._buffer.resize((end + end // 64, block.shape[1]), refcheck=False)
        with np.errstate(over="ignore"):
            self._buffer[self.count : end] = block
        self.count = end

    @property
    def matrix(self) -> Matrix:
        return self._buffer[: self.count]
