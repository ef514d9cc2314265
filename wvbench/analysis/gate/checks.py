"""Rules applied to results. Whatever cannot be checked fails."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from wvbench.analysis.gate.rules import EVERY_SUITE, Rules
from wvbench.analysis.paired import differences
from wvbench.catalog import built_in
from wvbench.core import stats
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.lookup import Origin
from wvbench.render import figures
from wvbench.results import Result
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.registry import scale_of, task_of
from wvbench.tasks.scores import COVERAGE_GAP, RELIABLE_COVERAGE, Metric, Score, SuiteResult

_WORDS_SHOWN = 12
_COVERAGES = ("coverage", "stored_coverage")


@dataclass(frozen=True)
class Check:
    suite: str
    rule: str
    value: float | None
    limit: float
    """The least that the value may be."""
    passed: bool
    detail: str = ""
    is_change: bool = False
    lost_words: list[str] = field(default_factory=list)

    @property
    def cells(self) -> list[str]:
        """The verdict, suite, rule, value, limit and detail, as every output shows them."""
        write = figures.change if self.is_change else figures.score
        verdict = "PASS" if self.passed else "FAIL"
        return [verdict, self.suite, self.rule, write(self.value), f">= {write(self.limit)}", self.detail]

    def __str__(self) -> str:
        verdict, suite, rule, value, limit, detail = self.cells
        return f"{verdict}  {suite} {rule}: {value}, limit {limit}" + (f" ({detail})" if detail else "")


def checks_of(suite: str, rules: Rules, result: Result, baseline: Result | None) -> Iterator[Check]:
    scores = result.suites.get(suite)
    floors = [
        (key.partition(":")[2], floor) for key, floor in rules.min.items() if key.partition(":")[0] == suite
    ]
    if (coverage := rules.min_coverage.get(suite, rules.min_coverage.get(EVERY_SUITE))) is not None:
        floors.append(("coverage", coverage))
    if not floors and baseline is None:
        floors.append(("coverage", RELIABLE_COVERAGE))
    for metric, floor in floors:
        yield _floor(suite, scores, metric, floor)
    if baseline is not None:
        yield from _regressions(suite, rules, result, baseline)


def _why_untrusted(part: Score | None) -> str:
    if part is None:
        return "missing"
    if part.status == "unavailable" and isinstance(part, SuiteResult):
        return f"unavailable: {'; '.join(part.notes)}"
    if part.status == "unreliable":
        return f"unreliable: only {figures.share(part.coverage)} is covered"
    return "without a score" if part.score is None else ""


def _floor(suite: str, scores: SuiteResult | None, metric: str, floor: float) -> Check:
    if scores is None or scores.status == "unavailable":
        return Check(suite, metric or "score", None, floor, False, _why_untrusted(scores))
    parts = {**scores.sections, **scores.groups}
    values = scores.metrics | {name: getattr(scores, name) for name in _COVERAGES}
    values |= {f"coverage.{name}": part.coverage for name, part in parts.items()}
    metric = metric or scores.metric or ""
    if metric not in values:
        raise unknown(f"{suite} metric", metric, values)
    scale = scale_of(scores) if metric == scores.metric else task_of(scores).metric(metric)
    if floor < scale.low:
        raise WvbenchError(
            f"{suite}:{metric} is never below {scale.low:g}, so a floor of {floor:g} could not fail"
        )
    if floor > scale.high:
        hint = f"; did you mean {floor / 100:g}?" if floor <= 100 * scale.high else ""
        raise WvbenchError(
            f"{suite}:{metric}: {floor:g} is not on the scale of {scale.low:g} to {scale.high:g}{hint}"
        )
    value = values[metric]
    problem = (
        _why_untrusted(scores) or _why_untrusted(scores.part(metric)) or ("no score" if value is None else "")
    )
    return Check(suite, metric, value, floor, not problem and not stats.exceeds(floor, value or 0), problem)


def _regressions(suite: str, rules: Rules, result: Result, baseline: Result) -> Iterator[Check]:
    new, old = result.suites.get(suite), baseline.suites.get(suite)
    scale = scale_of(old) if old else Metric(label="score")
    margin = rules.margin.get(suite, rules.margin.get(EVERY_SUITE, scale.margin))
    coverage_margin = rules.coverage_margin.get(suite, rules.coverage_margin.get(EVERY_SUITE, COVERAGE_GAP))

    def change(value: float | None, passed: bool, detail: str) -> Check:
        return Check(suite, "change from baseline", value, -margin, passed, detail, is_change=True)

    if problem := _why_untrusted(old):
        others = " ".join(f"--suite {name}" for name, scores in baseline.suites.items() if scores.trusted)
        fix = f"to leave it out, name the others: {others}" if others else "choose other suites with --suite"
        yield change(None, False, f"in the baseline it is {problem}; {fix}")
        return
    if problem := _why_untrusted(new):
        every = " ".join(f"--suite {name if name in built_in() else 'ITS_FILE'}" for name in baseline.suites)
        yield change(None, False, problem + (f"; score it, with {every}" if new is None else ""))
    if new is None or old is None or new.items is None or old.items is None:
        return
    if not problem and scale.direction:
        (gap,) = differences([(new.items, old.items)], result.protocol, scale.direction)
        if gap.lead is None or gap.interval is None:
            yield change(gap.lead, False, "too few shared items to compare")
        else:
            p = min(1.0, gap.p * len(baseline.suites))  # Bonferroni's correction
            large, significant = stats.exceeds(-gap.lead, margin), p < rules.significance
            chance = f", not below {rules.significance:g}" if large and not significant else ""
            detail = f"{figures.p_value(p)} on {gap.shared:,} shared items{chance}"
            yield change(gap.lead, not (large and significant), detail)

    composes = any(scores.stored_coverage != scores.coverage for scores in (new, old))
    for name in _COVERAGES[: 1 + composes]:
        shift = getattr(new, name) - getattr(old, name)
        lost = _lost_words(new.items, old.items, stored=name == "stored_coverage")
        more = f" and {len(lost) - _WORDS_SHOWN:,} more" if len(lost) > _WORDS_SHOWN else ""
        detail = f"lost {', '.join(lost[:_WORDS_SHOWN])}{more}" if lost else ""
        passed = not stats.exceeds(-shift, coverage_margin)
        yield Check(
            suite, f"{name.replace('_', ' ')} change", shift, -coverage_margin, passed, detail, True, lost
        )


def _lost_words(new: Outcomes, old: Outcomes, stored: bool) -> list[str]:
    has, had = (
        items.sources == Origin.STORED if stored else items.sources != Origin.MISSING for items in (new, old)
    )
    return [old.words[word] for word in np.flatnonzero(had & ~has)]
