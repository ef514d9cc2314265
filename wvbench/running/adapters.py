"""Vectors from the objects that users already hold."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Composer, Matrix, Vectors


class GensimVectors(Protocol):
    index_to_key: list[Any]


class GensimModel(Protocol):
    wv: GensimVectors


InMemory = Vectors | Mapping[str, Any] | GensimVectors | GensimModel


def as_vectors(source: InMemory) -> Vectors:
    if isinstance(source, Vectors):
        return source
    if isinstance(source, Mapping):
        rows = [row.detach().cpu().float() if hasattr(row, "detach") else row for row in source.values()]
        return Vectors(source, rows)
    keyed: Any = getattr(source, "wv", source)
    if not hasattr(keyed, "index_to_key"):
        raise WvbenchError(
            f"expected Vectors, a path, a gensim KeyedVectors or a dict, not {type(source).__name__}; "
            "wrap a matrix as wvbench.Vectors(words, matrix)"
        )
    rows = [row for row, key in enumerate(keyed.index_to_key) if key is not None]
    matrix = keyed.vectors if len(rows) == len(keyed.vectors) else keyed.vectors[rows]
    composer = _GensimComposer(keyed) if getattr(keyed, "bucket", 0) else None
    return Vectors([keyed.index_to_key[row] for row in rows], matrix, composer=composer)


class _GensimComposer(Composer):
    def __init__(self, keyed: Any) -> None:
        self._keyed = keyed

    def compose(self, words: Sequence[str]) -> Matrix:
        return np.array([self._keyed[word] for word in words], np.float32)
