"""Accuracies with their intervals, for a whole suite and for each group and section."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Origin
from wvbench.core.protocol import Protocol
from wvbench.tasks.analogy.answering import Answers
from wvbench.tasks.analogy.outcomes import MAIN_METHOD, METHODS
from wvbench.tasks.analogy.reading import Analogies
from wvbench.tasks.scores import Score, Section, SuiteResult


def summarise(answers: Answers, data: Analogies, protocol: Protocol) -> SuiteResult:
    items = answers.items
    covered, everything = items.covered, np.ones_like(items.covered)
    scored = covered | (protocol.uncovered != "drop")
    agreed = covered & np.equal(*(answers.predicted[method] for method in METHODS))
    fractions = {method: (items.correct[method], scored) for method in METHODS}
    fractions |= {f"{method}_all": (items.correct[method] & covered, everything) for method in METHODS}
    fractions["agreement"] = agreed, covered
    values = np.array([part for fraction in fractions.values() for part in fraction] + [covered, everything])
    # sections x values x (the data itself, then each resample)
    counts = np.array([values[:, items.section == index].sum(axis=1) for index in range(len(items.sections))])
    sums = np.dstack([counts, np.array(list(items.resampled_sums(values, protocol)))])

    metrics: dict[str, float | None] = {}
    intervals: dict[str, stats.Interval | None] = {}

    def measure(suffix: str, sections: list[bool], names: Sequence[str]) -> dict[str, Any]:
        """Record the metrics of some sections, and return the fields of their main score."""
        total = sums[sections].sum(axis=0)
        for index, name in enumerate(names):
            estimates = stats.ratio(total[2 * index], total[2 * index + 1])
            metrics[name + suffix], intervals[name + suffix] = (
                stats.number(estimates[0]),
                stats.interval(estimates[1:]),
            )
        main = MAIN_METHOD + suffix
        return {
            "covered": int(total[-2, 0]),
            "total": int(total[-1, 0]),
            "score": metrics[main],
            "interval": intervals[main],
        }

    overall = measure("", [True] * len(sums), list(fractions))
    groups = {
        group: Score.of(
            **measure(f".{group}", [of_section == group for of_section in data.sections.values()], METHODS)
        )
        for group in dict.fromkeys(filter(None, data.sections.values()))
    }
    sections = {
        name: Section.of(
            **measure(f".{name}", [other == name for other in data.sections], METHODS), group=group
        )
        for name, group in data.sections.items()
        if len(data.sections) > 1 and name not in groups
    }
    stored_pair = items.sources[items.pairs[1:]] == Origin.STORED
    stored = covered & stored_pair.all(axis=0)[items.questions[0]] & stored_pair[0, items.questions[1]]
    return SuiteResult.of(
        **overall,
        metric=MAIN_METHOD,
        metrics=metrics,
        intervals=intervals,
        groups=groups,
        sections=sections,
        stored_coverage=stored.sum() / max(len(stored), 1),
        removed=len(data.questions) - len(covered),
        items=items,
    )
