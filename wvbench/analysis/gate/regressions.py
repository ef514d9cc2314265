"""One suite against the baseline: its score on the shared items, and its coverage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wvbench.analysis.gate.bounds import COVERAGES
from wvbench.analysis.gate.checks import Check, CheckOrNotice, Subject, percent, why_untrusted
from wvbench.analysis.gate.rules import SIGNIFICANCE, Rules, for_suite
from wvbench.analysis.paired import Difference, differences
from wvbench.catalog import built_in
from wvbench.core import stats
from wvbench.core.lookup import Origin
from wvbench.render import figures
from wvbench.results import Result
from wvbench.tasks.context.suite import HELDOUT
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import COVERAGE_GAP, Metric, SuiteResult

_WORDS_SHOWN = 12
_SEED_REACH = 1.1  # on n items, two seeds seldom differ by more than this / sqrt(n)
_LARGE_MARGINS = 5
_SMALL_SUITE_DROP = 0.1


@dataclass(frozen=True)
class Regression:
    suite: str
    rules: Rules
    result: Result
    baseline: Result
    is_named: bool
    """False for a default suite that the user never asked for."""
    churn: float
    """The share of the vocabulary that a retrain replaced."""

    @cached_property
    def scale(self) -> Metric:
        return scale_of(self.baseline[self.suite]) if self.suite in self.baseline else Metric(label="score")

    @property
    def margin(self) -> float:
        given = for_suite(self.rules.margin, self.suite)
        return self.scale.margin if given is None else given

    def findings(self) -> Iterator[CheckOrNotice]:
        new, old = self.result.suites.get(self.suite), self.baseline.suites.get(self.suite)
        if old is not None and old.status == "unreliable" and not self.is_named:
            yield self._on_what_is_covered(new, old)
            return
        if problem := why_untrusted(old):
            yield self._failure(f"in the baseline it is {problem}; {self._way_past_baseline()}", "unchecked")
            return
        if new is None:
            # --heldout adds to the baseline's suites, where --suite replaces them.
            needed = [HELDOUT] if self.suite == HELDOUT else list(self.baseline.suites)
            yield self._failure(
                f"the baseline has it, but the model's score is missing; pass {self._flags(needed)}"
            )
        elif problem := why_untrusted(new):
            yield self._failure(f"it is {problem}", "coverage" if new.items else "unchecked")
        if new is None or old is None or new.items is None or old.items is None:
            return
        if not problem and self.scale.direction:
            yield self._change(new.items, old.items, self._difference(new.items, old.items), True)
        composes = any(scores.stored_coverage != scores.coverage for scores in (new, old))
        for name in COVERAGES[: 1 + composes]:
            yield self._coverage(name, getattr(old, name), getattr(new, name), old.items, new.items)

    def _failure(self, reason: str, subject: Subject = "unchecked") -> Check:
        return Check(
            self.suite, "change from baseline", None, -self.margin, False, reason, subject, is_change=True
        )

    def _way_past_baseline(self) -> str:
        if self.suite == HELDOUT and self.suite not in self.baseline:
            return "save the baseline again with --heldout FILE"
        others = [name for name, scores in self.baseline.suites.items() if scores.trusted]
        return f"to leave it out, name the others: {self._flags(others)}" if others else "choose other suites"

    @staticmethod
    def _flags(suites: list[str]) -> str:
        return " ".join(
            "--heldout FILE" if name == HELDOUT else f"--suite {name if name in built_in() else 'ITS_FILE'}"
            for name in suites
        )

    def _difference(self, new: Outcomes, old: Outcomes) -> Difference:
        return differences([(new, old)], self.result.protocol, self.scale.direction)[0]

    def _on_what_is_covered(self, new: SuiteResult | None, old: SuiteResult) -> CheckOrNotice:
        if new is not None and new.items is not None and old.items is not None:
            gap = self._difference(new.items, old.items)
            if gap.lead is not None and gap.p is not None:
                # The few words that such a model has may be barely trained, so size alone proves nothing.
                return self._change(new.items, old.items, gap, False)
        return f"{self.suite} is left out, as the baseline covers only {figures.share(old.coverage)} of it."

    def _change(self, new: Outcomes, old: Outcomes, gap: Difference, is_reliable: bool) -> Check:
        if gap.lead is None:
            return self._failure("the shared items are too few, or too alike, to give a score", "drop")
        shared, drop, margin = new.covered & old.covered, -gap.lead, self.margin
        p = None if gap.p is None else min(1.0, gap.p * len(self.baseline.suites))  # Bonferroni's correction
        is_significant = self.rules.significance == 1 if p is None else p < self.rules.significance
        # A user who sets a stricter significance wants to hear only of drops that reach it.
        size_counts = is_reliable and self.rules.significance >= SIGNIFICANCE
        large = self._large_drop(old.independent_items(shared)) if size_counts else math.inf

        evidence = f"{figures.p_value(p)}, {gap.shared:,} shared items"
        passed = not stats.exceeds(drop, margin) or not (is_significant or drop > large)
        if not stats.exceeds(drop, 0):
            reason = f"no drop ({gap.shared:,} shared items)"
        elif not stats.exceeds(drop, margin):
            reason = f"worse by {drop:.4f}, within the margin of {margin:g} ({gap.shared:,} shared items)"
        elif passed:
            needed = "" if p is None else f"; a failure needs p below {self.rules.significance:g}"
            reason = f"worse by {drop:.4f}, which may be the luck of the seed ({evidence}{needed})"
        elif is_significant:
            reason = f"worse by {drop:.4f}, beyond the margin of {margin:g} and beyond chance ({evidence})"
        else:
            reason = f"worse by {drop:.4f}, too much for a change of seed ({gap.shared:,} shared items)"
        if not is_reliable:
            reason += f"; the baseline covers only {figures.share(float(old.covered.mean()))} of this suite"
        elif passed and _SMALL_SUITE_DROP * self.scale.high < large < math.inf:
            reason += f"; this small suite is sure to detect only a drop over {large:.2f}"
        return Check(
            self.suite,
            "change from baseline",
            gap.lead,
            -margin,
            passed,
            reason,
            "drop",
            before=old.score(shared),
            after=new.score(shared),
            is_change=True,
        )

    def _large_drop(self, items: int) -> float:
        """The drop that fails without a p, which a small suite can seldom give."""
        by_luck = self.scale.high * min(0.75, _SEED_REACH / math.sqrt(max(items, 1)))
        return max(by_luck, self.margin, _LARGE_MARGINS * self.scale.margin)

    def _coverage(self, name: str, before: float, after: float, old: Outcomes, new: Outcomes) -> Check:
        given = for_suite(self.rules.coverage_margin, self.suite)
        margin = COVERAGE_GAP if given is None else given
        had, has = (
            items.sources != Origin.MISSING if name == "coverage" else items.sources == Origin.STORED
            for items in (old, new)
        )
        lost = [old.words[word] for word in np.flatnonzero(had & ~has)]
        passed = not stats.exceeds(before - after, margin)
        if not stats.exceeds(before, after):
            reason = "no loss"
        elif passed:
            reason = f"within the margin of {percent(margin)}"
        elif given is None and not self.is_named and 0 < len(lost) <= 2 * self.churn * had.sum():
            # One word can be a twentieth of a small suite, and a retrain replaces some words.
            passed, reason = True, "in step with the words that the retrain replaced"
        else:
            reason = f"a loss beyond the margin of {percent(margin)}"
        if lost:
            more = f" and {len(lost) - _WORDS_SHOWN:,} more" if len(lost) > _WORDS_SHOWN else ""
            reason += f"; lost {', '.join(lost[:_WORDS_SHOWN])}{more}"
        return Check(
            self.suite,
            f"{name.replace('_', ' ')} change",
            after - before,
            -margin,
            passed,
            reason,
            "coverage",
            before=before,
            after=after,
            unit="share",
            is_change=True,
            lost_words=lost,
        )
