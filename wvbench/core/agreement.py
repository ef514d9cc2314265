"""How far each word kept its place between two tables, without aligning them and whatever their dimensions.

A word's agreement is the correlation between its cosines to the other words in one table and in the other.
With centred unit rows A and B, that is a(AᵀB)b / sqrt(a(AᵀA)a · b(BᵀB)b), so no table of all pairs is needed.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from wvbench.core.stats import Array
from wvbench.core.threads import map_ahead
from wvbench.core.vectors import Matrix, unit_rows

SCRAMBLED_BELOW = 0.1
"""A word with less agreement than this has lost its place."""

_ROWS_AT_ONCE = 4096


def agreement(
    old: Matrix, new: Matrix, old_rows: Array | None = None, new_rows: Array | None = None
) -> Array:
    """From -1 to 1 for each word: 1 in a rotated copy, and about 0 for a row that belongs to another word.

    Word i has the rows `old_rows[i]` and `new_rows[i]`, or row i where these are not given. A word that has
    a zero row in either table gets 0, and has no bearing on the others.
    """
    rows_in_old = np.arange(len(old)) if old_rows is None else np.asarray(old_rows)
    rows_in_new = np.arange(len(new)) if new_rows is None else np.asarray(new_rows)
    if not len(rows_in_old):
        return np.zeros(0)
    blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows_in_old), _ROWS_AT_ONCE)]
    split = old.shape[1]

    def side_by_side(block: slice, centre: Array) -> tuple[Array, Array]:
        """Each word's unit row in both tables less the centre, and whether it has both."""
        first, second = unit_rows(old[rows_in_old[block]]), unit_rows(new[rows_in_new[block]])
        usable = np.asarray(first.any(axis=1) & second.any(axis=1))
        rows = np.hstack([first, second])
        rows -= centre
        rows[~usable] = 0
        return rows, usable

    # Products about a rough centre keep their precision in float32, even if all rows point one way.
    origin = np.zeros(old.shape[1] + new.shape[1], np.float32)
    rows, usable = side_by_side(slice(None, None, len(blocks)), origin)
    rough = (rows.sum(axis=0, dtype=np.float64) / max(usable.sum(), 1)).astype(np.float32)

    def moments(block: slice) -> Array:
        """The products of all columns, where a last column of ones gives the sums and the count."""
        rows, usable = side_by_side(block, rough)
        rows = np.column_stack([rows, usable])
        return np.asarray(rows.T @ rows, np.float64)

    def correlations(block: slice) -> Array:
        rows, usable = side_by_side(block, centre)
        return usable * _correlations(rows[:, :split], rows[:, split:], products)

    with threadpool_limits(1, user_api="blas"):
        totals = sum(map_ahead(moments, blocks), np.zeros(()))
        sums, count = totals[-1, :-1], max(totals[-1, -1], 1)
        centre = (rough + sums / count).astype(np.float32)
        products = (totals[:-1, :-1] - np.outer(sums, sums) / count).astype(np.float32)
        return np.concatenate(list(map_ahead(correlations, blocks)))


def centred_agreement(old: Array, new: Array) -> Array:
    """The same for two small tables that are already scaled and centred."""
    rows = np.hstack([old, new])
    return _correlations(old, new, rows.T @ rows)


def _correlations(old: Array, new: Array, products: Array) -> Array:
    """`products` are those of the columns of both whole tables, side by side."""
    split = old.shape[1]

    def over_other_words(first: Array, second: Array, between: Array) -> Array:
        # Without the word's cosine to itself, which would make any two small tables agree.
        to_itself = np.vecdot(first, first) * np.vecdot(second, second)
        return np.asarray(np.vecdot(first @ between, second) - to_itself, np.float64)

    covariance = over_other_words(old, new, products[:split, split:])
    old_variance = over_other_words(old, old, products[:split, :split]).clip(min=0)
    new_variance = over_other_words(new, new, products[split:, split:]).clip(min=0)
    spread = np.sqrt(old_variance * new_variance)
    return np.asarray(np.divide(covariance, spread, out=np.zeros(len(old)), where=spread > 0).clip(-1, 1))
