"""Single questions, through the lookup that scores the suites."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import overload

import numpy as np

from wvbench.core.choices import flag
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.lookup import Lookup, key_options
from wvbench.core.nearest import as_words, nearest, nearest_words
from wvbench.core.protocol import Protocol, as_protocol
from wvbench.render import figures
from wvbench.render.blocks import Table
from wvbench.running.models import Model, VectorsLike
from wvbench.tasks.analogy.answering import excluded_rows
from wvbench.tasks.analogy.methods import methods
from wvbench.tasks.analogy.outcomes import METHODS

Ranked = list[tuple[str, float]]


@overload
def neighbours(  # type: ignore[overload-overlap]
    vectors: VectorsLike, word: str, count: int = 10, protocol: Protocol | str = "default"
) -> Ranked: ...
@overload
def neighbours(
    vectors: VectorsLike, word: Iterable[str], count: int = 10, protocol: Protocol | str = "default"
) -> list[Ranked]: ...
def neighbours(
    vectors: VectorsLike, word: str | Iterable[str], count: int = 10, protocol: Protocol | str = "default"
) -> Ranked | list[Ranked]:
    """The nearest words with their cosines, best first; or for several words, such a list for each.

    Args:
        vectors: As for `evaluate`.
        word: The word whose neighbours are wanted. It and its case variants are never among them.
            A list of words is searched in one pass, which is much quicker than a call for each.
        count: How many to give.
        protocol: Decides how the word is looked up, and which rows can be neighbours.
    """
    lookup = Lookup(Model(vectors).load(), as_protocol(protocol))
    if isinstance(word, str) or not isinstance(word, Iterable):  # an id may be given as a number
        return neighbours_of(lookup, [str(word)], count)[0]
    return neighbours_of(lookup, list(map(str, word)), count)


def analogy(
    vectors: VectorsLike,
    a: str,
    b: str,
    c: str,
    count: int = 10,
    method: str = "3cosadd",
    protocol: Protocol | str = "default",
) -> Ranked:
    """The best answers, with their scores, to: a is to b as c is to what?

    Args:
        vectors: As for `evaluate`.
        a: As in "man".
        b: As in "king".
        c: As in "woman".
        count: How many answers to give.
        method: `3cosadd` or `3cosmul`.
        protocol: Decides how the words are looked up, and whether they can be answers themselves.
    """
    return answers_to(
        Lookup(Model(vectors).load(), as_protocol(protocol)), [str(a), str(b), str(c)], method, count
    )


def neighbours_of(lookup: Lookup, words: Sequence[str], count: int) -> list[Ranked]:
    _check_query(lookup, words, count)
    return nearest_words(lookup, words, count)


def answers_to(lookup: Lookup, words: list[str], method: str, count: int) -> Ranked:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    _check_query(lookup, words, count)
    excluded = [row for rows in excluded_rows(words, lookup, lookup.protocol.analogy_inputs) for row in rows]
    terms, formula = lookup.find(words).vectors[:, np.newaxis], methods(lookup.protocol.epsilon)[method]
    best = nearest(lookup.vectors.matrix, terms, count, lookup.is_word, [excluded], formula.of_cosines)
    return as_words(best, lookup)[0]


def answers_table(columns: dict[str, Ranked]) -> Table:
    rows = [
        [cell for answer in row for cell in ((answer[0], figures.score(answer[1])) if answer else ("", ""))]
        for row in zip_longest(*columns.values())
    ]
    return Table("", [header for title in columns for header in (title, ">score")], rows)


def _check_query(lookup: Lookup, words: Sequence[str], count: int) -> None:
    name = lookup.vectors.name
    if count < 1:
        raise WvbenchError(f"the number of answers must be at least 1, not {count}")
    if not lookup.keys:
        raise WvbenchError(f"{name} has no word list to search")
    found = lookup.find(words)
    for word, row, covered in zip(words, found.rows, found.covered, strict=True):
        if not covered:
            fixes = "".join(f"; try {flag(*option)}" for option in key_options(lookup.keys, words).items())
            raise WvbenchError(
                f"{name} has {'a zero vector' if row >= 0 else 'no vector'} for {word!r}{fixes}"
            )
