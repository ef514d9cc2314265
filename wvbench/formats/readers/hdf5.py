"""HDF5: a pandas frame indexed by word, as ConceptNet Numberbatch ships, or any matrix with its words."""

import re
from functools import partial
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.vectors import Vectors
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.tensors import Tensor
from wvbench.io.source import Source

_MAX_COMPRESSION = 2000
_COLUMN_NAMES = re.compile(r"(.*/)?(axis0|block\d+_items)|.*/_i_table/.*")  # pandas' other arrays


def matches(source: Source) -> bool:
    return source.head.startswith(b"\x89HDF\r\n\x1a\n")


def read(source: Source, options: Options) -> Vectors:
    with needs_extra("hdf5", "reading HDF5"):
        import h5py

    tensors, texts = {}, {}

    def note(name: str, data: Any, dtype: np.dtype, shape: tuple[int, ...]) -> None:
        if dtype.base.kind in "fiu" and len(shape) == 2:
            tensors[name] = Tensor(shape, partial(data.__getitem__, slice(None)))
        elif h5py.check_string_dtype(dtype) and len(shape) == 1:
            texts[name] = data[:].tolist()

    def visit(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or _COLUMN_NAMES.fullmatch(name) or not item.size:
            return
        if item.external or item.is_virtual:
            raise WvbenchError(f"the data of {name} lies in other files, which are not opened")
        # Chunks that were never written take no room, so a tiny file can declare any size.
        if item.nbytes > _MAX_COMPRESSION * max(item.id.get_storage_size(), 1 << 10):
            raise WvbenchError(f"{name} declares a shape of {item.shape}, more than the file holds")
        for field in item.dtype.names or ():  # pandas' table layout
            note(
                f"{name}:{field}", item.fields(field), item.dtype[field], item.shape + item.dtype[field].shape
            )
        note(name, item, item.dtype, item.shape)

    with source.local() as path, h5py.File(path, "r", locking=False) as file:
        file.visititems(visit)
        return pair_up(source, options, tensors, texts)
