"""Arrays as short JSON strings, so that a result with every item's outcome is small enough to commit."""

import base64
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

MAX_UNPACKED_BYTES = 2**28
MAX_GROWTH = 100
"""A large file, such as a list of many results, may unpack to this many times its size instead."""
_PACKED = re.compile(r"(bool|uint8|int32|float32|float64)\[(\d+(?:,\d+)*)\]:(.*)")
_bytes_left: ContextVar[int | None] = ContextVar("bytes_left", default=None)


@contextmanager
def limiting_size(file_size: int) -> Iterator[None]:
    """Inside, all columns share one limit, so that a small file cannot fill the memory."""
    token = _bytes_left.set(max(MAX_UNPACKED_BYTES, MAX_GROWTH * file_size))
    try:
        yield
    finally:
        _bytes_left.reset(token)


def pack(array: NDArray[Any]) -> str:
    """`type[shape]:` and then the little-endian bytes, through zlib and base64."""
    data = array.astype(array.dtype.newbyteorder("<")).tobytes()
    shape = ",".join(map(str, array.shape))
    return f"{array.dtype.name}[{shape}]:{base64.b64encode(zlib.compress(data)).decode()}"


def unpack(text: str) -> NDArray[Any]:
    if not (match := _PACKED.fullmatch(text)):
        raise ValueError("not a packed column")
    dtype, shape = np.dtype(match[1]).newbyteorder("<"), tuple(map(int, match[2].split(",")))
    size = math.prod(shape) * dtype.itemsize
    left = _bytes_left.get()
    if size > (MAX_UNPACKED_BYTES if left is None else left):
        raise ValueError(f"its unpacked columns are over the limit of {MAX_UNPACKED_BYTES >> 20} MB")
    if left is not None:
        _bytes_left.set(left - size)
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(match[3]), size + 1)
    except zlib.error as error:
        raise ValueError(f"a damaged column ({error})") from error
    return np.frombuffer(data, dtype).reshape(shape)


def _column(dtype: type) -> PlainValidator:
    def validated(value: Any) -> NDArray[Any]:
        column = unpack(value) if isinstance(value, str) else np.asarray(value, dtype)
        if column.dtype != dtype or column.ndim == 0:
            raise ValueError(f"not a column of {np.dtype(dtype).name}")
        return column

    return PlainValidator(validated)


_PACK = PlainSerializer(pack)
Flags = Annotated[NDArray[np.bool_], _column(np.bool_), _PACK]
Codes = Annotated[NDArray[np.uint8], _column(np.uint8), _PACK]
Integers = Annotated[NDArray[np.int32], _column(np.int32), _PACK]
Singles = Annotated[NDArray[np.float32], _column(np.float32), _PACK]
Doubles = Annotated[NDArray[np.float64], _column(np.float64), _PACK]
