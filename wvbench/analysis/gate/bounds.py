"""Floors and caps. One that cannot be checked fails."""

from typing import NamedTuple

from wvbench.analysis.gate.checks import Check, Unit, percent, why_untrusted
from wvbench.analysis.gate.rules import Rules, for_suite
from wvbench.core import stats
from wvbench.core.errors import WvbenchError, unknown
from wvbench.tasks.registry import scale_of, task_of
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Task

COVERAGES = ("coverage", "stored_coverage")


class Bound(NamedTuple):
    suite: str
    metric: str
    """Empty for the main score."""
    limit: float
    is_cap: bool = False

    @property
    def kind(self) -> str:
        return "cap" if self.is_cap else "floor"

    @property
    def is_coverage(self) -> bool:
        return self.metric.partition(".")[0] in COVERAGES

    def refuse_outside_task(self, task: Task) -> None:
        """Before scoring, the main score is only known to be one of the task's metrics."""
        if self.is_coverage or self.metric.partition(".")[0] in task.metrics:
            self.refuse_outside(task.metric(self.metric))
        elif not self.metric and (scales := task.metrics.values()):
            low, high = min(scale.low for scale in scales), max(scale.high for scale in scales)
            self.refuse_outside(Metric(label="score", low=low, high=high))

    def refuse_outside(self, scale: Metric) -> None:
        name, limit = ":".join(filter(None, [self.suite, self.metric])), self.limit
        if limit < scale.low and not self.is_cap:
            raise WvbenchError(f"{name} is never below {scale.low:g}, so a floor of {limit:g} could not fail")
        if not scale.low <= limit <= scale.high:
            hint = f"; did you mean {limit / 100:g}?" if scale.high < limit <= 100 * scale.high else ""
            raise WvbenchError(
                f"{name}: {limit:g} is not on the scale of {scale.low:g} to {scale.high:g}{hint}"
            )

    def check(self, scores: SuiteResult | None) -> Check:
        if scores is None or scores.status == "unavailable":
            reason = f"it is {why_untrusted(scores)}"
            return Check(self.suite, self.metric or "score", None, self.limit, False, reason, "unchecked")
        parts = {**scores.sections, **scores.groups}
        values = scores.metrics | {name: getattr(scores, name) for name in COVERAGES}
        values |= {f"coverage.{name}": part.coverage for name, part in parts.items()}
        metric = self.metric or scores.metric or ""
        if metric not in values:
            raise unknown(f"{self.suite} metric", metric, values)
        self.refuse_outside(scale_of(scores) if metric == scores.metric else task_of(scores).metric(metric))

        value, rule = values[metric], f"{metric} cap" if self.is_cap else metric
        unit: Unit = "share" if self.is_coverage else "score"
        limit = f"the {self.kind} of {percent(self.limit) if self.is_coverage else f'{self.limit:g}'}"
        problem = why_untrusted(scores) or why_untrusted(scores.part(metric))
        if problem or value is None:
            reason = f"cannot be held to {limit}, as it is {problem or 'without a score'}"
            return Check(
                self.suite, rule, value, self.limit, False, reason, "coverage", after=value, unit=unit
            )
        beyond = stats.exceeds(value, self.limit) if self.is_cap else stats.exceeds(self.limit, value)
        reason = f"{'' if beyond else 'not '}{'above' if self.is_cap else 'below'} {limit}"
        return Check(
            self.suite,
            rule,
            value,
            self.limit,
            not beyond,
            reason,
            "coverage" if self.is_coverage else "bound",
            after=value,
            unit=unit,
        )


def bounds_of(suite: str, rules: Rules) -> list[Bound]:
    bounds = [
        Bound(suite, key.partition(":")[2], limit, is_cap)
        for is_cap, limits in [(False, rules.min), (True, rules.max)]
        for key, limit in limits.items()
        if key.partition(":")[0] == suite
    ]
    if (coverage := for_suite(rules.min_coverage, suite)) is not None:
        bounds.append(Bound(suite, "coverage", coverage))
    return bounds
