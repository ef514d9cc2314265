"""torch's two containers, read without torch: state dicts, checkpoints and torchtext's cache."""

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import IO, Any

import numpy as np

from wvbench.errors import WvbenchError
from wvbench.formats import archives, unpickling
from wvbench.formats.pairing import pair_up
from wvbench.formats.rows import read_exactly, read_floats
from wvbench.formats.source import Options, Source
from wvbench.formats.tensors import Tensor
from wvbench.formats.unpickling import stands_for
from wvbench.subwords.tables import stored_type
from wvbench.vectors import Matrix, Vectors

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
OpenStorage = Callable[[str], AbstractContextManager[IO[bytes]]]


def matches(source: Source) -> bool:
    return (source.head.startswith(b"\x80") and _OLD_MAGIC in source.head[:20]) or bool(_zip_root(source))


def read(source: Source, options: Options) -> Vectors:
    return pair_up(source, options, *arrays(source))


def arrays(source: Source) -> tuple[dict[str, Tensor], dict[str, list[str]]]:
    root = _zip_root(source)
    content, open_storage = _read_zip(root) if root else _read_old(source)
    return unpickling.arrays_in(content, partial(_tensor, open_storage))


def _zip_root(source: Source) -> Source | None:
    folders = archives.contents(source).entries.values() if archives.is_zip(source) else ()
    return next(
        (folder for folder in folders if folder.find("data.pkl") and folder.find("version", ".data")), None
    )


def _read_zip(root: Source) -> tuple[Any, OpenStorage]:
    if (order := root.find("byteorder")) and order.read() != b"little":
        raise WvbenchError("it was saved on a big-endian machine, which is not supported")
    with root.need("data.pkl").open() as stream:
        return unpickling.load(stream), lambda key: root.need(f"data/{key}").open()


def _read_old(source: Source) -> tuple[Any, OpenStorage]:
    """Three pickles of preamble, the content, the order of its storages, and then each with its length."""
    references: list[Any] = []
    with source.open() as stream:
        *_, content, keys = (unpickling.load(stream, references) for _ in range(5))
        start = stream.tell()
    widths = {key: stored_type(_TYPES[kind.name]).itemsize for _, kind, key, *_ in references if key in keys}

    @contextmanager
    def open_storage(wanted: str) -> Iterator[IO[bytes]]:
        with source.open() as stream:
            _skip(stream, start)
            for key in keys[: keys.index(wanted)]:
                _skip(stream, widths[key] * struct.unpack("<q", read_exactly(stream, 8))[0])
            _skip(stream, 8)
            yield stream

    return content, open_storage


def _skip(stream: IO[bytes], size: int) -> None:
    for done in range(0, size, 1 << 20):  # not every decompressor can seek
        read_exactly(stream, min(1 << 20, size - done))


def _tensor(open_storage: OpenStorage, value: Any) -> Tensor | None:
    if stands_for(value, "_rebuild_parameter", "_rebuild_parameter_with_state"):
        value = value.arguments[0]
    if not stands_for(value, "_rebuild_tensor", "_rebuild_tensor_v2"):
        return unpickling.numpy_tensor(value)
    (_, kind, key, _, length, *_), offset, shape, strides = value.arguments[:4]

    def load() -> Matrix:
        if math.prod(shape) > length:
            raise WvbenchError(f"a tensor of shape {shape} claims more than its {length:,} stored values")
        with open_storage(key) as stream:
            values = read_floats(stream, _TYPES[kind.name], length)
        # This constructor refuses a view that reaches outside the storage.
        return np.ndarray(shape, np.float32, values, 4 * offset, [4 * stride for stride in strides])

    return Tensor(tuple(shape), load)
