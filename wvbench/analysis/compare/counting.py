"""Which suites count towards the overall score."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from wvbench.core import stats
from wvbench.render import figures
from wvbench.results import Result
from wvbench.tasks.outcomes import UnreadOutcomes
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import SuiteResult

UNCOVERED = "no model covers any item"
_SUBSET_FROM = 0.95  # of its items; published subsets differ from their sources by a few corrections


def counted_suites(results: Mapping[str, Result]) -> tuple[list[str], dict[str, str]]:
    """The suites that count, and for each of the others why it does not."""
    suites = list(dict.fromkeys(suite for result in results.values() for suite in result.suites))
    left_out = {suite: reason for suite in suites if (reason := _why_unusable(suite, results))}
    usable = {suite: next(iter(results.values()))[suite] for suite in suites if suite not in left_out}
    slight = {suite: reason for suite, scores in usable.items() if (reason := _why_slight(scores))}
    slight |= {
        suite: UNCOVERED for suite in usable if not any(result[suite].covered for result in results.values())
    }
    if len(slight) < len(usable):
        left_out |= slight
    left_out |= _subsets({suite: scores for suite, scores in usable.items() if suite not in left_out})
    return [suite for suite in suites if suite not in left_out], left_out


def _why_unusable(suite: str, results: Mapping[str, Result]) -> str | None:
    if lacking := [
        name for name, result in results.items() if suite not in result or result[suite].items is None
    ]:
        return f"{figures.listed(lacking)} {'was' if len(lacking) == 1 else 'were'} not scored there"
    for scores in (result[suite] for result in results.values()):
        scale = scale_of(scores)
        if isinstance(scores.items, UnreadOutcomes):
            return "the task's plugin is not installed"
        if not scale.direction:
            return f"neither a higher nor a lower {scale.label} is better"
        if not scores.total:
            return "there are no items"
        if scores.items and scores.items.chance == scale.best:
            return "guessing gets a perfect score"
    return None


def _why_slight(scores: SuiteResult) -> str | None:
    """Such a suite counts only where there is no other."""
    if scores.data.sample:
        return "a format sample is no benchmark"
    if scores.items and scores.items.independent_items(np.ones_like(scores.items.covered)) < stats.MIN_ITEMS:
        return f"under {stats.MIN_ITEMS} independent items are too few"
    return None


def _subsets(suites: Mapping[str, SuiteResult]) -> dict[str, str]:
    @cache
    def keys(suite: str) -> set[object]:
        items = suites[suite].items
        return set((items and items.item_keys()) or [suites[suite].data.sha256])

    def is_within(part: str, whole: str) -> bool:
        same_task = suites[part].data.task == suites[whole].data.task
        return same_task and len(keys(part) & keys(whole)) >= _SUBSET_FROM * len(keys(part))

    wholes: list[str] = []
    reasons = {}
    for suite in sorted(suites, key=lambda suite: (-suites[suite].total, suite)):
        if whole := next((whole for whole in wholes if is_within(suite, whole)), None):
            reasons[suite] = f"already counted in {whole}"
        else:
            wholes.append(suite)
    return reasons
