"""What a saved result must hold to, beyond its types, so that damage is found on loading and not in use."""

from collections.abc import Iterator

import numpy as np

from wvbench.tasks import registry
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.scores import Score, SuiteResult

LARGEST = 1e15
"""No count or figure comes near this, and sums and squares of such numbers stay finite."""


def faults(scores: SuiteResult) -> Iterator[str]:
    """What is impossible in a suite's scores. Some damage raises instead."""
    for part in (scores, *scores.groups.values(), *scores.sections.values()):
        if not (0 <= part.covered <= part.total < LARGEST and 0 <= part.coverage <= 1):
            yield "its coverage is impossible"
    if not 0 <= scores.stored_coverage <= 1:
        yield "its stored coverage is impossible"
    if any(abs(figure) > LARGEST for figure in _figures(scores) if figure is not None):
        yield "a figure is out of all range"
    if scores.score is not None and scores.metric not in scores.metrics:
        yield "its score is none of its metrics"
    if any(section.group not in (None, *scores.groups) for section in scores.sections.values()):
        yield "a section is in a group that it lacks"
    if scores.scale and scores.scale.low >= scores.scale.high:
        yield "its metric has no range"
    if scores.items:
        yield from _item_faults(scores.items)
        if scores.covered and len(scores.items.covered) and not scores.items.covered.any():
            yield "it has a coverage, but no item is covered"
        if task := registry.find(scores.data.task):
            task.Options.model_validate(scores.options)


def _figures(scores: SuiteResult) -> Iterator[float | None]:
    parts: list[Score] = [scores, *scores.groups.values(), *scores.sections.values()]
    yield from (part.score for part in parts)
    yield from scores.metrics.values()
    for interval in (*(part.interval for part in parts), *scores.intervals.values()):
        yield from interval or ()
    yield from (scores.removed, scores.data.items, scores.items.chance if scores.items else None)
    if scores.scale:
        yield from (scores.scale.low, scores.scale.high, scores.scale.margin)


def _item_faults(items: Outcomes) -> Iterator[str]:
    covered, clusters = items.covered, items.clusters()
    if covered.ndim != 1 or items.sources.ndim != 1:
        yield "a column of its items has the wrong shape"
    if clusters.shape != covered.shape or not np.all((clusters >= 0) & (clusters < len(covered))):
        yield "its items' clusters do not fit them"
    # These raise if a column is missing, short, or points outside another.
    items.sections_without(covered)
    if covered.any():
        items.score(np.flatnonzero(covered))
