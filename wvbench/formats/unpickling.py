"""Read a pickle as plain data. Nothing that it names is imported or called, not even NumPy."""

import pickle
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, Self

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import words_by_row
from wvbench.formats.tensors import Tensor

# Protocols 0 and 1, which Python 2 wrote, have no header. They start with a container or a class.
START = re.compile(rb"\x80[\x02-\x05]|\(*(\([dl]p[01]\n|[\]}]q[\0\1]|c[\w.]+\n\w+\n(p[01]\n|q[\0\1]))")
_MAX_DEPTH = 24

RawWords = list[Any] | dict[int, Any]
"""Words as text or bytes: in order, or by their rows."""


class Inert:
    """Stands in for any class or function, and only keeps what the pickle gives it."""

    name = ""
    arguments: tuple[Any, ...]
    items: dict[Any, Any]
    state: Any = None

    def __new__(cls, *arguments: Any, **_keywords: Any) -> Self:
        self = super().__new__(cls)
        self.arguments, self.items = arguments, {}
        return self

    def __call__(self, *arguments: Any) -> "Inert":
        return Inert(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = value

    def append(self, value: Any) -> None:
        self.items[len(self.items)] = value


class _Unpickler(pickle.Unpickler):
    references: list[Any]

    def find_class(self, module: str, name: str) -> type[Inert]:
        return type("StandIn", (Inert,), {"name": name})

    def persistent_load(self, reference: Any) -> Any:
        if reference[0] in ("module", b"module"):  # torch's older container wraps each class with its source
            return reference[1]
        self.references.append(reference)
        return reference


def load(stream: Any, references: list[Any] | None = None) -> Any:
    """The next pickle in the stream. What it refers to outside itself is added to `references`."""
    unpickler = _Unpickler(stream, encoding="bytes")  # Python 2 has one type for both words and arrays
    unpickler.references = [] if references is None else references
    try:
        return unpickler.load()
    except (EOFError, pickle.UnpicklingError) as error:
        raise WvbenchError(f"the pickle is truncated or damaged ({error})") from error


def attributes(value: Any) -> dict[Any, Any]:
    """The entries of a mapping, or the attributes of an object."""
    if isinstance(value, Inert):
        pairs = value.arguments[0] if stands_for(value, "OrderedDict") and value.arguments else ()
        value = dict(pairs) | value.items | (value.state if isinstance(value.state, dict) else {})
    if not isinstance(value, dict):
        return {}
    if isinstance(next(iter(value), None), bytes):
        return {plain(key): inner for key, inner in value.items()}
    return value


def array(value: Any) -> np.ndarray | None:
    """The NumPy array that was pickled, as a view of its bytes; None for anything else."""
    if stands_for(value, "_reconstruct"):
        _, shape, dtype, is_fortran, data = value.state
    elif stands_for(value, "_frombuffer"):
        data, dtype, shape, order = value.arguments[:4]
        is_fortran = order == "F"
    elif stands_for(value, "scalar"):
        (dtype, data), shape, is_fortran = value.arguments, (), False
    else:
        return None
    code = plain(dtype.arguments[0])
    if code[0] not in "fiubUS":
        return None
    data = data.arguments[0] if stands_for(data, "encode") else data  # how older protocols spell bytes
    data = data.encode("latin1") if isinstance(data, str) else data
    if not data:
        return np.zeros(shape, "U1") if not shape else np.zeros((0,) * len(shape))
    return np.frombuffer(data, plain(dtype.state[1]) + code).reshape(shape, order="F" if is_fortran else "C")


def objects(value: Any) -> list[Any]:
    """The items of a list, a tuple, or an array of strings or objects."""
    if isinstance(value, list | tuple):
        return list(value)
    if stands_for(value, "_reconstruct") and isinstance(value.state[4], list):
        return value.state[4]
    values = array(value)
    return values.tolist() if values is not None and values.ndim == 1 and values.dtype.kind in "US" else []


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, and ASCII bytes as text. Other bytes wait for the user's encoding."""
    if stands_for(value, "scalar") and (scalar := array(value)) is not None:
        value = scalar.item()
    return value.decode() if isinstance(value, bytes) and value.isascii() else value


def words(value: Any) -> RawWords | None:
    """A list of words, or a map that numbers them from 0 or 1."""
    numbering = {plain(key): plain(inner) for key, inner in attributes(value).items()}
    for rows, listed in (numbering.values(), numbering), (numbering, numbering.values()):
        if _are_words(listed) and all(type(row) is int for row in rows) and min(rows) in (0, 1):
            is_whole = set(rows) == set(range(min(rows), min(rows) + len(rows)))
            by_row = (words_by_row(numbering) or {}) if is_whole else {}
            return list(by_row.values()) if 0 in by_row else by_row or None
    items = [item if type(item) is str else plain(item) for item in objects(value)]
    return items if _are_words(items) else None


def _are_words(items: Collection[Any]) -> bool:
    return bool(items) and set(map(type, items)) <= {str, bytes}


def numpy_tensor(value: Any) -> Tensor | None:
    values = array(value)
    if values is None or values.dtype.kind in "US":
        return None
    return Tensor(values.shape, partial(values.astype, np.float32), values.dtype.str)


def arrays_in(
    root: Any, as_tensor: Callable[[Any], Tensor | None] = numpy_tensor
) -> tuple[dict[str, Tensor], dict[str, RawWords]]:
    """Every array of numbers and every distinct word list, at any depth, by dotted name."""
    tensors: dict[str, Tensor] = {}
    texts: dict[str, RawWords] = {}
    seen = set()

    def visit(value: Any, path: tuple[str, ...]) -> None:
        if id(value) in seen or len(path) > _MAX_DEPTH or not isinstance(value, Inert | dict | list | tuple):
            return
        seen.add(id(value))
        if tensor := as_tensor(value):
            tensors[".".join(path)] = tensor
        elif listed := words(value):
            if listed not in texts.values():
                texts[".".join(path)] = listed
        else:
            for key, inner in _children(value):
                visit(inner, path if key in ("_modules", "_parameters", "_buffers") else (*path, key))

    visit(root, ())
    rows = list(tensors.values())
    if rows and len(rows) == len(attributes(root)) and all(row.shape == rows[0].shape[:1] for row in rows):
        matrix = Tensor((len(rows), *rows[0].shape), lambda: np.stack([row.load() for row in rows]))
        return {"vectors": matrix}, {
            "words": list(map(plain, attributes(root)))
        }  # a map from each word to its vector
    return tensors, texts


def _children(value: Any) -> Iterator[tuple[str, Any]]:
    for key, inner in attributes(value).items() or enumerate(objects(value)):
        if not {"state", "param_groups"} <= attributes(inner).keys():  # an optimiser's copies of the weights
            yield str(plain(key)), inner


def stands_for(value: Any, *names: str) -> bool:
    return isinstance(value, Inert) and value.name in names
