"""The words that each item needs, so that coverage can be counted again without scoring."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from wvbench.core.lookup import Lookup, Source
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.results import AnalogyOutcomes, Outcomes, PairOutcomes

NO_WORD = -1


@dataclass(frozen=True)
class Needs:
    """An item needs a vector for each of its inputs and, if it has answers, a row for one of them."""

    items: Outcomes
    inputs: Array
    """Inputs x items, into `items.words`."""
    answers: Array
    """Alternatives x items, padded with NO_WORD. Only analogies have any."""

    @classmethod
    def of(cls, items: PairOutcomes | AnalogyOutcomes) -> "Needs":
        """From a result alone, which knows only the first answer of each question."""
        if isinstance(items, PairOutcomes):
            return cls(items, items.pairs, items.pairs[:0])
        (a, b), (c, d) = (items.pairs[1:, pairs] for pairs in items.questions)
        return cls(items, np.array([a, b, c]), d[None])

    @classmethod
    def from_data(cls, items: Outcomes, data: Any, lookup: Lookup) -> "Needs":
        """With every answer of each question. A probe's items are its test tokens."""
        if isinstance(items, PairOutcomes):
            return cls.of(items)
        numbers = {word: number for number, word in enumerate(items.words)}
        if not isinstance(items, AnalogyOutcomes):
            tokens = np.array([[numbers[token] for sentence in data.test for token in sentence.tokens]])
            return cls(items, tokens, tokens[:0])
        inputs = cls.of(items).inputs
        table = np.full((max(len(pair.answers) for pair in data.pairs), len(data.pairs)), NO_WORD, np.int32)
        for column, pair in zip(table.T, data.pairs, strict=True):
            column[: len(pair.answers)] = [numbers[word] for word in pair.answers]
        answers = table[:, items.questions[1]]
        if _bars_inputs(lookup.protocol):
            exact = lookup.protocol.analogy_inputs == "exclude-exact"
            spellings = items.words if exact else list(map(lookup.fold, items.words))
            spelling = np.unique(np.array(spellings, object), return_inverse=True)[1].astype(np.int32)
            answers[(spelling[answers][:, None] == spelling[inputs]).any(axis=1)] = NO_WORD
        return cls(items, inputs, answers)

    def available(self, lookup: Lookup) -> tuple[Array, Array]:
        """For each word, whether it can serve as an input, and whether as an answer."""
        found = lookup.find(self.items.words)
        stored = found.sources == Source.STORED
        if len(self.answers) and lookup.protocol.analogy_answer == "any-case":
            variants = lookup.variants(self.items.words)
            for word in np.flatnonzero(~stored):
                stored[word] = lookup.vectors.matrix[variants[word]].any()
        return found.covered, stored

    def coverage(self, as_input: Array, as_answer: Array) -> float:
        covered = as_input[self.inputs].all(axis=0) & self._answered(as_answer)
        return float(covered.mean()) if len(covered) else 0.0

    def costs(self, as_input: Array, as_answer: Array) -> Counter[str]:
        """How many uncovered items each word is missing from."""
        lacking = np.where(as_input[self.inputs], NO_WORD, self.inputs)
        if isinstance(self.items, AnalogyOutcomes):
            first = np.take_along_axis(self.answers, (self.answers != NO_WORD).argmax(axis=0)[None], 0)
            lacking = np.r_[lacking, np.where(self._answered(as_answer), NO_WORD, first)]
            lacking = lacking[:, ~self.items.covered]  # an answer that is not listed may have served
        lacking = np.sort(lacking, axis=0)
        once = lacking[np.diff(lacking, axis=0, prepend=NO_WORD) > 0]
        words, counts = np.unique(once, return_counts=True)
        return Counter({self.items.words[word]: int(n) for word, n in zip(words, counts, strict=True)})

    def _answered(self, as_answer: Array) -> Array:
        return np.asarray(np.r_[as_answer, False][self.answers].any(axis=0) | (not len(self.answers)))


def _bars_inputs(protocol: Protocol) -> bool:
    return protocol.unanswerable == "remove" and protocol.analogy_inputs != "allow"
