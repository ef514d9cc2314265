"""Analogy search for questions that share few words, where a table of the words would save nothing.

Two products, with a and with the sum of b and c, bound every method's score closely. Only the few
questions whose bound in a block beats their best score so far get that block's exact scores.
"""

from collections.abc import Sequence

import numpy as np

from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix
from wvbench.tasks.analogy.methods import Method
from wvbench.tasks.candidates import Rows

_QUESTIONS_AT_ONCE = 128  # so that their products stay in the cache
_ROUNDING = 1e-5


def is_wide(words: int, questions: int) -> bool:
    """Whether a table of so many words would cost more than two products for each question."""
    return words > max(4096, 1.5 * questions)


class WideLeaders:
    """Each method's best candidate so far for each question."""

    def __init__(self, methods: Sequence[Method], queries: Matrix, questions: Array) -> None:
        self._methods, self._queries, self._questions = methods, queries, questions
        a, b, c = questions.T
        self._terms = np.stack([queries[a], queries[b] + queries[c]])
        self.scores = np.full((len(methods), len(questions)), -np.inf, np.float32)
        self.rows = np.full(self.scores.shape, -1)

    def update(self, candidates: Matrix, start: int, barred: Rows) -> None:
        """Take in a block of rows. Blocks must come in order, since a later one has to do better than tie."""
        columns = np.ascontiguousarray(candidates.T)
        bounds = np.empty_like(self.scores)
        for first in range(0, len(self._questions), _QUESTIONS_AT_ONCE):
            part = slice(first, first + _QUESTIONS_AT_ONCE)
            a, total = np.split(np.concatenate(self._terms[:, part]) @ columns, 2)
            for method, bound in zip(self._methods, bounds, strict=True):
                bound[part] = method.bound(a, total)
        hopeful = np.flatnonzero((bounds + _ROUNDING * (1 + np.abs(bounds)) > self.scores).any(axis=0))
        for first in range(0, len(hopeful), _QUESTIONS_AT_ONCE):
            self._score_exactly(hopeful[first : first + _QUESTIONS_AT_ONCE], columns, start, barred)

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
