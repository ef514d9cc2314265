"""A sweep in the terminal and as a chart."""

from collections.abc import Iterator
from statistics import fmean
from typing import TYPE_CHECKING, Any

from wvbench.render import figures
from wvbench.render.blocks import Block, Line, Table, signature

if TYPE_CHECKING:
    from wvbench.analysis.sweep.ranking import Spread, Sweep

_PANEL = 300, 180


def sweep_view(sweep: "Sweep") -> Iterator[Block]:
    headers = [">mean rank", *(f">{name}" for name in sweep.grid)]
    headers += [f">{suite}{' (selects)' * (suite in sweep.selecting)}" for suite in sweep.suites]
    rows = [
        [
            f"{rank:.2f}",
            *map(str, trial.settings.values()),
            *(_cell(trial.on(suite)) for suite in sweep.suites),
        ]
        for trial, rank in zip(sweep.trials, sweep.mean_ranks, strict=True)
    ]
    legend = f"mean ± standard deviation over {sweep.trials[0].seeds} seeds (coverage); * is unreliable"
    yield from (
        Table("", headers, rows, legend),
        signature(sweep.protocol),
        Line(),
        Line(sweep.verdict, "heading"),
    )


def _cell(spread: "Spread") -> str:
    if spread.mean is None:
        return figures.NONE
    deviation = "" if spread.sd is None else f" ± {spread.sd:.3f}"
    return f"{spread.mean:.3f}{'' if spread.trusted else '*'}{deviation} ({figures.share(spread.coverage)})"


def sweep_chart(sweep: "Sweep") -> str:
    """An SVG file with a panel for each suite and setting: a dot for each trial, and a line of means."""
    panels = [
        f'<g transform="translate({column * _PANEL[0]} {row * _PANEL[1]})">{_panel(sweep, suite, name)}</g>'
        for row, suite in enumerate(sweep.suites)
        for column, name in enumerate(sweep.grid)
    ]
    size = f'width="{len(sweep.grid) * _PANEL[0]}" height="{len(sweep.suites) * _PANEL[1]}"'
    page = '<rect width="100%" height="100%" fill="white"/>'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">'
    return "\n".join([opening, page, *panels, "</svg>\n"])


def _panel(sweep: "Sweep", suite: str, name: str) -> str:
    from wvbench.render.charts import MUTED, SERIES, chart, fitted, inline_svg

    values, selects = sweep.grid[name], suite in sweep.selecting
    colour = SERIES[0] if selects else MUTED
    scored = [(trial, spread) for trial in sweep.trials if (spread := trial.on(suite)).mean is not None]
    with chart(*_PANEL, (30, 16, 40, 52)) as axes:
        hover: dict[Any, list[str]] = {}
        by_place: dict[int, list[float]] = {}
        for trial, spread in scored:
            place, mean, sd = values.index(trial.settings[name]), spread.mean or 0, spread.sd or 0
            by_place.setdefault(place, []).append(mean)
            axes.plot([place] * 2, [mean - sd, mean + sd], color=colour, lw=1, alpha=0.5)
            (dot,) = axes.plot(
                place, mean, "o", color=colour, ms=6, mew=1, mfc=colour if spread.trusted else "none"
            )
            hover[dot] = [f"{trial}: {_cell(spread)}"]
        axes.plot(sorted(by_place), [fmean(by_place[place]) for place in sorted(by_place)], color=colour)
        axes.set_xticks(range(len(values)), map(str, values))
        axes.set(xlabel=name, xlim=(-0.4, len(values) - 0.6))
        axes.locator_params("y", nbins=4)
        axes.set_title(fitted(suite, 180) + " (selects)" * selects, loc="left", fontsize="medium")
        return str(inline_svg(axes, f"{suite} against {name}", hover))
