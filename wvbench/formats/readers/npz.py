"""NumPy's .npz: a matrix, with an array of words inside or a word list beside it."""

import zipfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from wvbench.core.precisions import Precision
from wvbench.core.quantising import PACKED, dequantise, quantise
from wvbench.core.vectors import Vectors
from wvbench.formats import npy_arrays
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.tensors import Tensor
from wvbench.io import archives
from wvbench.io.source import Source

UNWRITABLE = r"\x00\Z"  # NumPy pads its strings with NULs
LAYOUTS = [{"words", "vectors"}, *({"words", precision, "scales", "dim"} for precision in PACKED)]
"""The sets of arrays that `write` stores."""


def matches(source: Source) -> bool:
    members = archives.contents(source).entries if archives.is_zip(source) else {}
    return bool(members) and all(name.endswith(".npy") for name in members)


def read(source: Source, options: Options) -> Vectors:
    entries = archives.contents(source).entries
    members = {name.removesuffix(".npy"): member for name, member in entries.items()}
    layouts = {name: npy_arrays.header(member) for name, member in members.items()}
    texts = {name: npy_arrays.read_words(members[name]) for name in members if layouts[name].holds_words}
    tensors = {
        name: Tensor(layout.shape, partial(npy_arrays.read_matrix, members[name]), layout.dtype.str)
        for name, layout in layouts.items()
        if layout.dtype.kind in "fiub"
    }
    if {"scales", "dim"} <= tensors.keys() and tensors.keys() & set(PACKED):
        matrix = dequantise({name: _stored_array(members[name]) for name in tensors})
        tensors = {"vectors": Tensor(matrix.shape, lambda: matrix)}
    return pair_up(source, options, tensors, texts)


def _stored_array(member: Source) -> np.ndarray:
    with member.open() as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def write(vectors: Vectors, file: Path | IO[bytes], precision: Precision = "float32") -> None:
    write_arrays(file, vectors.words, quantise(vectors.matrix, precision))


def write_arrays(file: Path | IO[bytes], words: Sequence[str], arrays: Mapping[str, np.ndarray]) -> None:
    """Only `words` is compressed, as each word is padded to the longest."""
    dtype = np.dtype(f"<U{max([1, *map(len, words)])}")
    words_member = zipfile.ZipInfo("words.npy")
    words_member.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(file, "w") as archive:
        with archive.open(words_member, "w", force_zip64=True) as member:
            layout = {"descr": dtype.str, "fortran_order": False, "shape": (len(words),)}
            np.lib.format.write_array_header_1_0(member, layout)
            for start in range(0, len(words), 1024):
                member.write(np.array(words[start : start + 1024], dtype).tobytes())
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
