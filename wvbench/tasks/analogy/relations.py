"""3CosAvg and LRCos, which answer each pair of a relation from all its other pairs."""

from collections.abc import Collection
from functools import partial
from itertools import chain

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Lookup
from wvbench.core.nearest import nearest
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads
from wvbench.core.vectors import Matrix
from wvbench.tasks.analogy.answering import AnalogyOptions, excluded_rows
from wvbench.tasks.analogy.reading import Analogies
from wvbench.tasks.scores import SuiteResult

RELATION_METHODS = ("3cosavg", "lrcos")
MAX_LRCOS_PAIRS = 2000  # in a section
# vecto repeats each source word four times as a negative and balances the classes, which weighs all alike.
_EXAMPLE_WEIGHT = 2.5
_TOLERANCE = 1e-5
_MOST_STEPS = 1000


def add_relation_scores(
    scores: SuiteResult, data: Analogies, lookup: Lookup, pool: Lookup, options: AnalogyOptions
) -> None:
    """Add the metrics of the methods that were asked for: overall, and for each group and section."""
    section = np.array([pair.section for pair in data.pairs])
    words = [pair.word for pair in data.pairs]
    found = lookup.find(words + [pair.answers[0] for pair in data.pairs])
    sources, answers = np.split(found.unit_vectors, 2)
    known = found.covered.reshape(2, -1).all(axis=0)
    right_rows = _right_rows(data, pool, options)
    has_examples = np.bincount(section, known)[section] > 1
    covered = known & has_examples & np.array(list(map(bool, right_rows)))
    relations = [
        np.flatnonzero(known & has_examples & (section == number)) for number in np.unique(section[covered])
    ]
    excluded = excluded_rows(words, pool, options.analogy_inputs)

    for method in options.analogy_methods:
        if method == "lrcos" and max(map(len, relations), default=0) > MAX_LRCOS_PAIRS:
            scores.notes.append(
                f"LRCos is left out, since it takes at most {MAX_LRCOS_PAIRS:,} pairs a section"
            )
            continue
        queries, classifiers = sources.copy(), np.zeros((len(words), sources.shape[1] + 1), np.float32)
        if method == "lrcos":
            fitted = map_in_threads(
                lambda pairs: held_out_classifiers(sources[pairs], answers[pairs]), relations
            )
            for pairs, weights in zip(relations, fitted, strict=True):
                classifiers[pairs] = weights
        else:
            for pairs in relations:
                offsets = answers[pairs] - sources[pairs]
                queries[pairs] += (offsets.sum(axis=0) - offsets) / (len(pairs) - 1)
        correct = np.zeros(len(words), bool)
        if len(asked := np.flatnonzero(covered)):
            barred = [excluded[pair] for pair in asked]
            rows = _best_rows(pool, queries[asked], barred, classifiers[asked] if method == "lrcos" else None)
            correct[asked] = [row in right_rows[pair] for pair, row in zip(asked, rows.tolist(), strict=True)]
        _record(
            scores, method, correct, covered | (lookup.protocol.uncovered != "drop"), section, data, lookup
        )
    scores.metrics["pair_coverage"] = float(covered.mean())


def held_out_classifiers(sources: Matrix, answers: Matrix) -> Array:
    """For each pair, a logistic regression that tells the other pairs' answers from their source words.

    A row holds the weights and then the intercept, all under an L2 penalty with C = 1. The regressions are
    fitted side by side, by Newton steps on one upper bound of their curvature, which cannot overshoot.
    """
    examples = np.c_[np.concatenate([answers, sources]), np.ones(2 * len(sources))]
    is_answer = np.repeat([1.0, 0.0], len(sources))
    weights = _EXAMPLE_WEIGHT * (1 - np.tile(np.eye(len(sources)), 2))
    # The solutions lie in the span of the examples, which is mostly far smaller than the space.
    left, lengths, basis = np.linalg.svd(examples, full_matrices=False)
    examples, curvature = left * lengths, 1 + _EXAMPLE_WEIGHT / 4 * lengths**2
    fitted = np.zeros((len(sources), len(basis)))
    for _ in range(_MOST_STEPS):
        errors = weights * (_sigmoid(fitted @ examples.T) - is_answer)
        step = (errors @ examples + fitted) / curvature
        fitted -= step
        if np.abs(step).max() < _TOLERANCE:
            break
    return np.asarray(fitted @ basis)


def _sigmoid(values: Array) -> Array:
    return np.asarray((1 + np.tanh(values / 2)) / 2)


def _right_rows(data: Analogies, pool: Lookup, options: AnalogyOptions) -> list[Collection[int]]:
    answers = [answer for pair in data.pairs for answer in pair.answers]
    rows = dict(zip(answers, pool.answer_rows(answers, options.analogy_answer == "any-case"), strict=True))
    return [set(chain.from_iterable(rows[answer] for answer in pair.answers)) for pair in data.pairs]


def _best_rows(pool: Lookup, queries: Matrix, excluded: list[list[int]], classifiers: Matrix | None) -> Array:
    """For each query, the row with the highest cosine, times its classifier's probability if it has one."""
    discount = None if classifiers is None else partial(_probabilities, classifiers)
    return nearest(pool.vectors.matrix, queries, 1, pool.is_word, excluded, discount=discount).rows[:, 0]


def _probabilities(classifiers: Matrix, queries: Array, unit_rows: Matrix) -> Array:
    """For each of these queries, how likely its classifier finds each row to be an answer."""
    weights = classifiers[queries]
    return _sigmoid(weights[:, :-1] @ unit_rows.T + weights[:, -1:])


def _record(
    scores: SuiteResult,
    method: str,
    correct: Array,
    scored: Array,
    section: Array,
    data: Analogies,
    lookup: Lookup,
) -> None:
    """Pairs are resampled within their section, as they are for the other methods."""
    sums = np.zeros((len(data.sections), 2, 1 + lookup.protocol.resamples))
    for number in np.unique(section).tolist():
        values = np.array([correct, scored], np.float32)[:, section == number]
        counts = stats.resample_counts(values.shape[1], lookup.protocol, number)
        sums[number] = np.hstack([values.sum(axis=1, keepdims=True), *(values @ drawn.T for drawn in counts)])
    parts = {method: [True] * len(sums)}
    parts |= {
        f"{method}.{name}": [group == name for group in data.sections.values()] for name in scores.groups
    }
    parts |= {f"{method}.{name}": [other == name for other in data.sections] for name in scores.sections}
    for metric, sections in parts.items():
        accuracy = stats.ratio(*sums[sections].sum(axis=0))
        scores.metrics[metric], scores.intervals[metric] = (
            stats.number(accuracy[0]),
            stats.interval(accuracy[1:]),
        )
