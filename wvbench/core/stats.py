"""Correlations, bootstrap resampling and tests. A statistic that is undefined is NaN."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wvbench.core.protocol import Protocol

Array = NDArray[Any]
Interval = tuple[float, float]

Z_95 = 1.959964
SIGNIFICANCE = 0.05
MIN_PAIRS = 3
MIN_ITEMS = 10  # with fewer independent items, a bootstrap says nothing of how a score would vary
_MOST_CLUSTERS = 20_000
_FEW_ITEMS = 150
_CHUNK = 2**18  # numbers in one slice of a resampling table, so that it stays in cache


def number(value: Any) -> float | None:
    """A statistic as strict JSON can hold it."""
    return float(value) if math.isfinite(value) else None


def exceeds(value: float, limit: float) -> bool:
    """Greater by more than rounding: 1 - 0.98 does not exceed 0.02."""
    return value > limit + 1e-12


def ratio(top: Any, bottom: Any) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.where(bottom > 0, np.true_divide(top, bottom), np.nan))


def interval(replicates: Array) -> Interval | None:
    """The 95% percentile interval, if the statistic was defined in most resamples."""
    defined = replicates[np.isfinite(replicates)]
    if len(defined) <= len(replicates) / 2:
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return round(float(low), 6), round(float(high), 6)


def resample_counts(size: int, protocol: Protocol, stream: int = 0) -> Iterator[Array]:
    """How often each of `size` items is drawn in each resample: slices of a resamples x size table."""
    random = np.random.default_rng([protocol.seed, stream])
    step = max(1, _CHUNK // size)
    for start in range(0, protocol.resamples, step):
        rows = min(step, protocol.resamples - start)
        draws = random.integers(size, size=(rows, size)) + np.arange(rows)[:, None] * size
        yield np.bincount(draws.ravel(), minlength=rows * size).reshape(rows, size).astype(np.float32)


def resampled_sums(values: Array, protocol: Protocol) -> Array:
    """Sums over the last axis, in which the items are resampled; that axis becomes the resamples."""
    return np.concatenate([values @ counts.T for counts in resample_counts(values.shape[-1], protocol)], -1)


def cluster_counts(clusters: Array, protocol: Protocol) -> Iterator[Array]:
    """As `resample_counts`, where the items that share a number in `clusters` are drawn together."""
    distinct, cluster = np.unique(clusters, return_inverse=True)
    return (counts.take(cluster, -1) for counts in resample_counts(len(distinct), protocol))


def cluster_sums(values: Array, clusters: Array, protocol: Protocol) -> Array:
    """As `resampled_sums`, for rows of values whose items are drawn together as `clusters` says."""
    if (count := clusters.max() + 1) > _MOST_CLUSTERS:
        # A sum varies just as much when its items are drawn in random groups, which takes far fewer draws.
        clusters = np.random.default_rng(protocol.seed).permutation(count)[clusters] % _MOST_CLUSTERS
    return resampled_sums(np.array([np.bincount(clusters, row) for row in values], np.float32), protocol)


def pearson(x: Array, y: Array, counts: Array | None = None) -> Array:
    """The correlation of x and y, or one for each row of `counts`, the times that each item is drawn."""
    if x.shape[-1] < MIN_PAIRS:
        return np.full(() if counts is None else len(counts), np.nan)
    counts = np.ones(x.shape[-1]) if counts is None else counts
    total = counts.sum(axis=-1, keepdims=True).clip(min=1)
    x, y = (values - values[..., :1] for values in (x, y))  # so that a constant is exactly zero
    x, y = (values - np.vecdot(counts, values)[..., None] / total for values in (x, y))
    return _correlation(x, y, counts)


def _correlation(x: Array, y: Array, counts: Array) -> Array:
    """Of values that are centred already."""
    weighted = counts * x
    spread = np.sqrt(np.vecdot(weighted, x)) * np.sqrt(np.vecdot(counts * y, y))
    return np.asarray(ratio(np.vecdot(weighted, y), spread).clip(-1, 1))


def spearman(x: Array, y: Array, counts: Array | None = None) -> Array:
    """As `pearson`, on ranks. Each resample is ranked anew."""
    if len(x) < MIN_PAIRS:
        return pearson(x, y, counts)
    weights = np.ones(len(x)) if counts is None else counts
    middle = weights.sum(axis=-1, keepdims=True) / 2
    return _correlation(Ranking(x).below(weights) - middle, Ranking(y).below(weights) - middle, weights)


def pearson_influence(x: Array, y: Array) -> Array:
    """How far Pearson's correlation moves for each extra draw of each item, to first order."""
    u, v = (ratio(values - values.mean(), values.std()) for values in (x, y))
    return np.asarray((u * v - np.mean(u * v) / 2 * (u * u + v * v)) / len(x))


def spearman_influence(x: Array, y: Array, kept: Array | None = None) -> Array:
    """As `pearson_influence`, counting also how the draw moves the other items' ranks.

    With `kept`, rows of ones and zeros, it is a row for each of those choices of items.
    """
    kept = np.ones(len(x)) if kept is None else kept
    count, rankings = kept.sum(axis=-1, keepdims=True), (Ranking(x), Ranking(y))
    u, v = ((ranking.below(kept) - count / 2) * kept for ranking in rankings)
    spreads = np.sqrt(np.array([np.vecdot(u, u), np.vecdot(v, v)])[..., None] / count)
    u_scale, v_scale = 1 / np.where(spreads > 0, spreads, np.inf)
    u, v = u * u_scale, v * v_scale
    rho = np.vecdot(u, v)[..., None] / count
    u_pull, v_pull = v - rho * u, u - rho * v
    influence = (u * u_pull + v * v_pull) / 2
    influence -= rankings[0].below(u_pull) * u_scale + rankings[1].below(v_pull) * v_scale
    influence -= np.vecdot(influence, kept)[..., None] / count
    return np.asarray(influence * kept * np.where(spreads.all(axis=0), 1 / count, np.nan))


def ranks(values: Array) -> Array:
    """From 0.5 for the lowest value. Equal values share their mean rank."""
    return Ranking(values).below(np.ones(len(values)))


class Ranking:
    """The order of some values, sorted once and then reused under any weights."""

    def __init__(self, values: Array) -> None:
        self.order = np.argsort(values)
        ordered = values[self.order]
        is_bound = np.ones(len(values) + 1, bool)
        is_bound[1:-1] = ordered[1:] != ordered[:-1]
        self.bounds = np.flatnonzero(is_bound)
        self.tie_group = np.empty(len(values), np.intp)
        self.tie_group[self.order] = np.cumsum(is_bound[:-1]) - 1

    def below(self, weights: Array) -> Array:
        """The weight of the items below each item, plus half that of its ties: with ones, its rank."""
        if len(self.order) <= min(_FEW_ITEMS, weights.size // _FEW_ITEMS):  # then one product is quicker
            halves = (np.sign(self.tie_group - self.tie_group[:, None]) + 1) / 2
            return np.asarray(weights @ halves.astype(weights.dtype))
        ordered = weights.take(self.order, -1)
        # One sum through all the rows is quicker than one for each, and lets other threads run.
        through = np.cumsum(ordered.astype(float, copy=False)).reshape(ordered.shape)
        running = (through - (through[..., :1] - ordered[..., :1])).astype(weights.dtype, copy=False)
        if len(self.bounds) > len(self.order):  # there are no ties
            return np.asarray((running - ordered / 2).take(self.tie_group, -1))
        ends = running.take(self.bounds[1:] - 1, -1)
        ends[..., 1:] += ends[..., :-1].copy()
        return np.asarray((ends / 2).take(self.tie_group, -1))


def standard_error(replicates: Array) -> Array:
    """Over the last axis, if the statistic was defined in most resamples."""
    defined = np.isfinite(replicates)
    count = defined.sum(axis=-1)
    mean = ratio(replicates.sum(axis=-1, where=defined), count)
    squares = np.square(replicates - mean[..., None]).sum(axis=-1, where=defined)
    return np.where(count > replicates.shape[-1] / 2, np.sqrt(ratio(squares, count - 1)), np.nan)


def p_value(difference: float, error: float, items: int) -> float:
    """Two-sided, from the difference over its standard error.

    It is never below that of a sign test in which all the independent `items` go one way.
    """
    if difference == 0:
        return 1.0
    normal = math.erfc(abs(difference) / error / math.sqrt(2)) if error else 0.0
    return max(normal, 2.0 ** (1 - items))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down adjustment for testing all of these at once. None stands for no test."""
    raw = np.array(p_values, float)
    order = np.argsort(raw, kind="stable")[: np.isfinite(raw).sum()]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1))
    return list(map(number, adjusted.clip(max=1).tolist()))
