"""Who beats whom on one suite, and the ranks that follow."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from wvbench.analysis.paired import Difference, differences
from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import COVERAGE_GAP, RELIABLE_COVERAGE, SuiteResult

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class PairedTest:
    """Two models on the items of one suite that both cover. `first` is level or ahead there."""

    suite: str
    first: str
    second: str
    difference: float | None
    interval: stats.Interval | None
    p: float
    """After Holm's correction within the suite."""
    shared: float
    """The share of the suite's items that both cover."""
    verdict: Literal["win", "tie", "undecided"]
    """Undecided: `first` covers less, and is not ahead once the items that it lacks count against it."""
    lost_sections: list[str]

    @property
    def leads(self) -> bool:
        """Whether `first` is ahead, if only by chance."""
        return bool(self.difference) and self.verdict != "undecided"

    @property
    def cautions(self) -> list[str]:
        cautions = []
        if self.verdict == "undecided":
            cautions.append(f"{self.first} covers less, and is not ahead once the items it lacks count")
        if self.shared < RELIABLE_COVERAGE:
            cautions.append(f"they share under {RELIABLE_COVERAGE:.0%} of the items")
        if self.lost_sections:
            cautions.append(f"they share nothing of {', '.join(self.lost_sections)}")
        return cautions


def paired_tests(suite: str, ranked: Mapping[str, SuiteResult], protocol: Protocol) -> list[PairedTest]:
    """Between each two of the models that have a rank on the suite."""
    items = {name: scores.items for name, scores in ranked.items() if scores.items}
    if not (rivals := list(combinations(items, 2))):
        return []
    direction = scale_of(next(iter(ranked.values()))).direction
    gaps = differences([(items[first], items[second]) for first, second in rivals], protocol, direction)
    tests = []
    for (first, second), gap, p in zip(rivals, gaps, stats.holm([gap.p for gap in gaps]), strict=True):
        if gap.lead is not None and gap.lead < 0:
            interval = gap.interval and (-gap.interval[1], -gap.interval[0])
            first, second, gap = second, first, Difference(-gap.lead, interval, gap.p, gap.shared)
        leader, other = items[first], items[second]
        verdict: Literal["win", "tie", "undecided"] = "win" if p < SIGNIFICANCE else "tie"
        if gap.lead and stats.exceeds(ranked[second].coverage - ranked[first].coverage, COVERAGE_GAP):
            verdict = verdict if direction * leader.lead_despite_gaps(other) > 0 else "undecided"
        lost = leader.sections_without(leader.covered & other.covered)
        shared = gap.shared / len(leader.covered)
        tests.append(PairedTest(suite, first, second, gap.lead, gap.interval, p, shared, verdict, lost))
    return tests


def suite_ranks(ranked: Mapping[str, SuiteResult], tests: list[PairedTest]) -> dict[str, int]:
    """1 plus the number that beat a model, but no better than a fuller model that it does not lead.

    Without that floor, a model could drop the items on which third models would beat it.
    """
    coverage = {name: scores.coverage for name, scores in ranked.items()}
    losses = Counter(test.second for test in tests if test.verdict == "win")
    leads = {(test.first, test.second) for test in tests if test.leads}
    ranks: dict[str, int] = {}
    for name in sorted(coverage, key=lambda name: -coverage[name]):
        fuller = [other for other in ranks if stats.exceeds(coverage[other] - coverage[name], COVERAGE_GAP)]
        ranks[name] = max(
            [1 + losses[name], *(ranks[other] for other in fuller if (name, other) not in leads)]
        )
    return ranks
