"""A trend as tables, for the terminal and for a report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from wvbench.analysis.compare.view import OVERALL, score_cell
from wvbench.render import figures
from wvbench.render.blocks import Block, Cell, Line, Table, signature
from wvbench.render.pages import Page, Section

if TYPE_CHECKING:
    from wvbench.analysis.trend.declines import Decline
    from wvbench.analysis.trend.history import Trend


def trend_view(trend: "Trend") -> Iterator[Block]:
    headline, *reasons = trend.sentences()
    yield Line(headline, "heading bad" if trend.declining else "heading")
    yield from map(Line, reasons)
    yield from (Line(), _builds(trend))
    for table in _latest_declines(trend):
        yield from (Line(), table)
    yield from (Line(caution, "unreliable") for caution in trend.cautions)
    yield signature(trend.protocol)


def trend_page(trend: "Trend", drawn: bool) -> Page:
    headline, *reasons = trend.sentences()
    sections = [Section("builds", "Builds", OVERALL, tables=[_builds(trend)])]
    if drawn:
        from wvbench.analysis.trend import charts

        intro = "Scores with their 95% intervals, oldest build first. A triangle marks a decline."
        sections.insert(0, Section("scores", "Scores", intro, list(charts.scores(trend))))
        sections.append(Section("coverage", "Vocabulary and coverage", charts=list(charts.coverage(trend))))
    if trend.declines:
        sections.append(Section("declines", "Every decline", tables=[_declines("", trend.declines)]))
    advice = [
        f"To see which words changed, run `wvbench diff` on {decline.best} and {decline.build}. "
        f"To stop a further slide, gate new builds against {decline.best} and not against the last one."
        for decline in trend.declines
        if decline.build == trend.builds[-1]
    ]
    return Page(
        "trend",
        headline.removesuffix("."),
        " ".join(reasons),
        "fail" if trend.declining else "",
        advice[:1],
        list(_latest_declines(trend)),
        cautions=trend.cautions,
        sections=sections,
        models=trend.builds,
        scores=trend.rows(),
        signature=trend.protocol.signature,
    )


def _builds(trend: "Trend") -> Table:
    declined = {(decline.build, decline.suite) for decline in trend.declines}

    def cell(build: str, suite: str | None) -> Cell:
        if suite is None:
            overall = trend.overall[build]
            plain = Cell(figures.score(overall.score, 3), [figures.interval(overall.interval)], "score")
        else:
            plain = score_cell(trend.results[build].suites.get(suite))
        if (build, suite) in declined:
            return replace(plain, text=f"▼ {plain.text}", kind=f"{plain.kind} bad")
        return plain

    rows = [
        [
            Cell(build, [f"{result.model.rows:,} words"] * bool(result.model.rows), "name"),
            *(cell(build, suite) for suite in [None, *trend.suites]),
        ]
        for build, result in trend.results.items()
    ]
    note = "Each score has its 95% interval."
    note += " ▼ marks one that is below the best earlier build by more than chance." * bool(declined)
    return Table("", ["build", ">overall", *(f">{suite}" for suite in trend.suites)], rows, note, "board")


def _latest_declines(trend: "Trend") -> Iterator[Table]:
    if latest := [decline for decline in trend.declines if decline.build == trend.builds[-1]]:
        yield _declines("The latest build's declines", latest)


def _declines(title: str, declines: "list[Decline]") -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(decline.build, kind="name"),
            decline.suite or "overall",
            decline.best,
            Cell(figures.change(decline.change, 3), kind="bad"),
            figures.interval(decline.interval),
            figures.bare_p(decline.p),
        ]
        for decline in declines
    ]
    note = "On the overall score's scale. The interval is plain; p is adjusted for builds and suites."
    headers = ["build", "suite", ">best earlier", ">change", ">95% interval", ">adjusted p"]
    return Table(title, headers, rows, note, "cards")
