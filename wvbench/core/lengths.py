"""The lengths of a table's rows, kept between single queries for as long as the table stays the same.

Measuring them takes as long as a query does. But a table may change in place, as one in training does, so
every query also checks them: a weighted sum of each block of its cosines must equal its product with the
same sum of the unit rows, which was saved with the lengths (Freivalds' check).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_BLOCK = 64
_WEIGHTS = np.linspace(1, 2, _BLOCK, dtype=np.float32)  # all differ, so that swapped rows show too
_ROUNDING = 1e-4
_FEWEST_NUMBERS = 2**20  # a smaller table is quick to measure


class _Saved(NamedTuple):
    scales: Floats
    """One over each row's length, or 0 for a zero row."""
    zero_rows: NDArray[np.intp]
    checksums: Floats
    """Blocks x dimensions."""


class KeptLengths:
    def __init__(self) -> None:
        self._saved: _Saved | None = None

    def cosines(self, matrix: Floats, unit: Floats) -> Floats | None:
        """Each row's cosine to a unit vector, or -inf for a zero row. None if the table is not suited."""
        if matrix.size < _FEWEST_NUMBERS:
            return None
        with np.errstate(all="ignore"):
            products, saved = matrix @ unit, self._saved
            if saved is None or not _holds(saved, matrix, products, unit):
                saved = self._saved = _measured(matrix)
        if saved is None:
            return None
        products *= saved.scales
        products[saved.zero_rows] = -np.inf
        return products


def _measured(matrix: Floats) -> _Saved | None:
    lengths = np.sqrt(np.vecdot(matrix, matrix))
    unusual = np.flatnonzero(~((lengths > 1e-15) & (lengths < 1e15)))
    if matrix[unusual].any():  # their squares do not fit in float32
        return None
    scales = 1 / lengths
    scales[unusual] = 0
    return _Saved(scales, unusual, _block_sums(scales, matrix))


def _holds(saved: _Saved, matrix: Floats, products: Floats, unit: Floats) -> bool:
    if matrix.shape != (len(saved.scales), saved.checksums.shape[1]) or products[saved.zero_rows].any():
        return False
    sums = _block_sums(saved.scales, products[:, None])[:, 0]
    return bool(np.abs(sums - saved.checksums @ unit).max() < _ROUNDING)


def _block_sums(scales: Floats, rows: Floats) -> Floats:
    whole = len(rows) - len(rows) % _BLOCK
    weights = scales[:whole].reshape(-1, 1, _BLOCK) * _WEIGHTS
    sums = (weights @ rows[:whole].reshape(-1, _BLOCK, rows.shape[1]))[:, 0]
    return np.vstack([sums, (scales[whole:] * _WEIGHTS[: len(rows) - whole]) @ rows[whole:]])
