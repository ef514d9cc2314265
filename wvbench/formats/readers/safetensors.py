"""safetensors, with a tokenizer or a word list beside it. Only the chosen tensor is read."""

import json
import math
from functools import partial

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.formats.cursor import Cursor
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.tensors import Tensor
from wvbench.io.source import Source

_MAX_HEADER_BYTES = 100_000_000  # the format's own limit


def matches(source: Source) -> bool:
    return source.head[8:9] == b"{" and int.from_bytes(source.head[:8], "little") <= _MAX_HEADER_BYTES


def read(source: Source, options: Options) -> Vectors:
    return pair_up(source, options, tensors(source))


def tensors(source: Source) -> dict[str, Tensor]:
    cursor = Cursor(source)
    header = json.loads(cursor.take(cursor.unpack("Q")[0], "the header"))
    header.pop("__metadata__", None)
    start = cursor.position

    def load(name: str) -> np.ndarray:
        code, shape, (begin, end) = (header[name][key] for key in ("dtype", "shape", "data_offsets"))
        if not (dtype := _dtype(code)):
            raise WvbenchError(f"the tensor {name} is of type {code}, which is not supported")
        cursor.position = start + begin
        values = cursor.floats(math.prod(shape), dtype)
        if cursor.position != start + end:
            raise WvbenchError(f"the file is damaged: the size of {name} does not fit its shape {shape}")
        return values.reshape(shape)

    return {
        name: Tensor(tuple(entry["shape"]), partial(load, name), _dtype(entry["dtype"]))
        for name, entry in header.items()
    }


def _dtype(code: str) -> str:
    if code[0] in "FIU" and code[1:].isdecimal():
        return f"<{code[0].lower()}{int(code[1:]) // 8}"
    return "bfloat16" if code == "BF16" else ""
