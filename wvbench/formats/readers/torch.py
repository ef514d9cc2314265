"""torch's two containers, read without torch: state dicts, checkpoints and torchtext's cache."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.matrices import stored_type
from wvbench.core.vectors import Matrix, Vectors
from wvbench.formats import unpickling
from wvbench.formats.cursor import Cursor
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.tensors import Tensor
from wvbench.formats.unpickling import stands_for
from wvbench.io import archives
from wvbench.io.source import Source

_OLD_MAGIC = b"\x8a\x0a\x6c\xfc\x9c\x46"
_TYPES = {
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "HalfStorage": "<f2",
    "BFloat16Storage": "bfloat16",
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "ShortStorage": "<i2",
    "CharStorage": "i1",
    "ByteStorage": "u1",
    "BoolStorage": "u1",
}
FindStorage = Callable[[str], Cursor]


def matches(source: Source) -> bool:
    return (source.head.startswith(b"\x80") and _OLD_MAGIC in source.head[:20]) or bool(_zip_root(source))


def read(source: Source, options: Options) -> Vectors:
    return pair_up(source, options, *arrays(source))


def arrays(source: Source) -> tuple[dict[str, Tensor], dict[str, unpickling.RawWords]]:
    root = _zip_root(source)
    content, find_storage = _read_zip(source, root) if root else _read_old(source)
    return unpickling.arrays_in(content, partial(_tensor, find_storage))


def _zip_root(source: Source) -> Source | None:
    folders = archives.contents(source).entries.values() if archives.is_zip(source) else ()
    roots = (folder for folder in folders if folder.find("data.pkl") and folder.find("version", ".data"))
    return next(roots, None)


def _read_zip(source: Source, root: Source) -> tuple[Any, FindStorage]:
    if (order := root.find("byteorder")) and order.read() != b"little":
        raise WvbenchError("it was saved on a big-endian machine, which is not supported")

    def find_storage(key: str) -> Cursor:
        member = root.need(f"data/{key}")
        if member.stored_at is None:
            return Cursor(member)
        cursor = Cursor(source, member.stored_at)
        cursor.skip(sum(cursor.unpack("26x2H")), "the member's name")  # zip's local header
        return cursor

    with root.need("data.pkl").open() as stream:
        return unpickling.load(stream), find_storage


def _read_old(source: Source) -> tuple[Any, FindStorage]:
    """Three pickles of preamble, the content, the order of its storages, and then each with its length."""
    references: list[Any] = []
    cursor = Cursor(source)
    *_, content, keys = (unpickling.load(cursor.file, references) for _ in range(5))
    kinds = {key: kind.name for _, kind, key, *_ in references}

    def find_storage(wanted: str) -> Cursor:
        cursor.position = cursor.file.tell()
        for key in keys[: keys.index(wanted)]:
            cursor.skip(cursor.unpack("q")[0] * stored_type(_TYPES[kinds[key]]).itemsize, "a tensor")
        cursor.skip(8, "a tensor's length")
        return cursor

    return content, find_storage


def _tensor(find_storage: FindStorage, value: Any) -> Tensor | None:
    if stands_for(value, "_rebuild_parameter", "_rebuild_parameter_with_state"):
        value = value.arguments[0]
    if not stands_for(value, "_rebuild_tensor", "_rebuild_tensor_v2"):
        return unpickling.numpy_tensor(value)
    (_, kind, key, _, length, *_), offset, shape, strides = value.arguments[:4]

    def load() -> Matrix:
        if math.prod(shape) > length:
            raise WvbenchError(f"a tensor of shape {shape} claims more than its {length:,} stored values")
        values = find_storage(key).floats(length, _TYPES[kind.name])
        # This constructor refuses a view that reaches outside the storage.
        return np.ndarray(shape, np.float32, values, 4 * offset, [4 * stride for stride in strides])

    return Tensor(tuple(shape), load, _TYPES.get(kind.name, ""))
