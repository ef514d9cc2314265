"""Word similarity: how well cosines follow people's scores."""

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Lookup, Origin, fold
from wvbench.tasks.scores import SuiteResult
from wvbench.tasks.similarity.outcomes import PairOutcomes
from wvbench.tasks.similarity.reading import Pairs

_CORRELATIONS = {"spearman": stats.spearman, "pearson": stats.pearson}


def score(data: Pairs, lookup: Lookup, keep_identical: bool) -> SuiteResult:
    protocol = lookup.protocol
    items = _outcomes(data, lookup, keep_identical)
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
        replicates = [
            [correlate(human, cosine, counts) for correlate in _CORRELATIONS.values()]
            for counts in stats.resample_counts(len(human), protocol)
        ]
        intervals = dict(zip(metrics, map(stats.interval, np.concatenate(replicates, axis=1)), strict=True))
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
        removed=len(data.scores) - len(stored),
        notes=notes,
        items=items,
    )


def _outcomes(data: Pairs, lookup: Lookup, keep_identical: bool) -> PairOutcomes:
    kept = [
        (first, second, human)
        for first, second, human in zip(data.first, data.second, data.scores, strict=True)
        if keep_identical or fold(first) != fold(second)
    ]
    numbers: dict[str, int] = {}
    pairs = [[numbers.setdefault(word, len(numbers)) for word in item[:2]] for item in kept]
    first, second = np.array(pairs, np.intp).reshape(-1, 2).T
    found = lookup.find(list(numbers))
    vectors = found.vectors.astype(np.float64)  # so that equal cosines are equal once rounded to float32
    lengths = np.linalg.norm(vectors, axis=1)
    cosine = stats.ratio(
        np.einsum("ij,ij->i", vectors[first], vectors[second]), lengths[first] * lengths[second]
    )
    return PairOutcomes(
        words=list(numbers),
        sources=found.sources,
        pairs=np.array([first, second], np.int32),
        human=np.array([item[2] for item in kept]),
        cosine=np.nan_to_num(cosine).astype(np.float32),
    )
