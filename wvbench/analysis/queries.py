"""Single questions, answered by the search that scores the suites."""

from typing import Any

from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.lookup import Lookup, key_options
from wvbench.core.protocol import Protocol, as_protocol, flag
from wvbench.running.adapters import as_vectors
from wvbench.tasks.analogy.scoring import search_for
from wvbench.tasks.analogy.search import methods


def neighbours(
    vectors: Any, word: str, count: int = 10, protocol: Protocol | str = "default"
) -> list[tuple[str, float]]:
    """The nearest words with their cosines, without the word's own case variants."""
    return ranked(Lookup(as_vectors(vectors), as_protocol(protocol)), [word] * 3, "nearest", count)


def analogy(
    vectors: Any,
    a: str,
    b: str,
    c: str,
    count: int = 10,
    method: str = "3cosadd",
    protocol: Protocol | str = "default",
) -> list[tuple[str, float]]:
    """The best answers, with their scores, to: a is to b as c is to what?"""
    return ranked(Lookup(as_vectors(vectors), as_protocol(protocol)), [a, b, c], method, count)


def ranked(lookup: Lookup, words: list[str], method: str, count: int) -> list[tuple[str, float]]:
    known, name = methods(lookup.protocol.epsilon), lookup.vectors.name
    if method not in known:
        raise unknown("method", method, known)
    if count < 1:
        raise WvbenchError(f"the number of answers must be at least 1, not {count}")
    if not lookup.keys:
        raise WvbenchError(f"{name} has no word list to search")
    found = lookup.find(words)
    for word, row, covered in zip(words, found.rows, found.covered, strict=True):
        if not covered:
            mends = "".join(f"; try {flag(*option)}" for option in key_options(lookup.keys, words).items())
            raise WvbenchError(
                f"{name} has {'a zero vector' if row >= 0 else 'no vector'} for {word!r}{mends}"
            )
    best = search_for(words, found, lookup).ranked((0, 1, 2), known[method], count)
    return [(lookup.word(row), score) for row, score in best]
