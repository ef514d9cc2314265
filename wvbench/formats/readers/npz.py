"""NumPy's .npz: a matrix, with an array of words inside or a word list beside it."""

import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from wvbench.core.vectors import Vectors
from wvbench.formats import npy_arrays
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.tensors import Tensor
from wvbench.io import archives
from wvbench.io.source import Source

UNWRITABLE = r"\x00\Z"  # NumPy pads its strings with NULs


def matches(source: Source) -> bool:
    members = archives.contents(source).entries if archives.is_zip(source) else {}
    return bool(members) and all(name.endswith(".npy") for name in members)


def read(source: Source, options: Options) -> Vectors:
    tensors, texts = {}, {}
    for member in archives.contents(source).entries.values():
        name, layout = member.name.removesuffix(".npy"), npy_arrays.header(member)
        if layout.holds_words:
            texts[name] = npy_arrays.read_words(member)
        elif layout.dtype.kind in "fiub":
            tensors[name] = Tensor(layout.shape, partial(npy_arrays.read_matrix, member), layout.dtype.str)
    return pair_up(source, options, tensors, texts)


def write(vectors: Vectors, path: Path) -> None:
    """The arrays `words` and `vectors`. Words are compressed, as each is padded to the longest."""
    dtype = np.dtype(f"<U{max(1, *map(len, vectors.words))}")
    words = zipfile.ZipInfo("words.npy")
    words.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open(words, "w", force_zip64=True) as member:
            layout = {"descr": dtype.str, "fortran_order": False, "shape": (len(vectors),)}
            np.lib.format.write_array_header_1_0(member, layout)
            for start in range(0, len(vectors), 1024):
                member.write(np.array(vectors.words[start : start + 1024], dtype).tobytes())
        with archive.open(zipfile.ZipInfo("vectors.npy"), "w", force_zip64=True) as member:
            np.lib.format.write_array(member, vectors.matrix, allow_pickle=False)
