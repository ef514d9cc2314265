"""The lengths of a table's rows, kept between single queries for as long as the table stays the same.

Measuring them takes as long as a query does. But a table may change in place, as one in training does, so
every query also checks them: a weighted sum of each block of its cosines must equal its product with the
same sum of the unit rows, which was saved with the lengths (Freivalds' check).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_BLOCK = 256
# All differ, so that swapped rows show too. The signs keep the sums, and so their rounding, small.
_WEIGHTS = (np.linspace(1, 2, _BLOCK) * (-1) ** np.arange(_BLOCK)).astype(np.float32)
_ROUNDING = 1e-4
_FEWEST_NUMBERS = 2**20  # a smaller table is quick to measure


class _Saved(NamedTuple):
    shape: tuple[int, ...]
    scales: Floats
    """One over each row's length, or 1 for a zero row."""
    zero_rows: NDArray[np.intp]
    checksums: Floats
    """Blocks x dimensions."""


class KeptLengths:
    def __init__(self) -> None:
        self._saved: _Saved | None = None

    @np.errstate(all="ignore")
    def cosines(self, matrix: Floats, unit: Floats) -> Floats | None:
        """Each row's cosine to a unit vector, or -inf for a zero row. None if the table is not suited."""
        if matrix.size < _FEWEST_NUMBERS:
            return None
        products, saved = matrix @ unit, self._saved
        if saved is None or saved.shape != matrix.shape or not _holds(saved, products, unit):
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
    lengths[unusual] = 1
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(matrix), _BLOCK)]
    checksums = [(_WEIGHTS[: len(lengths[block])] / lengths[block]) @ matrix[block] for block in blocks]
    return _Saved(matrix.shape, 1 / lengths, unusual, np.array(checksums))


def _holds(saved: _Saved, products: Floats, unit: Floats) -> bool:
    cosines = np.zeros((len(saved.checksums), _BLOCK), np.float32)
    np.multiply(products, saved.scales, out=cosines.reshape(-1)[: len(products)])
    gaps = np.vecdot(cosines, _WEIGHTS) - np.vecdot(saved.checksums, unit)
    return bool(np.abs(gaps).max() < _ROUNDING and not products[saved.zero_rows].any())
