"""A trend's line charts."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator

from wvbench.core.stats import Interval
from wvbench.render import figures
from wvbench.render.charts import SERIES, chart, fitted, inline_svg, text_width
from wvbench.render.pages import Chart
from wvbench.tasks.registry import scale_of

if TYPE_CHECKING:
    from wvbench.analysis.trend.history import Trend

_WIDTH, _HEIGHT, _LEFT, _RIGHT = 340, 190, 62, 40
_LABEL_WIDTH = 2 * _RIGHT
_LEAST_SPAN = 0.05  # a narrow axis would make small changes look large


class _Point(NamedTuple):
    build: str
    value: float | None
    interval: Interval | None = None


def scores(trend: "Trend") -> Iterator[Chart]:
    def drawn(suite: str | None, caption: str, points: list[_Point]) -> Iterator[Chart]:
        declined = [decline.build for decline in trend.declines if decline.suite == suite]
        return _line(suite or "overall", caption, trend.builds, points, "{:.3f}".format, declined=declined)

    overall = [_Point(build, standing.score, standing.interval) for build, standing in trend.overall.items()]
    yield from drawn(None, "0 is chance and 1 is perfect", overall)
    for suite in trend.suites:
        by_build = {build: result[suite] for build, result in trend.results.items() if suite in result}
        points = [_Point(build, scored.score, scored.interval) for build, scored in by_build.items()]
        label = next((scale_of(scored).label for scored in by_build.values() if scored.metric), "")
        yield from drawn(suite, label, points)


def coverage(trend: "Trend") -> Iterator[Chart]:
    """The vocabulary, and each suite whose coverage changes."""
    sizes = {build: result.model.rows for build, result in trend.results.items()}
    points = [_Point(*point) for point in sizes.items()]
    span = _LEAST_SPAN * max(*sizes.values(), 100)
    yield from _line("vocabulary", "words", trend.builds, points, "{:,.0f}".format, span)
    for suite in trend.suites:
        points = [
            _Point(build, result[suite].coverage)
            for build, result in trend.results.items()
            if suite in result
        ]
        if len({point.value for point in points}) > 1:
            yield from _line(suite, "coverage", trend.builds, points, figures.share, ceiling=1.002)


def _line(
    title: str,
    caption: str,
    builds: list[str],
    points: list[_Point],
    written: Callable[[float], str],
    least_span: float = _LEAST_SPAN,
    ceiling: float = np.inf,
    declined: Sequence[str] = (),
) -> Iterator[Chart]:
    """One chart, or none if no point has a value."""
    if not (points := [point for point in points if point.value is not None]):
        return
    x = np.array([builds.index(point.build) for point in points])
    y = np.array([point.value for point in points], float)
    low, high = np.array([point.interval or (np.nan, np.nan) for point in points]).T
    fell = np.array([point.build in declined for point in points])
    hover = np.array([
        f"{point.build}: {written(value)}" + f" {figures.interval(point.interval)}" * bool(point.interval)
        for point, value in zip(points, y, strict=True)
    ])  # fmt: skip
    with chart(_WIDTH, _HEIGHT, (10, _RIGHT, 26, _LEFT)) as axes:
        axes.fill_between(x, low, high, color=SERIES[0], alpha=0.15, lw=0)
        axes.plot(x, y, color=SERIES[0], lw=1.5)
        size = 6 if len(builds) <= 30 else 3
        (dots,) = axes.plot(x[~fell], y[~fell], "o", color=SERIES[0], ms=size, clip_on=False)
        (marks,) = axes.plot(x[fell], y[fell], "v", color=SERIES[1], ms=1.6 * size, clip_on=False)
        bottom, top = axes.get_ylim()
        span = max(least_span, top - bottom)
        top = min((bottom + top + span) / 2, ceiling)
        axes.set(xlim=(0, len(builds) - 1), ylim=(top - span, top))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda value, _: written(value))
        axes.tick_params(axis="both", pad=7)
        axes.set_xticks(*_ticks(builds))
        texts: dict[Artist, Sequence[str]] = {
            line: hover[drawn].tolist() for line, drawn in [(dots, ~fell), (marks, fell)] if drawn.any()
        }
        svg = inline_svg(axes, f"{title} over the builds: {caption}", texts)
    yield Chart(title, caption, svg)


def _ticks(builds: list[str]) -> tuple[list[int], list[str]]:
    """As many names as fit, at even steps back from the latest."""
    names = [fitted(build, _LABEL_WIDTH) for build in builds]
    pitch = (_WIDTH - _LEFT - _RIGHT) / (len(builds) - 1)
    step = int(np.ceil((max(map(text_width, names)) + 8) / pitch))
    places = list(range(len(builds) - 1, -1, -step))
    return places, [names[place] for place in places]
