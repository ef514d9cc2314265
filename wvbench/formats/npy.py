"""NumPy's .npy, with a word list beside it."""

import math
import re
from dataclasses import dataclass
from typing import IO

import numpy as np

from wvbench.errors import WvbenchError
from wvbench.formats import unpickling
from wvbench.formats.cursor import Cursor
from wvbench.formats.limits import MAX_WORD_BYTES, check_shape, truncated
from wvbench.formats.rows import read_exactly, read_floats
from wvbench.formats.source import Options, Source
from wvbench.formats.tensors import Tensor
from wvbench.subwords.tables import Table, first_rows
from wvbench.vectors import Matrix, Vectors

MAGIC = b"\x93NUMPY"


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype

    @property
    def holds_words(self) -> bool:
        return self.dtype.kind in "USO" and len(self.shape) == 1


def matches(source: Source) -> bool:
    is_word_list = re.search(rb"'descr': '[<>|][US]", source.head[:100]) or (
        b"'|O'" in source.head[:100] and b"'shape': ()" not in source.head[:100]
    )
    return source.head.startswith(MAGIC) and not is_word_list


def read(source: Source, options: Options) -> Vectors:
    from wvbench.formats.pairing import pair_up

    layout = header(source)
    if layout.dtype.kind == "O":  # np.save of a dict
        with source.open() as stream:
            _read_header(stream)
            return pair_up(
                source, options, *unpickling.arrays_in(unpickling.objects(unpickling.load(stream))[0])
            )
    if len(layout.shape) != 2:
        raise WvbenchError(f"its array has shape {layout.shape}, not words x dimensions")
    return pair_up(source, options, {source.name: Tensor(layout.shape, lambda: read_matrix(source))})


def header(source: Source) -> Header:
    with source.open() as stream:
        layout = _read_header(stream)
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
    if source.path and not layout.is_fortran:
        return first_rows(map_matrix(source))
    with source.open() as stream:
        _read_header(stream)
        values = read_floats(stream, layout.dtype.str, math.prod(layout.shape))
        stream.read(1)  # at its end, a compressed stream verifies its checksum
    return values.reshape(layout.shape, order="F" if layout.is_fortran else "C")


def map_matrix(source: Source) -> Table:
    with source.open() as stream:
        layout, start = _read_header(stream), stream.tell()
    if layout.is_fortran or len(layout.shape) != 2 or layout.dtype.kind not in "fiub":
        return read_matrix(source)
    return Cursor(source, start).table(*layout.shape, dtype=layout.dtype.str)


def read_words(source: Source) -> list[str]:
    layout = header(source)
    if not layout.holds_words or layout.dtype.itemsize > 4 * MAX_WORD_BYTES:
        raise WvbenchError(f"{source.name} is not an array of words")
    items = []
    with source.open() as stream:
        _read_header(stream)
        if layout.dtype.kind == "O":
            return unpickling.words(unpickling.load(stream)) or []
        # One long word makes every row as wide, so the array can be far larger than its words.
        count, step = layout.shape[0], 4 * MAX_WORD_BYTES // max(1, layout.dtype.itemsize)
        for start in range(0, count, step):
            block = read_exactly(stream, min(step, count - start) * layout.dtype.itemsize)
            items += np.frombuffer(block, layout.dtype).tolist()
    return items if layout.dtype.kind == "U" else [item.decode(errors="replace") for item in items]


def _read_header(stream: IO[bytes]) -> Header:
    layouts = np.lib.format
    is_first = layouts.read_magic(stream) == (1, 0)
    return Header(*(layouts.read_array_header_1_0 if is_first else layouts.read_array_header_2_0)(stream))
