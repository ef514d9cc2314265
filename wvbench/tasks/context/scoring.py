"""How well the words around a hidden word point to it."""

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.nearest import nearest
from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.tasks.context.outcomes import CHANCE, ContextOutcomes
from wvbench.tasks.context.sampling import HiddenWords
from wvbench.tasks.needs import NO_WORD
from wvbench.tasks.scores import SuiteResult

DISTRACTORS = 50
SEARCHED_ITEMS = 1000


def score(data: HiddenWords, lookup: Lookup) -> SuiteResult:
    """The mean AUC. An uncovered item counts as a guess, so that a model gains nothing by lacking it."""
    found = lookup.find(data.words)
    known = np.append(found.covered, False)  # the last stands for NO_WORD
    unit = np.pad(found.unit_vectors, [(0, 1), (0, 0)])
    mean = unit[known].sum(axis=0) / max(int(known.sum()), 1)
    centred = unit_rows(unit - mean)
    weights = np.append(data.weights, np.float32(0)) * known

    auc = _auc(data, centred, weights)
    covered = np.isfinite(auc)
    items = ContextOutcomes(values=np.where(covered, auc, CHANCE), is_covered=covered, cluster=data.lines)
    means = {"auc": (items.values, np.ones(len(data), bool))}
    if lookup.keys:
        searched = np.zeros(len(data), bool)
        searched[np.linspace(0, len(data) - 1, SEARCHED_ITEMS, dtype=int)] = True
        hits = np.zeros(len(data), np.float32)
        asked = np.flatnonzero(searched & covered)
        hits[asked] = _hits(data, asked, _queries(data.context[asked], centred, weights), lookup)
        means["hit@10"] = hits, searched
    values, among = map(np.array, zip(*means.values(), strict=True))
    resampled = items.resampled_means(values, among, lookup.protocol)
    metrics = dict(zip(means, values.mean(axis=1, where=among, dtype=float).tolist(), strict=True))
    intervals = dict(zip(means, map(stats.interval, resampled), strict=True))
    if not covered.any():
        metrics, intervals = dict.fromkeys(means), dict.fromkeys(means)
    return SuiteResult.of(
        int(covered.sum()),
        len(data),
        score=metrics["auc"],
        interval=intervals["auc"],
        metric="auc",
        metrics=metrics,
        intervals=intervals,
        stored_coverage=(covered & (found.sources[data.hidden] == Origin.STORED)).mean(),
        items=items,
    )


def _queries(context: Array, vectors: Matrix, weights: Array) -> Matrix:
    return np.asarray((weights[context][:, None] @ vectors[context])[:, 0])


def _auc(data: HiddenWords, vectors: Matrix, weights: Array) -> Array:
    """The share of distractors that are further from each query than its hidden word. NaN if uncovered.

    The words are cut by frequency into bands, and a word's distractors are the rest of its band.
    """
    known, auc = weights > 0, np.full(len(data), np.nan)
    size = min(DISTRACTORS + 1, len(data.words))
    band_starts = np.minimum(data.hidden // size * size, len(data.words) - size)
    asked = np.flatnonzero(known[data.hidden] & known[data.context].any(axis=1))
    for start in np.unique(band_starts[asked]):
        items, band = asked[band_starts[asked] == start], np.arange(start, start + size)
        hidden, context = data.hidden[items, None], data.context[items]
        closeness = _queries(context, vectors, weights) @ vectors[band].T
        lead = np.take_along_axis(closeness, hidden - start, axis=1) - closeness
        is_distractor = known[band] & (band != hidden) & (context[:, :, None] != band).all(axis=1)
        wins = (np.sign(lead) + 1) / 2
        auc[items] = stats.ratio(wins.sum(axis=1, where=is_distractor), is_distractor.sum(axis=1))
    return auc


def _hits(data: HiddenWords, items: Array, queries: Matrix, lookup: Lookup) -> list[bool]:
    """Whether each hidden word is among the ten nearest of the whole vocabulary, the context left out."""
    used = np.setdiff1d(np.r_[data.hidden[items], data.context[items].ravel()], [NO_WORD]).tolist()
    rows = dict(zip(used, lookup.rows_of([data.words[word] for word in used]), strict=True))
    excluded = [
        [row for word in context for row in rows.get(word, ())] for context in data.context[items].tolist()
    ]
    best = nearest(lookup.vectors.matrix, queries, 10, lookup.is_word, excluded)
    return [
        not set(answers).isdisjoint(rows[hidden])
        for hidden, answers in zip(data.hidden[items].tolist(), best.rows.tolist(), strict=True)
    ]
