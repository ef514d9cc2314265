"""Rows of numbers in fewer bits. Each row of integers has a scale of its own, so its length is kept too."""

from collections.abc import Mapping

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.precisions import Precision
from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix

PACKED: tuple[Precision, ...] = ("int8", "int4", "int1")
_NUMBERS_AT_ONCE = 2**18


def blocks(rows: int, dim: int) -> list[slice]:
    step = max(1, _NUMBERS_AT_ONCE // dim)
    return [slice(start, start + step) for start in range(0, rows, step)]


def quantise(matrix: Matrix, precision: Precision) -> dict[str, Array]:
    """The arrays to store: `vectors` for floats, or else the codes by precision, `scales` and `dim`."""
    if precision not in PACKED:
        if (
            precision == "float16"
            and max(matrix.max(initial=0), -matrix.min(initial=0)) > np.finfo(np.float16).max
        ):
            raise WvbenchError("the vectors hold values too large for float16; use int8")
        return {"vectors": matrix.astype(precision, copy=False)}
    parts = [_codes_and_scales(matrix[rows], precision) for rows in blocks(*matrix.shape) or [slice(0)]]
    codes, scales = map(np.concatenate, zip(*parts, strict=True))
    return {precision: codes, "scales": scales, "dim": np.array(matrix.shape[1])}


def _codes_and_scales(rows: Matrix, precision: Precision) -> tuple[Array, Array]:
    if precision == "int1":
        return np.packbits(rows > 0, axis=1), np.abs(rows).mean(axis=1)
    scales = np.abs(rows).max(axis=1) / np.float32(127 if precision == "int8" else 7.5)
    steps = rows / np.where(scales > 0, scales, 1)[:, None]
    if precision == "int8":
        return np.rint(steps).clip(-127, 127).astype(np.int8), scales
    levels = np.pad(np.rint(steps + 7.5).clip(0, 15).astype(np.uint8), [(0, 0), (0, rows.shape[1] % 2)])
    return levels[:, ::2] << 4 | levels[:, 1::2], scales


def dequantise(arrays: Mapping[str, Array]) -> Matrix:
    """The matrix that the arrays of `quantise` stand for."""
    if "vectors" in arrays:
        return arrays["vectors"].astype(np.float32, copy=False)
    precision = next(name for name in PACKED if name in arrays)
    codes, scales, dim = arrays[precision], arrays["scales"], arrays["dim"]
    fits = (
        dim.shape == ()
        and dim.dtype.kind == "i"
        and dim > 0
        and scales.ndim == 1
        and scales.dtype.kind == "f"
    )
    if not fits or codes.shape != (len(scales), -(-int(dim) * int(precision[3:]) // 8)):
        raise WvbenchError(f"its arrays {precision}, scales and dim do not fit each other")
    if codes.dtype != (np.int8 if precision == "int8" else np.uint8):
        raise WvbenchError(f"its array {precision} holds {codes.dtype}, where bytes are expected")
    matrix = np.empty((len(codes), int(dim)), np.float32)
    for rows in blocks(*matrix.shape):
        np.multiply(_levels(codes[rows], precision)[:, : int(dim)], scales[rows, None], out=matrix[rows])
    return matrix


def _levels(codes: Array, precision: Precision) -> Array:
    if precision == "int1":
        return np.unpackbits(codes, axis=1) * np.float32(2) - 1
    if precision == "int4":
        return np.stack([codes >> 4, codes & 15], axis=2).reshape(len(codes), -1) - np.float32(7.5)
    return codes
