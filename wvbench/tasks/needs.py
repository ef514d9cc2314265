"""The words that each item needs. A suite's coverage follows from these and from the lookup."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np

from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array

NO_WORD = -1
Entry = TypeVar("Entry", bound=Hashable)


def numbered(entries: Iterable[Entry]) -> tuple[list[Entry], Array]:
    """The distinct entries as they first appear, and the number of each entry among them."""
    numbers: dict[Entry, int] = defaultdict(count().__next__)
    coded = np.fromiter(map(numbers.__getitem__, entries), np.intp)
    return list(numbers), coded


class Available(NamedTuple):
    """For each word, whether it has a vector, and whether a search can return it."""

    as_input: Array
    as_answer: Array

    def plus(self, added: Array) -> "Available":
        return Available(self.as_input | added, self.as_answer | added)


@dataclass(frozen=True)
class Needs:
    """An item needs a vector for each of its inputs and, if the suite has answers, a row for one of them."""

    words: list[str]
    inputs: Array
    """Inputs x items, into `words`. An item with fewer inputs is padded with NO_WORD."""
    answers: Array | None = None
    """2 x right answers: the item and the word, in the order of the items."""
    any_case: bool = True
    """Whether a case variant serves as an answer."""

    def available(self, lookup: Lookup) -> Available:
        as_input = lookup.find(self.words).covered
        if self.answers is None:
            return Available(as_input, as_input)
        return Available(as_input, np.array(list(map(bool, lookup.answer_rows(self.words, self.any_case)))))

    def answerable(self, available: Available) -> Array:
        if self.answers is None:
            return np.ones(self.inputs.shape[1], bool)
        item, word = self.answers
        return np.bincount(item[available.as_answer[word]], minlength=self.inputs.shape[1]) > 0

    def covered(self, available: Available) -> Array:
        return np.asarray(self.of_inputs(available.as_input, True).all(axis=0) & self.answerable(available))

    def coverage(self, available: Available) -> float:
        return float(self.covered(available).mean()) if self.inputs.size else 0.0

    def of_inputs(self, values: Array, padding: float) -> Array:
        """A value for each word, as inputs x items."""
        return np.asarray(np.append(values, padding)[self.inputs])

    def first_answers(self) -> Array:
        first = np.full(self.inputs.shape[1], NO_WORD)
        if self.answers is not None:
            items, places = np.unique(self.answers[0], return_index=True)
            first[items] = self.answers[1, places]
        return first

    def costs(self, available: Available, among: Array | None = None) -> Counter[str]:
        """From how many of the items each missing word is missing."""
        inputs = np.where(self.of_inputs(available.as_input, True), NO_WORD, self.inputs)
        answers = np.where(self.answerable(available), NO_WORD, self.first_answers())
        lacking = np.sort(np.vstack([inputs, answers]), axis=0)[:, slice(None) if among is None else among]
        once_for_each_item = lacking[np.diff(lacking, axis=0, prepend=NO_WORD) > 0]
        words, counts = np.unique(once_for_each_item, return_counts=True)
        return Counter({self.words[word]: int(count) for word, count in zip(words, counts, strict=True)})
