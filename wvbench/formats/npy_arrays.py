"""The array in a .npy file, be it a model, a member of a .npz, a sidecar or a word list."""

import io
import math
import re
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.tables import Table
from wvbench.core.vectors import Matrix
from wvbench.formats import unpickling
from wvbench.formats.cursor import Cursor
from wvbench.io.limits import MAX_WORD_BYTES, check_shape, truncated
from wvbench.io.source import Source

MAGIC = b"\x93NUMPY"


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype
    start: int

    @property
    def holds_words(self) -> bool:
        return self.dtype.kind in "USO" and len(self.shape) == 1


def holds_words(source: Source) -> bool:
    """Whether it is a .npy of strings or objects, judged by its first bytes."""
    layout = rb"'descr': '[<>|][USO]\d*', 'fortran_order': \w+, 'shape': \(\d+,\)"
    return source.head.startswith(MAGIC) and bool(re.search(layout, source.head[:128]))


def header(source: Source) -> Header:
    head, npy = io.BytesIO(source.head), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(head) == (1, 0) else npy.read_array_header_2_0
    layout = Header(*read_header(head), head.tell())
    size = math.prod(layout.shape) * layout.dtype.itemsize
    if source.size is not None and layout.dtype.kind != "O" and size > source.size:
        raise truncated(f"an array of shape {layout.shape} needs {size:,} bytes, and it has {source.size:,}")
    return layout


def read_matrix(source: Source) -> Matrix:
    layout = header(source)
    if len(layout.shape) != 2 or layout.dtype.kind not in "fiub":
        raise WvbenchError(
            f"{source.name} is not a matrix of real numbers, but {layout.dtype} {layout.shape}"
        )
    check_shape(*layout.shape)
    count, dtype = math.prod(layout.shape), layout.dtype.str
    if source.path:
        values = Cursor(source, layout.start).floats(count, dtype)
    else:
        with source.open() as stream:
            stream.read(layout.start)
            values = _stream_floats(stream, dtype, count)
    return values.reshape(layout.shape, order="F" if layout.is_fortran else "C")


def map_matrix(source: Source) -> Table:
    layout = header(source)
    if layout.is_fortran or len(layout.shape) != 2 or layout.dtype.kind not in "fiub":
        return read_matrix(source)
    return Cursor(source, layout.start).table(*layout.shape, dtype=layout.dtype.str)


def read_words(source: Source) -> list[str]:
    layout = header(source)
    if not layout.holds_words or layout.dtype.itemsize > 4 * MAX_WORD_BYTES:
        raise WvbenchError(f"{source.name} is not an array of words")
    if layout.dtype.kind == "O":
        return unpickling.words(read_object(source)) or []
    items = []
    with source.open() as stream:
        stream.read(layout.start)
        # One long word makes every row as wide, so the array can be far larger than its words.
        count, step = layout.shape[0], 4 * MAX_WORD_BYTES // max(1, layout.dtype.itemsize)
        for start in range(0, count, step):
            items += _read_values(stream, layout.dtype, min(step, count - start)).tolist()
    return items if layout.dtype.kind == "U" else [item.decode(errors="replace") for item in items]


def read_object(source: Source) -> Any:
    """What NumPy pickled in place of values, as inert data."""
    with source.open() as stream:
        stream.read(header(source).start)
        return unpickling.load(stream)


def _stream_floats(stream: IO[bytes], dtype: str, count: int) -> Matrix:
    floats, step = np.empty(count, np.float32), 1 << 17
    for start in range(0, count, step):
        block = floats[start : start + step]
        with np.errstate(all="ignore"):
            block[:] = _read_values(stream, np.dtype(dtype), len(block))
    stream.read(1)  # at its end, a compressed stream verifies its checksum
    return floats


def _read_values(stream: IO[bytes], dtype: np.dtype, count: int) -> np.ndarray:
    data = stream.read(count * dtype.itemsize)
    if len(data) < count * dtype.itemsize:
        raise truncated("it ends inside an array")
    return np.frombuffer(data, dtype)
