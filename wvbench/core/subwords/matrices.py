"""Matrices that stay in their file, or stay quantised, until rows are asked for."""

import mmap
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wvbench.core.subwords.hashes import Indices
from wvbench.core.threads import map_in_threads
from wvbench.core.vectors import Matrix

_WINDOW_BYTES = 8 << 20


class LazyMatrix(Protocol):
    """Anything that gives the rows of an array of ids, as a NumPy matrix does."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, ids: Indices, /) -> Matrix: ...


def stored_type(dtype: str) -> np.dtype:
    """`dtype` is a NumPy type, or "bfloat16", which NumPy lacks."""
    return np.dtype("<u2" if dtype == "bfloat16" else dtype)


def as_numbers(stored: np.ndarray, dtype: str) -> np.ndarray:
    """The values that these bytes hold."""
    values = stored.view(stored_type(dtype))
    return (values.astype("<u4") << 16).view("<f4") if dtype == "bfloat16" else values


def first_rows(table: LazyMatrix, count: int) -> Matrix:
    return table[np.arange(count)]


@dataclass(frozen=True)
class MappedMatrix:
    """Rows in a memory-mapped file. Pages are let go once read, so a huge table never becomes resident."""

    file: mmap.mmap
    offset: int
    shape: tuple[int, ...]
    dtype: str = "<f4"

    def __getitem__(self, ids: Indices) -> Matrix:
        rows = np.empty((len(ids), self.shape[1]), np.float32)
        row_bytes = self.shape[1] * stored_type(self.dtype).itemsize
        # Plain bytes, since NumPy would first copy a whole table whose floats are not aligned.
        stored = np.ndarray((self.shape[0], row_bytes), np.uint8, self.file, self.offset)
        step = max(1, _WINDOW_BYTES // row_bytes)
        places = np.argsort(ids, kind="stable")
        ids = ids[places]
        if len(ids) and not 0 <= ids[0] <= ids[-1] < len(stored):
            raise IndexError(f"rows {ids[0]:,} to {ids[-1]:,} are asked of a matrix of {len(stored):,}")

        def copy_window(first: int) -> None:
            start, stop = np.searchsorted(ids, [first, first + step])
            if start == stop:
                return
            low, high = int(ids[start]), int(ids[stop - 1]) + 1
            values = as_numbers(stored[_slice_if_consecutive(ids[start:stop])], self.dtype)
            with np.errstate(all="ignore"):
                rows[_slice_if_consecutive(places[start:stop])] = values
            _release(self.file, self.offset + low * row_bytes, self.offset + high * row_bytes)

        map_in_threads(copy_window, range(ids[0], ids[-1] + 1, step) if len(ids) else [])
        return rows


def copy_floats(file: mmap.mmap, offset: int, dtype: str, count: int) -> Matrix:
    """A run of values in the file as float32, copied on every core."""
    floats, width = np.empty(count, np.float32), stored_type(dtype).itemsize

    def copy_window(first: int) -> None:
        window, start = floats[first : first + _WINDOW_BYTES // width], offset + first * width
        with np.errstate(all="ignore"):
            window[:] = as_numbers(np.ndarray(len(window) * width, np.uint8, file, start), dtype)
        _release(file, start, start + len(window) * width)

    map_in_threads(copy_window, range(0, count, _WINDOW_BYTES // width))
    return floats


def _slice_if_consecutive(ids: Indices) -> Indices | slice:
    """NumPy copies the rows of an array of ids, but not those of a slice."""
    return slice(ids[0], ids[-1] + 1) if (np.diff(ids) == 1).all() else ids


def _release(file: mmap.mmap, start: int, stop: int) -> None:
    """Let go of a read-only map's pages, with the neighbours that the system maps along with them."""
    if hasattr(file, "madvise"):
        margin = 2 << 20
        start -= start % margin
        file.madvise(mmap.MADV_DONTNEED, start, stop - start + margin)


@dataclass(frozen=True)
class SparseMatrix:
    """A matrix whose rows are zero, but for those that are kept."""

    kept_rows: LazyMatrix
    pairs: np.ndarray
    """The id of each kept row and its place in `kept_rows`, sorted by id."""
    row_count: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.row_count, self.kept_rows.shape[1]

    def __getitem__(self, ids: Indices) -> Matrix:
        nearest = self.pairs[np.searchsorted(self.pairs[:-1, 0], ids)]
        rows = self.kept_rows[nearest[:, 1]]
        rows[nearest[:, 0] != ids] = 0
        return rows


@dataclass(frozen=True)
class QuantisedMatrix:
    """Product quantisation: each part of a row is one of a few centroids, named by a byte."""

    codes: np.ndarray
    centroids: list[Matrix]
    lengths: Matrix | None = None
    projection: Matrix | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.codes), sum(part.shape[1] for part in self.centroids)

    def __getitem__(self, ids: Indices) -> Matrix:
        # One gather serves every part, once a short last part is padded to the others' width.
        count, width = self.centroids[0].shape
        padded = np.concatenate(
            [np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in self.centroids]
        )
        part_starts = count * np.arange(len(self.centroids))
        rows = np.empty((len(ids), self.shape[1]), np.float32)

        def decode(start: int) -> None:
            chosen = ids[start : start + 1024]
            block = padded.take(self.codes[chosen] + part_starts, axis=0)
            block = block.reshape(len(chosen), -1)[:, : rows.shape[1]]
            if self.projection is not None:
                block = block @ self.projection.T
            rows[start : start + 1024] = block if self.lengths is None else block * self.lengths[chosen, None]

        map_in_threads(decode, range(0, len(ids), 1024))
        return rows
