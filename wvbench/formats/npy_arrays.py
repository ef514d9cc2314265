"""The array in a .npy file, be it a model, a member of a .npz, a sidecar or a word list."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.matrices import LazyMatrix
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
    def holds_matrix(self) -> bool:
        return self.dtype.kind in "fiub" and len(self.shape) == 2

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
    if not layout.holds_matrix:
        raise WvbenchError(f"{source.name} is not a matrix of real numbers: {layout.dtype} {layout.shape}")
    check_shape(*layout.shape)
    if source.path:
        values = Cursor(source, layout.start).floats(math.prod(layout.shape), layout.dtype.str)
    else:
        values, filled = np.empty(math.prod(layout.shape), np.float32), 0
        for block in _stream_values(source, layout):
            with np.errstate(all="ignore"):
                values[filled : filled + len(block)] = block
            filled += len(block)
    return values.reshape(layout.shape, order="F" if layout.is_fortran else "C")


def map_matrix(source: Source) -> LazyMatrix:
    layout = header(source)
    if layout.is_fortran or not layout.holds_matrix:
        return read_matrix(source)
    return Cursor(source, layout.start).matrix(layout.shape[0], layout.shape[1], layout.dtype.str)


def read_words(source: Source) -> unpickling.RawWords:
    layout = header(source)
    if not layout.holds_words or layout.dtype.itemsize > 4 * MAX_WORD_BYTES:
        raise WvbenchError(f"{source.name} is not an array of words")
    if layout.dtype.kind == "O":
        return unpickling.words(read_object(source)) or []
    return [item for block in _stream_values(source, layout) for item in block.tolist()]


def read_object(source: Source) -> Any:
    """What NumPy pickled in place of values, as inert data."""
    with source.open() as stream:
        stream.read(header(source).start)
        return unpickling.load(stream)


def _stream_values(source: Source, layout: Header) -> Iterator[np.ndarray]:
    """A block at a time, since an array of words pads each to the longest and so can be huge."""
    width = max(1, layout.dtype.itemsize)
    count, step = math.prod(layout.shape), (1 << 19) // width
    with source.open() as stream:
        stream.read(layout.start)
        for start in range(0, count, step):
            size = min(step, count - start) * width
            if len(data := stream.read(size)) < size:
                raise truncated("it ends inside an array")
            yield np.frombuffer(data, layout.dtype)
        stream.read(1)  # at its end, a compressed stream verifies its checksum
