"""Ward's clustering, in memory that grows with the points and not with their square, as SciPy's does.

Two clusters that are each other's cheapest partner are merged by Ward's method sooner or later, and merging
others never gives a cluster a cheaper partner. So all such pairs are merged at once, and a cluster looks for
a partner again only if its own is gone.
"""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from wvbench.core.progress import progress
from wvbench.core.stats import Array
from wvbench.core.threads import map_ahead

_SEEKERS_AT_ONCE = 64
_JITTER = 1e-8  # below float32's precision, so it only breaks ties
_UNKNOWN = -1


def ward_clusters(points: Array, count: int) -> Array:
    """A cluster number for each point. Equal points stay together, even if that leaves fewer clusters."""
    # Sorting the points keeps the order of the file, which is mostly by category, from breaking ties.
    as_bytes = np.ascontiguousarray(points).view(f"V{points[0].nbytes}")[:, 0]
    _, first, distinct, sizes = np.unique(
        as_bytes, return_index=True, return_inverse=True, return_counts=True
    )
    centres = points[first].astype(np.float64)
    centres += _JITTER * np.random.default_rng(0).standard_normal(centres.shape) - centres.mean(axis=0)
    with progress("Clustering", len(centres)) as advance, threadpool_limits(1, user_api="blas"):
        parent, cost = _tree(centres, sizes.astype(np.float64), advance)
    costliest = np.argsort(-cost)[:count]
    parent[costliest] = costliest
    while not np.array_equal(grandparent := parent[parent], parent):
        parent = grandparent
    return np.unique(parent, return_inverse=True)[1][distinct]


def _tree(centres: Array, sizes: Array, advance: Callable[[int], None]) -> tuple[Array, Array]:
    """For each point, the point whose cluster took its own in, and at what cost. The root's is infinite."""
    parent, merge_cost = np.arange(len(centres)), np.full(len(centres), np.inf)
    point, partner, cost = np.arange(len(centres)), np.full(len(centres), _UNKNOWN), np.zeros(len(centres))
    searches = len(centres)
    while len(centres) > 1:
        # Where all clusters want the same partner, few merge in a round, so only a few should search.
        unknown = np.flatnonzero(partner == _UNKNOWN)
        seeking = np.union1d(unknown[np.argsort(cost[unknown])[:searches]], np.intersect1d(unknown, partner))
        partner[seeking], cost[seeking] = _cheapest_partners(centres, sizes, seeking)
        clusters = np.arange(len(centres))
        kept = np.flatnonzero((partner > clusters) & (partner[partner] == clusters))
        if not len(kept) and not len(unknown):  # rounding has closed a circle of three or more
            kept = np.array([cost.argmin()])
        gone = partner[kept]
        parent[point[gone]], merge_cost[point[gone]] = point[kept], cost[kept]
        sizes[kept] += sizes[gone]
        centres[kept] += (centres[gone] - centres[kept]) * (sizes[gone] / sizes[kept])[:, None]

        partner[np.isin(partner, np.r_[kept, gone])] = _UNKNOWN
        remaining = np.delete(clusters, gone)
        partner = np.where(partner == _UNKNOWN, _UNKNOWN, np.searchsorted(remaining, partner))
        centres, sizes, point = centres[remaining], sizes[remaining], point[remaining]
        partner, cost = partner[remaining], cost[remaining]
        searches = 8 + 4 * len(gone)
        advance(len(gone))
    return parent, merge_cost


def _cheapest_partners(centres: Array, sizes: Array, seeking: Array) -> tuple[Array, Array]:
    """The cost of a merge is what it adds to the squared distances from the clusters' centres."""
    squares, inverse_sizes = np.vecdot(centres, centres), 1 / sizes
    partner, cost = np.empty(len(seeking), np.intp), np.empty(len(seeking))

    def search(part: slice) -> None:
        seekers = seeking[part]
        costs = (-2 * centres[seekers]) @ centres.T
        costs += squares
        costs += squares[seekers, None]
        costs /= inverse_sizes + inverse_sizes[seekers, None]
        rows = np.arange(len(seekers))
        costs[rows, seekers] = np.inf
        partner[part] = costs.argmin(axis=1)
        cost[part] = costs[rows, partner[part]]

    parts = [slice(first, first + _SEEKERS_AT_ONCE) for first in range(0, len(seeking), _SEEKERS_AT_ONCE)]
    list(map_ahead(search, parts))
    return partner, cost
