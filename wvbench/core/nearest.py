"""Exact nearest neighbours by cosine, for many queries at once and in bounded memory."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from wvbench.core.lookup import Found, Lookup
from wvbench.core.progress import progress
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads, thread_count
from wvbench.core.vectors import Matrix, unit_rows

_QUERIES_AT_ONCE = 256
_ROWS_AT_ONCE = 4096
_SPARE = 6
_LEAST_FACTOR = 1e-30  # zero would turn a barred row's -inf into NaN


class Nearest(NamedTuple):
    rows: Array
    """Queries x count, best first. Where there are too few candidates, the rest are -1."""
    scores: Array


class Rows(NamedTuple):
    """Lists of rows, end to end."""

    owner: Array
    """The number of the list that each row is in."""
    row: Array

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Rows":
        owner = np.repeat(np.arange(len(lists)), [len(rows) for rows in lists])
        return cls(owner, np.fromiter(chain.from_iterable(lists), np.intp))


def nearest(
    matrix: Matrix,
    queries: Matrix,
    count: int,
    allowed: Array | None = None,
    excluded: Sequence[Sequence[int]] = (),
    combine: Callable[..., Array] = lambda cosines: cosines,
    discount: Callable[[Array, Matrix], Array] | None = None,
) -> Nearest:
    """The `count` rows of `matrix` that are closest to each query. A tie goes to the lowest row.

    `allowed` marks the candidates among the first rows; a zero row is never one. `excluded` lists, for each
    query, the rows that cannot answer it. For a score that is made of several cosines, as 3CosMul is,
    `queries` is terms x queries x dimensions, and `combine` takes the cosines of each term.
    `discount` takes the numbers of some queries and some unit rows, and gives a factor from 0 to 1
    for each of their scores, as LRCos needs.
    """
    is_candidate = np.ones(len(matrix), bool) if allowed is None else allowed
    terms = [unit_rows(term) for term in (queries if queries.ndim == 3 else [queries])]
    count = min(count, len(is_candidate))
    batches = [slice(first, first + _QUERIES_AT_ONCE) for first in range(0, len(terms[0]), _QUERIES_AT_ONCE)]
    starts = range(0, len(is_candidate), _ROWS_AT_ONCE)
    if not batches or not count:
        return Nearest(np.full((len(terms[0]), count), -1), np.zeros((len(terms[0]), count), np.float32))
    barred = [Rows.of(excluded[batch]) for batch in batches]

    def scan(own_starts: range) -> list[_Shortlist]:
        shortlists = [_Shortlist(len(terms[0][batch]), count) for batch in batches]
        for start in own_starts:
            stop = min(start + _ROWS_AT_ONCE, len(is_candidate))
            block = _Block(matrix[start:stop], len(terms) * len(terms[0]))
            unusable = np.flatnonzero(~is_candidate[start:stop] | block.is_zero)
            for batch, shortlist, (query, row) in zip(batches, shortlists, barred, strict=True):
                scores = combine(*(block.cosines(term[batch]) for term in terms))
                inside = (row >= start) & (row < stop)
                scores[:, unusable] = scores[query[inside], row[inside] - start] = -np.inf
                if discount:
                    hopeful = shortlist.within_reach(scores)
                    factors = discount(hopeful + batch.start, block.unit_rows)
                    scores[hopeful] *= factors.clip(min=_LEAST_FACTOR, out=factors)
                shortlist.offer(scores, start)
            advance()
        return shortlists

    threads = min(thread_count(), len(starts))
    with progress("Finding neighbours", len(starts)) as advance:
        shares = map_in_threads(scan, [starts[first::threads] for first in range(threads)])
    found = list(map(_merged, zip(*shares, strict=True)))
    return Nearest(
        np.concatenate([part.rows for part in found]), np.concatenate([part.scores for part in found])
    )


def nearest_words(lookup: Lookup, words: Sequence[str], count: int) -> list[list[tuple[str, float]]]:
    """Each word's neighbours and their cosines, without its own case variants. An uncovered word has none."""
    found = lookup.find(words)
    # Finding a word's variants means folding every key, so search a little further and leave them out after.
    best = _nearest_others(lookup, found, count + _SPARE)
    neighbours = []
    for word, row, covered, near in zip(
        words, found.rows, found.covered, as_words(best, lookup), strict=True
    ):
        spellings = {
            lookup.fold(word),
            lookup.fold(lookup.word(row) if row >= 0 and lookup.is_word[row] else word),
        }
        others = [(other, cosine) for other, cosine in near if lookup.fold(other) not in spellings]
        if covered and len(others) < count and len(near) == count + _SPARE:
            vector, variants = lookup.find([word]).vectors, lookup.rows_of([word])
            (others,) = as_words(
                nearest(lookup.vectors.matrix, vector, count, lookup.is_word, variants), lookup
            )
        neighbours.append(others[:count] if covered else [])
    return neighbours


def _nearest_others(lookup: Lookup, found: Found, count: int) -> Nearest:
    """Without each word's own row. A single word takes one pass over the table, by the kept lengths."""
    matrix, own_rows = lookup.vectors.matrix[: lookup.size], [[row] for row in found.rows.tolist()]
    is_single = len(own_rows) == 1
    cosines = lookup.vectors.kept_lengths.cosines(matrix, found.unit_vectors[0]) if is_single else None
    if cosines is None:
        return nearest(matrix, found.vectors, count, lookup.is_word, own_rows)
    cosines[~lookup.is_word] = cosines[found.rows[found.rows >= 0]] = -np.inf
    shortlist = _Shortlist(1, min(count, len(cosines)))
    shortlist.offer(cosines[None], 0)
    return _merged([shortlist])


def as_words(best: Nearest, lookup: Lookup) -> list[list[tuple[str, float]]]:
    return [
        [(lookup.word(row), score) for row, score in zip(rows, scores, strict=True) if row >= 0]
        for rows, scores in zip(best.rows.tolist(), best.scores.tolist(), strict=True)
    ]


class _Block:
    """Some rows of the table."""

    def __init__(self, rows: Matrix, queries: int) -> None:
        with np.errstate(over="ignore"):
            lengths = np.sqrt(np.vecdot(rows, rows))
        # With fewer queries than dimensions, it is quicker to scale the products than the rows.
        if queries < rows.shape[1] and lengths.min() > 1e-15 and lengths.max() < 1e15:
            self._rows, self._lengths = rows, lengths
            self.is_zero = np.zeros(len(rows), bool)
        else:
            self._rows, self._lengths = unit_rows(rows), None
            self.is_zero = np.vecdot(self._rows, self._rows) == 0

    @cached_property
    def unit_rows(self) -> Matrix:
        return self._rows if self._lengths is None else self._rows / self._lengths[:, None]

    def cosines(self, unit_queries: Matrix) -> Matrix:
        products = unit_queries @ self._rows.T
        if self._lengths is not None:
            products /= self._lengths
        return products


class _Shortlist:
    """Some queries' best rows so far. Few rows of a block beat them, so only those are kept and sorted."""

    def __init__(self, queries: int, count: int) -> None:
        self.queries, self.count = queries, count
        self.hits: list[tuple[Array, Array, Array]] = []
        """Query, row and score."""
        self._to_beat = np.full(queries, -np.inf, np.float32)

    def within_reach(self, scores: Array) -> Array:
        """The queries that these scores could still gain for, once they are discounted toward zero."""
        return np.flatnonzero(np.maximum(scores.max(axis=1), 0) > self._to_beat)

    def offer(self, scores: Array, first_row: int) -> None:
        """Blocks must come in the order of their rows, since a later one has to do better than tie."""
        if not self.hits and self.count < scores.shape[1]:
            self._to_beat = np.nextafter(np.partition(scores, -self.count)[:, -self.count], -np.inf)
        gaining = np.flatnonzero(scores.max(axis=1) > self._to_beat)
        if self.hits and not len(gaining):
            return
        beats = scores[gaining] > self._to_beat[gaining, None]
        place, column = np.divmod(np.flatnonzero(beats), scores.shape[1])
        self.hits.append((gaining[place], column + first_row, scores[gaining[place], column]))
        if sum(len(hit[0]) for hit in self.hits) > 2 * self.queries * self.count:
            best = _merged([self])
            filled = best.rows >= 0
            self.hits = [(np.nonzero(filled)[0], best.rows[filled], best.scores[filled])]
            self._to_beat = best.scores[:, -1]


def _merged(shortlists: Sequence[_Shortlist]) -> Nearest:
    hits = [hit for shortlist in shortlists for hit in shortlist.hits]
    query, row, score = map(np.concatenate, zip(*hits, strict=True))
    order = np.lexsort((row, -score, query))
    query, row, score = query[order], row[order], score[order]
    place = np.arange(len(query)) - np.searchsorted(query, query)
    shape = shortlists[0].queries, shortlists[0].count
    best, kept = Nearest(np.full(shape, -1), np.full(shape, -np.inf, np.float32)), place < shape[1]
    best.rows[query[kept], place[kept]] = row[kept]
    best.scores[query[kept], place[kept]] = score[kept]
    return best
