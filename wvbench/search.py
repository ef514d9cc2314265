"""Exact analogy search over a whole vocabulary, in memory that does not grow with it.

Questions reuse few words, so one table of word x candidate similarities, built a block of candidates at
a time, serves every question and method. Each method's score joins a term of the pair (a, b) with a term
of c, and rises with both. Their maxima over a group of candidates therefore bound every score in that
group, and only the few groups whose bound beats a question's best score so far are looked into.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wvbench.progress import progress
from wvbench.stats import Array
from wvbench.threads import map_in_threads, thread_count
from wvbench.vectors import Matrix, unit_rows

GROUP = 32
_TABLE = 2**22  # numbers in one block's table
_CACHE = 2**16  # numbers in a temporary that should stay in a core's cache


@dataclass(frozen=True)
class Method:
    """A score, on similarities that are shifted to cosine + 1 and so are never negative."""

    of_pair: Callable[[Array, Array], Array]
    """From the similarities to a and to b. It may overwrite them."""
    join: np.ufunc
    """From that term and the similarity to c."""
    published: Callable[[Array], Array]
    """From the joined value to the score on its usual scale."""

    def score(self, a: Array, b: Array, c: Array) -> Array:
        return np.asarray(self.join(self.of_pair(a, b), c))


def methods(epsilon: float) -> dict[str, Method]:
    return {
        "3cosadd": Method(lambda a, b: np.subtract(b, a, out=b), np.add, lambda score: score - 1),
        "3cosmul": Method(
            lambda a, b: np.divide(b, np.add(a, np.float32(2 * epsilon), out=a), out=b),
            np.multiply,
            lambda score: score / 2,
        ),
        # The nearest neighbour of c. The pair adds nothing, but its excluded candidates stay NaN.
        "nearest": Method(lambda a, b: (a + b) * 0, np.add, lambda score: score - 1),
    }


class Search:
    """Some query words against candidate rows."""

    def __init__(
        self, matrix: Matrix, allowed: Array, queries: Matrix, excluded: Sequence[Sequence[int]]
    ) -> None:
        """`allowed` marks the candidates, and `excluded` the rows that cannot answer each query word."""
        self._matrix, self._allowed, self._excluded = matrix[: len(allowed)], allowed, excluded
        self._queries = np.c_[unit_rows(queries), np.ones(len(queries), np.float32)]
        self._excluding_words = np.repeat(np.arange(len(excluded)), [len(rows) for rows in excluded])
        self._excluded_rows = np.fromiter(chain.from_iterable(excluded), np.intp)
        self._groups = min(
            -(-len(allowed) // GROUP), max(16, min(256, _TABLE // GROUP // len(queries) // 16 * 16))
        )
        self._starts = range(0, len(allowed), self._groups * GROUP)
        self._probe = np.random.default_rng(0).standard_normal(matrix.shape[1], dtype=np.float32)
        self._fingerprints = np.empty(len(allowed), np.float32)

    def best(self, questions: Array, chosen: Sequence[Method]) -> Array:
        """Each method's row for each (a, b, c) of query numbers, or -1. A tie goes to the lowest row."""
        a, b, _ = questions.T
        keys, pair = np.unique(a * len(self._queries) + b, return_inverse=True)
        pairs = np.divmod(keys, len(self._queries))

        def scan(starts: range) -> list[_Leaders]:
            leaders = [_Leaders(method, questions, pairs, pair) for method in chosen]
            table = np.empty((len(self._queries), self._groups * GROUP), np.float32)
            for start in starts:
                grouped = self._fill(table, start).reshape(-1, GROUP, self._groups)
                peaks = np.fmax.reduce(grouped, axis=1)
                for each in leaders:
                    each.update(grouped, peaks, start)
                advance()
            return leaders

        threads = min(thread_count(), len(self._starts))
        with progress("Answering analogies", len(self._starts)) as advance:
            shares = map_in_threads(scan, [self._starts[first::threads] for first in range(threads)])
        scores = np.array([[each.scores for each in share] for share in shares])
        rows = np.array([[each.rows for each in share] for share in shares])
        winners = np.where(scores == scores.max(axis=0), rows, len(self._allowed)).min(axis=0)
        return self._lowest_twins(winners, questions)

    def ranked(self, question: tuple[int, int, int], method: Method, count: int) -> list[tuple[int, float]]:
        """The best rows for one question, with their scores."""
        table = np.empty((len(self._queries), self._groups * GROUP), np.float32)
        scores = np.concatenate(
            [method.score(*self._fill(table, start)[list(question)]) for start in self._starts]
        )
        scores = scores[: len(self._allowed)]
        rows = np.argsort(-scores, kind="stable")[:count]
        return [(int(row), float(method.published(scores[row]))) for row in rows if not np.isnan(scores[row])]

    def _fill(self, table: Matrix, start: int) -> Matrix:
        """One block's similarities. NaN marks what cannot be an answer: `fmax` and comparisons pass it by."""
        stop = min(start + table.shape[1], len(self._allowed))
        unit = unit_rows(self._matrix[start:stop])
        self._fingerprints[start:stop] = np.einsum("ij,j->i", unit, self._probe)
        block = np.full((table.shape[1], unit.shape[1] + 1), np.nan, np.float32)
        block[: len(unit), :-1] = unit
        block[: len(unit), -1] = np.where(self._allowed[start:stop] & unit.any(axis=1), 1, np.nan)
        np.matmul(self._queries, block.T, out=table)
        inside = (self._excluded_rows >= start) & (self._excluded_rows < stop)
        table[self._excluding_words[inside], self._excluded_rows[inside] - start] = np.nan
        return table

    def _lowest_twins(self, winners: Array, questions: Array) -> Array:
        """BLAS may round equal rows differently, so move each winner to its lowest allowed twin."""
        prints = self._fingerprints
        suspects = np.flatnonzero(np.isin(prints, prints[winners[winners >= 0]]) & self._allowed)
        suspects = suspects[np.argsort(prints[suspects], kind="stable")]
        first = np.searchsorted(prints[suspects], prints[winners]).clip(max=max(len(suspects) - 1, 0))
        if not len(suspects):
            return winners
        for method, question in np.argwhere((winners >= 0) & (suspects[first] != winners)):
            winner = winners[method, question]
            for row in suspects[first[method, question] :]:
                if row == winner:
                    break
                barred = any(row in self._excluded[word] for word in questions[question])
                if not barred and np.array_equal(*unit_rows(self._matrix[[row, winner]])):
                    winners[method, question] = row
                    break
        return winners


class _Leaders:
    """One method's best candidate so far for each question."""

    def __init__(self, method: Method, questions: Array, pairs: tuple[Array, Array], pair: Array) -> None:
        self._method, self._questions, self._pairs, self._pair = method, questions, pairs, pair
        self.scores = np.full(len(questions), -np.inf, np.float32)
        self.rows = np.full(len(questions), -1)

    def update(self, table: Array, peaks: Array, start: int) -> None:
        """Take in a words x GROUP x groups table. Blocks must come in the order of their rows."""
        groups = table.shape[2]
        pair_peaks = self._pair_peaks(table)
        step = max(1, 4 * _CACHE // groups)
        for first in range(0, len(self.scores), step):
            part = slice(first, first + step)
            bounds = pair_peaks[self._pair[part]]
            self._method.join(bounds, peaks[self._questions[part, 2]], out=bounds)
            floor = self.scores[part, None].copy()
            alive = bounds > floor
            if np.count_nonzero(alive) > 4 * len(bounds):
                # Each question's most promising group raises its best score, which rules most others out.
                promising = np.where(alive, bounds, -np.inf).argmax(axis=1)
                found, _ = self._look_into(table, np.arange(len(bounds)) + first, promising)
                alive &= ~(bounds < found[:, None])
            question, group = np.divmod(np.flatnonzero(alive), groups)
            self._take_in(table, question + first, group, start)

    def _pair_peaks(self, table: Array) -> Array:
        a, b = self._pairs
        peaks = np.empty((len(a), table.shape[2]), np.float32)
        step = max(1, _CACHE // table[0].size)
        for first in range(0, len(a), step):
            part = slice(first, first + step)
            np.fmax.reduce(self._method.of_pair(table[a[part]], table[b[part]]), axis=1, out=peaks[part])
        return peaks

    def _look_into(self, table: Array, question: Array, group: Array) -> tuple[Array, Array]:
        """The best score in each question's group, and its column in the block."""
        scores = self._method.score(*(table[words, :, group] for words in self._questions[question].T))
        member = np.fmax(scores, -np.inf, out=scores).argmax(axis=1)
        return scores[np.arange(len(member)), member], member * table.shape[2] + group

    def _take_in(self, table: Array, question: Array, group: Array, start: int) -> None:
        step = _CACHE // GROUP
        for first in range(0, len(question), step):
            asked = question[first : first + step]
            scores, columns = self._look_into(table, asked, group[first : first + step])
            rows = columns + start
            better = (scores > self.scores[asked]) | (
                (scores == self.scores[asked]) & (rows < self.rows[asked])
            )
            asked, scores, rows = asked[better], scores[better], rows[better]
            order = np.lexsort((rows, -scores, asked))
            leading = order[np.unique(asked[order], return_index=True)[1]]
            self.scores[asked[leading]], self.rows[asked[leading]] = scores[leading], rows[leading]
