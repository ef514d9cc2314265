"""Analogy search for questions that share few words, where a table of the words would save nothing.

Two products, with b - a + c and with a, bound every method's score closely. Only the few questions
whose bound in a block beats their best score so far get that block's exact scores.
"""

from collections.abc import Sequence

import numpy as np

from wvbench.core.nearest import Rows
from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix
from wvbench.tasks.analogy.methods import Method

_QUESTIONS_AT_ONCE = 256
_GROUP = 32
_ROUNDING = 1e-5
_HIGHEST = np.array(2, np.float32)  # of a shifted similarity


def is_wide(words: int, questions: int) -> bool:
    """Whether a table of so many words would cost more than two products for each question."""
    return words > max(4096, 1.5 * questions)


class WideLeaders:
    """Each method's best candidate so far for each question."""

    def __init__(self, methods: Sequence[Method], queries: Matrix, questions: Array) -> None:
        self._methods, self._queries, self._questions = methods, queries, questions
        a, b, c = questions.T
        self._terms = np.stack([queries[b] - queries[a] + queries[c], queries[a]])
        self.scores = np.full((len(methods), len(questions)), -np.inf, np.float32)
        self.rows = np.full(self.scores.shape, -1)

    def update(self, candidates: Matrix, start: int, barred: Rows) -> None:
        """Take in a block of rows. Blocks must come in order, since a later one has to do better than tie."""
        padded = np.pad(candidates, [(0, -len(candidates) % _GROUP), (0, 0)], constant_values=np.nan)
        parts = [
            slice(first, first + _QUESTIONS_AT_ONCE)
            for first in range(0, len(self._questions), _QUESTIONS_AT_ONCE)
        ]
        hopeful = np.flatnonzero(np.concatenate([self._may_gain(padded, part) for part in parts]))
        columns = np.ascontiguousarray(candidates.T)
        for first in range(0, len(hopeful), _QUESTIONS_AT_ONCE):
            self._score_exactly(hopeful[first : first + _QUESTIONS_AT_ONCE], columns, start, barred)

    def _may_gain(self, candidates: Matrix, part: slice) -> Array:
        """For each of some questions, whether a candidate's bound beats its best score by any method."""
        best = self.scores[:, part]
        offset, a = (candidates @ self._terms[:, part].mT).reshape(2, _GROUP, -1, best.shape[1])
        # A group's highest offset bounds all its members, with their lowest a or else the highest possible.
        highest, lowest = np.fmax.reduce(offset), np.fmin.reduce(a)
        gains = np.zeros(best.shape[1], bool)
        for method, to_beat in zip(self._methods, best - _ROUNDING * (1 + np.abs(best)), strict=True):
            alive = method.bound(highest, lowest) > to_beat
            alive[:, method.bound(np.fmax.reduce(highest), _HIGHEST) > to_beat] = True
            places = np.flatnonzero(alive & ~gains)
            bounds = method.bound(
                *(values.reshape(_GROUP, -1).take(places, axis=1) for values in (offset, a))
            )
            question = places % len(gains)
            gains[question[np.fmax.reduce(bounds) > to_beat[question]]] = True
        return gains

    def _score_exactly(self, asked: Array, columns: Matrix, start: int, barred: Rows) -> None:
        words = self._questions[asked].T.ravel()
        similarities = self._queries[words] @ columns
        word, entry = np.nonzero(words[:, None] == barred.owner)
        similarities[word, barred.row[entry]] = np.nan
        a, b, c = np.split(similarities, 3)
        for method, best, rows in zip(self._methods, self.scores, self.rows, strict=True):
            scores = np.fmax(method.score(a, b, c), -np.inf)
            top = scores.argmax(axis=1)
            top_scores = scores[np.arange(len(top)), top]
            better = top_scores > best[asked]
            best[asked[better]], rows[asked[better]] = top_scores[better], top[better] + start
