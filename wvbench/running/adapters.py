"""Vectors from the objects that users already hold."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from wvbench.core.encoders import Encoder
from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Composer, Matrix, Vectors


class GensimVectors(Protocol):
    index_to_key: list[Any]


class GensimModel(Protocol):
    wv: GensimVectors


class TextEncoder(Protocol):
    def encode(self, texts: list[str], /) -> Any:
        """A vector for each text, as sentence-transformers and model2vec give them."""


WordFunction = Callable[[str], Any]
"""Gives a word's vector. For a word that it does not know, it gives None or raises KeyError."""
InMemory = Vectors | Mapping[str, Any] | GensimVectors | GensimModel | TextEncoder | WordFunction


def name_of(source: InMemory) -> str:
    """What results call a model in memory."""
    name = getattr(source, "name", None) or getattr(source, "__name__", None)
    if isinstance(name, str) and name != "<lambda>":
        return name
    return type(source).__name__ if hasattr(source, "encode") else "vectors"


def as_vectors(source: InMemory) -> Vectors:
    if isinstance(source, Vectors):
        return source
    if isinstance(source, Mapping):
        rows = [row.detach().cpu().float() if hasattr(row, "detach") else row for row in source.values()]
        return Vectors(list(source), rows)
    keyed: Any = getattr(source, "wv", source)
    if hasattr(keyed, "index_to_key"):
        return _from_gensim(keyed)
    if hasattr(source, "encode"):
        return Encoder(source.encode, name_of(source), reads_text=True)
    if callable(source) and not hasattr(source, "num_embeddings"):  # nn.Embedding takes rows, not words
        return Encoder(partial(_call_for_each, source), name_of(source), reads_text=False)
    raise WvbenchError(
        "expected Vectors, a path, a gensim model, a dict, a function or an object with encode(texts), "
        f"not {type(source).__name__}; wrap a matrix as wvbench.Vectors(words, matrix)"
    )


def _call_for_each(function: WordFunction, words: list[str]) -> Iterator[Any]:
    for word in words:
        try:
            yield function(word)
        except KeyError:
            yield None


def _from_gensim(keyed: Any) -> Vectors:
    rows = [row for row, key in enumerate(keyed.index_to_key) if key is not None]
    matrix = keyed.vectors if len(rows) == len(keyed.vectors) else keyed.vectors[rows]
    composer = _GensimComposer(keyed) if getattr(keyed, "bucket", 0) else None
    return Vectors([keyed.index_to_key[row] for row in rows], matrix, composer=composer)


class _GensimComposer(Composer):
    def __init__(self, keyed: Any) -> None:
        self._keyed = keyed

    def compose(self, words: Sequence[str]) -> Matrix:
        return np.array([self._keyed[word] for word in words], np.float32)
