"""Read a pickle as plain data. Nothing that it names is imported or called, not even NumPy."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.formats.tensors import Tensor

_MAX_DEPTH = 24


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
        if reference[0] == "module":  # torch's older container wraps each class with its source
            return reference[1]
        self.references.append(reference)
        return reference


def load(stream: Any, references: list[Any] | None = None) -> Any:
    """The next pickle in the stream. What it refers to outside itself is added to `references`."""
    unpickler = _Unpickler(stream, encoding="latin1")
    unpickler.references = [] if references is None else references
    try:
        return unpickler.load()
    except (EOFError, pickle.UnpicklingError) as error:
        raise WvbenchError(f"the pickle is truncated or damaged ({error})") from error


def attributes(value: Any) -> dict[Any, Any]:
    """The entries of a mapping, or the attributes of an object."""
    if isinstance(value, Inert):
        return value.items | (value.state if isinstance(value.state, dict) else {})
    return value if isinstance(value, dict) else {}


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
    code = dtype.arguments[0]
    if code[0] not in "fiubUS":
        return None
    data = data.arguments[0] if stands_for(data, "encode") else data  # how older protocols spell bytes
    data = data.encode("latin1") if isinstance(data, str) else data
    if not data:
        return np.zeros(shape, "U1") if not shape else np.zeros((0,) * len(shape))
    return np.frombuffer(data, dtype.state[1] + code).reshape(shape, order="F" if is_fortran else "C")


def objects(value: Any) -> list[Any]:
    """The items of a list, a tuple, or an array of strings or objects."""
    if isinstance(value, list | tuple):
        return list(value)
    if stands_for(value, "_reconstruct") and isinstance(value.state[4], list):
        return value.state[4]
    values = array(value)
    return values.tolist() if values is not None and values.ndim == 1 and values.dtype.kind in "US" else []


def plain(value: Any) -> Any:
    """A NumPy scalar or a byte string as Python's own number or text."""
    if stands_for(value, "scalar") and (scalar := array(value)) is not None:
        value = scalar.item()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def words(value: Any) -> list[str] | None:
    """The words of a list of them, or of a map from each to its row."""
    rows = {plain(word): plain(row) for word, row in attributes(value).items()}
    if (
        rows
        and all(type(row) is int for row in rows.values())
        and set(rows.values()) == set(range(len(rows)))
    ):
        items = sorted(rows, key=rows.__getitem__)
    else:
        items = [item if type(item) is str else plain(item) for item in objects(value)]
    return items if items and all(type(item) is str for item in items) else None


def numpy_tensor(value: Any) -> Tensor | None:
    values = array(value)
    if values is None or values.dtype.kind in "US":
        return None
    return Tensor(values.shape, partial(values.astype, np.float32))


def arrays_in(
    root: Any, as_tensor: Callable[[Any], Tensor | None] = numpy_tensor
) -> tuple[dict[str, Tensor], dict[str, list[str]]]:
    """Every array of numbers and every distinct word list, at any depth, by dotted name."""
    tensors: dict[str, Tensor] = {}
    texts: dict[str, list[str]] = {}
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
        return {"vectors": matrix}, {"words": list(tensors)}  # a map from each word to its vector
    return tensors, texts


def _children(value: Any) -> Iterator[tuple[str, Any]]:
    for key, inner in attributes(value).items() or enumerate(objects(value)):
        if not {"state", "param_groups"} <= attributes(inner).keys():  # an optimiser's copies of the weights
            yield str(plain(key)), inner


def stands_for(value: Any, *names: str) -> bool:
    return isinstance(value, Inert) and value.name in names
