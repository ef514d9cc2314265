"""Experiments on scored pairs: would the table agree more with people after some repair?"""

from collections.abc import Callable, Sequence

import numpy as np

from wvbench.analysis.diagnosis.records import Shift
from wvbench.core import stats
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.tasks.outcomes import Outcomes

_FEWEST = 30
_MOST = 5_000
_SHIFT_PAIRS = 1_500
_NEAR, _FAR = 4, 128  # the offsets tried always, and for a table at chance
_SCREENED_FROM = (0, 0.25, 0.5, 0.75, 0.9)  # a lost line shifts only the rows after it
_STARTS = np.linspace(0.05, 0.95, 19)


class RatedPairs:
    """Pairs of stored words from several suites, with people's scores as ranks from 0 to 1."""

    def __init__(self, suites: Sequence[Outcomes], lookup: Lookup) -> None:
        self._matrix = lookup.vectors.matrix
        rows, human, self._suite_scores = [np.empty((2, 0), int)], [np.empty(0)], []
        for items in suites:
            if (rated := items.rated_pairs()) is None:
                continue
            pairs, ratings = rated
            word_rows = lookup.find(items.words).rows  # a function's words have none
            stored = ((items.sources == Origin.STORED) & (word_rows >= 0))[pairs].all(axis=0)
            if (count := int(stored.sum())) >= _FEWEST:
                rows.append(word_rows[pairs[:, stored]])
                human.append(stats.ranks(ratings[stored]) / count)
                self._suite_scores.append((items.score(stored), count))
        # A pair that two suites hold is one piece of evidence.
        distinct = np.unique(np.concatenate(rows, axis=1), axis=1, return_index=True)[1]
        kept = np.random.default_rng(0).permutation(distinct)[:_MOST]
        self._rows, self._human = np.concatenate(rows, axis=1)[:, kept], np.concatenate(human)[kept]

    def __len__(self) -> int:
        return len(self._human)

    @property
    def at_chance(self) -> bool:
        """Whether no suite shows any agreement, though there are pairs enough to show it."""
        agrees = any(score > max(0.1, 3.3 / count**0.5) for score, count in self._suite_scores)
        return len(self) >= 100 and not agrees

    def score(self, repair: Callable[[Matrix], Matrix] = lambda rows: rows) -> float | None:
        return stats.number(stats.spearman(self._human, self._cosines(self._rows, repair)))

    def shift(self) -> Shift | None:
        """The offset at which words find vectors that agree far better with people than their own."""
        rows, human = self._rows[:, :_SHIFT_PAIRS], self._human[:_SHIFT_PAIRS]
        if len(human) < _FEWEST:
            return None
        reach = _FAR if self.at_chance else _NEAR
        offsets = np.arange(-reach, reach + 1)
        cosines = np.array([self._cosines((rows + offset) % len(self._matrix)) for offset in offsets])
        earlier = rows.min(axis=0)
        for start in np.quantile(earlier, _SCREENED_FROM, method="lower"):
            among = earlier >= start
            scores = np.nan_to_num(stats.pearson(human[among], cosines[:, among]))
            if scores.max() > max(4.5 / among.sum() ** 0.5, scores[reach] + 0.15):
                return self._located(int(offsets[scores.argmax()]))
        return None

    def _located(self, offset: int) -> Shift:
        """The shift from the row at which undoing it helps most."""
        starts = np.r_[0, np.quantile(self._rows, _STARTS, method="lower")]
        moved = (np.where(self._rows >= start, self._rows + offset, self._rows) for start in starts)
        scores = [stats.spearman(self._human, self._cosines(rows % len(self._matrix))) for rows in moved]
        best = int(np.argmax(np.nan_to_num(scores) + 0.005 * (starts == 0)))
        return Shift(offset=offset, from_row=starts[best] + 1, repaired=stats.number(scores[best]) or 0)

    def _cosines(self, rows: Array, repair: Callable[[Matrix], Matrix] = lambda rows: rows) -> Array:
        first, second = (unit_rows(repair(self._matrix[side])) for side in rows)
        return np.asarray(np.einsum("ij,ij->i", first, second), float)
