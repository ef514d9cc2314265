"""Arrays as short JSON strings, so that a result with every item's outcome is small enough to commit."""

import base64
import math
import re
import zlib
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

MAX_COLUMN_BYTES = 2**28
_PACKED = re.compile(r"(bool|uint8|int32|float32|float64)\[(\d+(?:,\d+)*)\]:(.*)")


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
    if size > MAX_COLUMN_BYTES:
        raise ValueError(f"a column of {size:,} bytes is over the limit of {MAX_COLUMN_BYTES:,}")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(match[3]), size + 1)
    except zlib.error as error:
        raise ValueError(f"a damaged column ({error})") from error
    return np.frombuffer(data, dtype).reshape(shape)


def _column(dtype: type) -> PlainValidator:
    return PlainValidator(lambda value: np.asarray(unpack(value) if isinstance(value, str) else value, dtype))


_PACK = PlainSerializer(pack)
Flags = Annotated[NDArray[np.bool_], _column(np.bool_), _PACK]
Codes = Annotated[NDArray[np.uint8], _column(np.uint8), _PACK]
Integers = Annotated[NDArray[np.int32], _column(np.int32), _PACK]
Singles = Annotated[NDArray[np.float32], _column(np.float32), _PACK]
Doubles = Annotated[NDArray[np.float64], _column(np.float64), _PACK]
