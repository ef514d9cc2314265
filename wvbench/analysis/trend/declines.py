"""The builds that score below the best one before them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wvbench.analysis.compare.overall import Standings
from wvbench.core import stats


@dataclass(frozen=True)
class Decline:
    """A real fall, on the scale of the overall score: lost words count at chance."""

    build: str
    suite: str | None
    """None for the overall score."""
    best: str
    """The best earlier build."""
    change: float
    interval: stats.Interval | None
    p: float
    """After Bonferroni's correction for the earlier builds and the suites."""


def declines(standings: Mapping[str | None, Standings]) -> Iterator[Decline]:
    """`standings` are by suite, and each has its builds in their order."""
    tested = {suite: series for suite, series in standings.items() if series.counted}
    for suite, series in tested.items():
        best, *later = series.scores
        for earlier, build in enumerate(later, 1):
            lead = series.lead(best, build)
            if lead.value < 0:
                best = build
            # The best of several builds owes something to luck, so each counts as a test.
            elif lead.p is not None and (p := lead.p * earlier * len(tested)) < stats.SIGNIFICANCE:
                interval = lead.interval and (-lead.interval[1], -lead.interval[0])
                yield Decline(build, suite, best, -lead.value, interval, p)
