"""Where each relevant item stands among its query's neighbours."""

import numpy as np

from wvbench.core.lookup import Lookup
from wvbench.core.nearest import Rows, nearest
from wvbench.core.progress import progress
from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.tasks.candidates import candidate_blocks, for_each_query

DEPTH = 100
_QUERIES_AT_ONCE = 4096  # each holds a shortlist while it is searched for
_ROUNDING = 1e-6  # of a float32 cosine


def top_rows(pool: Lookup, queries: Matrix, excluded: list[list[int]]) -> Array:
    """Each query's best DEPTH rows, padded with -1. A zero vector finds nothing."""
    top = np.full((len(queries), DEPTH), -1, np.int32)
    asked = np.flatnonzero(queries.any(axis=1))
    with progress("Searching", len(asked)) as advance:
        for first in range(0, len(asked), _QUERIES_AT_ONCE):
            batch = asked[first : first + _QUERIES_AT_ONCE]
            barred = [excluded[query] for query in batch]
            rows = nearest(pool.vectors.matrix, queries[batch], DEPTH, pool.is_word, barred).rows
            top[batch, : rows.shape[1]] = rows
            advance(len(batch))
    return top


def ranks_within(top: Array, wanted: Rows) -> Array:
    """The rank from 1 of each wanted row in its query's `top`, or infinity."""
    stride = max(int(top.max()), wanted.row.max(initial=0)) + 2  # so that a query and a row make one number
    places = top.argsort(axis=1).astype(np.uint8)
    listed = (np.take_along_axis(top, places, 1) + np.arange(len(top))[:, None] * stride).ravel()
    keys = wanted.row + wanted.owner * stride
    found = np.searchsorted(listed, keys).clip(max=len(listed) - 1)
    return np.where(listed[found] == keys, places.ravel()[found] + 1.0, np.inf)


def deep_ranks(pool: Lookup, queries: Matrix, wanted: Rows, excluded: Rows) -> Array:
    """The rank of each query's best wanted row, which is known to lie beyond DEPTH.

    Counting the candidates that beat it is far cheaper than listing them.
    """
    unit = unit_rows(queries)
    to_beat = np.full(len(unit), -np.inf, np.float32)
    np.maximum.at(to_beat, wanted.owner, _cosines(pool, unit, wanted) + _ROUNDING)

    def count_better(batch: slice) -> Array:
        better = np.zeros(len(unit[batch]), np.int64)
        for _, block in candidate_blocks(pool):
            better += (block @ unit[batch].T > to_beat[batch]).sum(axis=0, dtype=np.uint16)
        return better

    better = for_each_query("Ranking far items", count_better, len(unit))
    barred = excluded.owner[_cosines(pool, unit, excluded) > to_beat[excluded.owner]]
    return np.asarray(np.maximum(better - np.bincount(barred, minlength=len(unit)), DEPTH) + 1)


def _cosines(pool: Lookup, unit_queries: Matrix, rows: Rows) -> Array:
    cosines = np.empty(len(rows.row), np.float32)
    for first in range(0, len(cosines), _QUERIES_AT_ONCE):
        part = slice(first, first + _QUERIES_AT_ONCE)
        items = unit_rows(pool.vectors.matrix[rows.row[part]])
        cosines[part] = np.vecdot(unit_queries[rows.owner[part]], items)
    return cosines
