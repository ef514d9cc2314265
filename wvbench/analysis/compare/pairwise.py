"""Who beats whom on one suite, and the ranks that follow."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Literal

import numpy as np

from wvbench.analysis.paired import Rivals
from wvbench.core import stats
from wvbench.results import Result
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import COVERAGE_GAP, RELIABLE_COVERAGE, SuiteResult

_POOL_RATIO = 1.1  # from which two pools of candidate answers differ enough to move a score


@dataclass(frozen=True)
class PairedTest:
    """Two models on the items of one suite that both cover. `first` is level or ahead there."""

    suite: str
    first: str
    second: str
    difference: float | None
    interval: stats.Interval | None
    p: float | None
    """After Holm's correction within the suite. None if they share too few items."""
    shared: float
    """The share of the suite's items that both cover."""
    verdict: Literal["win", "tie", "undecided"]
    """Undecided: `first` covers less, and is not ahead once the items that it lacks count against it."""
    lost_sections: list[str]
    candidates: tuple[int, int] | None = None
    """How many words each picks its answers from, if those pools differ."""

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
        if self.candidates:
            cautions.append("their pools of candidates differ: {:,} words and {:,}".format(*self.candidates))
        return cautions


def candidates(result: Result) -> int:
    """How many words a model picks an answer from."""
    return min(result.model.rows, result.protocol.row_limit or result.model.rows)


def pools_differ(one: int, other: int) -> bool:
    return max(one, other) > _POOL_RATIO * min(one, other)


def paired_tests(
    suite: str, ranked: Mapping[str, Result], advance: Callable[[float], None]
) -> list[PairedTest]:
    """Between each two of the models that have a rank on the suite."""
    if len(ranked) < 2:
        return []
    names, results = list(ranked), list(ranked.values())
    scale = scale_of(results[0][suite])
    coverage, pools = [result[suite].coverage for result in results], list(map(candidates, results))
    items = [outcomes for result in results if (outcomes := result[suite].items)]
    rivals, pairs = Rivals(items), list(combinations(range(len(names)), 2))
    gaps = rivals.differences(pairs, results[0].protocol, scale.direction, advance)
    group, total, searches = rivals.group, len(items[0].covered), items[0].searches_vocabulary

    @cache
    def at_worst(model: int, other: int) -> float:
        return items[model].score_at_worst(items[model].covered | items[other].covered, scale.worst)

    def covers_less(one: int, other: int) -> bool:
        return stats.exceeds(coverage[other] - coverage[one], COVERAGE_GAP)

    unequal = [pair for pair in pairs if covers_less(*pair) or covers_less(*reversed(pair))]
    on_either = rivals.scores(unequal, np.logical_or)

    @cache
    def lost_sections(one: int, other: int) -> list[str]:
        return items[one].sections_without(rivals.shared(one, other))

    tests = []
    for (first, second), gap, p in zip(pairs, gaps, stats.holm([gap.p for gap in gaps]), strict=True):
        if gap.lead is not None and gap.lead < 0:
            first, second, gap = second, first, gap.reversed()
        is_real = p is not None and p < stats.SIGNIFICANCE
        verdict: Literal["win", "tie", "undecided"] = "win" if is_real else "tie"
        if gap.lead and covers_less(first, second):
            lead = at_worst(first, group[second]) - on_either[second][group[first]]
            verdict = verdict if scale.direction * lead > 0 else "undecided"
        pool = pools[first], pools[second]
        tests.append(
            PairedTest(
                suite,
                names[first],
                names[second],
                gap.lead,
                gap.interval,
                p,
                gap.shared / total,
                verdict,
                lost_sections(group[first], group[second]),
                pool if searches and pools_differ(*pool) else None,
            )
        )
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
