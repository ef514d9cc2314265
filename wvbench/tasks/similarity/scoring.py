"""Word similarity: how well cosines follow people's scores."""

from itertools import chain

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.protocol import Protocol
from wvbench.core.spelling import lower
from wvbench.core.stats import Array
from wvbench.tasks.needs import numbered
from wvbench.tasks.scores import SuiteResult
from wvbench.tasks.similarity.outcomes import PairOutcomes
from wvbench.tasks.similarity.reading import Pairs

_CORRELATIONS = {"spearman": stats.spearman, "pearson": stats.pearson}
_LINEAR_INTERVALS_FROM = 10_000  # pairs from which ranking each resample anew is slow, and changes nothing
_PAIRS_AT_ONCE = 1024


def score(data: Pairs, lookup: Lookup, keep_identical: bool) -> SuiteResult:
    items = _outcomes(data, lookup, keep_identical)
    scores = summarise(items, lookup.protocol)
    scores.removed = len(data.scores) - scores.total
    return scores


def summarise(items: PairOutcomes, protocol: Protocol) -> SuiteResult:
    scored = items.covered | (protocol.uncovered != "drop")
    human, cosine = items.human[scored], items.cosine[scored]
    metrics = {
        name: stats.number(correlate(human, cosine.astype(float)))
        for name, correlate in _CORRELATIONS.items()
    }
    intervals: dict[str, stats.Interval | None] = dict.fromkeys(metrics)
    notes = []
    if metrics["spearman"] is not None:
        human = ((human - human.mean()) / human.std()).astype(np.float32)  # any scale then fits float32
        clusters = items.clusters()[scored]
        if len(human) < _LINEAR_INTERVALS_FROM:
            replicates = np.hstack([
                [correlate(human, cosine, counts) for correlate in _CORRELATIONS.values()]
                for counts in stats.cluster_counts(clusters, protocol)
            ])  # fmt: skip
        else:
            influences = [stats.spearman_influence(human, cosine), stats.pearson_influence(human, cosine)]
            shifts = stats.cluster_sums(np.array(influences), clusters, protocol)
            replicates = (np.array([*metrics.values()], float)[:, None] + shifts).clip(-1, 1)
        intervals = dict(zip(metrics, map(stats.interval, replicates), strict=True))
    elif len(human) >= stats.MIN_PAIRS:
        notes = ["there is no correlation, since all cosines or all human scores are equal"]
    elif items.covered.any():
        notes = [f"a score needs at least {stats.MIN_PAIRS} covered pairs"]

    stored = (items.sources[items.pairs] == Origin.STORED).all(axis=0)
    return SuiteResult.of(
        int(items.covered.sum()),
        len(stored),
        score=metrics["spearman"],
        interval=intervals["spearman"],
        metric="spearman",
        metrics=metrics,
        intervals=intervals,
        stored_coverage=stored.sum() / max(len(stored), 1),
        notes=notes,
        items=items,
    )


def cosines(vectors: Array, first: Array, second: Array) -> Array:
    """Between the rows `first` and `second` of `vectors`. With a zero row it is zero."""
    vectors = vectors.astype(np.float64)  # so that equal cosines are equal once rounded to float32
    lengths, products = np.linalg.norm(vectors, axis=1), np.empty(len(first))
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        products[part] = np.einsum("ij,ij->i", vectors[first[part]], vectors[second[part]])
    return np.nan_to_num(stats.ratio(products, lengths[first] * lengths[second])).astype(np.float32)


def _outcomes(data: Pairs, lookup: Lookup, keep_identical: bool) -> PairOutcomes:
    words, pairs = numbered(chain.from_iterable(zip(data.first, data.second, strict=True)))
    pairs = pairs.reshape(-1, 2)
    lowered = numbered(map(lower, words))[1][pairs]
    kept = keep_identical | (lowered[:, 0] != lowered[:, 1])
    used, pairs = numbered(pairs[kept].ravel().tolist())
    words = [words[number] for number in used]
    first, second = pairs.reshape(-1, 2).T
    found = lookup.find(words)
    return PairOutcomes(
        words=words,
        sources=found.sources,
        pairs=np.array([first, second], np.int32),
        human=np.array(data.scores)[kept],
        cosine=cosines(found.vectors, first, second),
    )
