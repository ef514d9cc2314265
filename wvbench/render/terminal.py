"""Tables for the terminal. Every cell is a `Text`, so that users' words are never read as markup."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from wvbench.core.errors import printable
from wvbench.core.protocol import Protocol
from wvbench.render import figures
from wvbench.results import METHODS, Result, Score, SuiteResult

STYLES = {"ok": "green", "unreliable": "yellow", "unavailable": "red"}
_PIPED_WIDTH = 1000  # a log or a pipe has no edge to wrap at
_PROBE_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "sd": ("sd", figures.score),
    "finetuned": ("fine-tuned", figures.score),
    "finetuned_sd": ("sd", figures.score),
    "majority": ("majority", figures.score),
    "random": ("random", figures.score),
    "lift": ("lift", figures.change),
    "reference": ("reference", figures.score),
    "entity_coverage": ("entity coverage", figures.share),
}


def show(view: RenderableType) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    console.print(view)


def as_text(view: RenderableType) -> str:
    console = Console(width=_PIPED_WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(view)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    """A table in which a header that starts with `>` is set flush right."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        grid.add_column(
            plain(header.removeprefix(">")), justify="right" if header[:1] == ">" else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def signature(protocol: Protocol) -> Text:
    return plain(f"protocol: {protocol.signature}", "dim")


def result_view(result: Result, sections: bool = True) -> Group:
    model = result.model
    title = Text.assemble(plain(model.name, "bold"), f"  {model.rows:,} words x {model.dim}")
    rows = [row for name, suite in result.suites.items() for row in _suite_rows(name, suite)]
    headers = ["suite", "metric", ">score", ">95% interval", ">coverage", ">items", "status", "also"]
    parts: list[RenderableType] = [title, table(headers, rows), *notes(result), signature(result.protocol)]
    for name, suite in result.suites.items():
        if sections and suite.sections and suite.covered and suite.metric == METHODS[0]:
            parts += ["", _sections_table(name, suite), signature(result.protocol)]
    if probes := {name: suite for name, suite in result.suites.items() if "random" in suite.metrics}:
        parts += ["", *_probes_view(probes, result.protocol.seeds, sections)]
    return Group(*parts)


def notes(result: Result) -> list[Text]:
    """The suites' notes, with each said once."""
    suites_by_note: dict[str, list[str]] = {}
    for name, suite in result.suites.items():
        for note in [*suite.notes, *_analogy_note(suite)]:
            suites_by_note.setdefault(note, []).append(name)
    return [plain(f"{', '.join(names)}: {note}") for note, names in suites_by_note.items()]


def _analogy_note(suite: SuiteResult) -> list[str]:
    if suite.metrics.get("agreement") is None:
        return []
    agreement, overall = suite.metrics["agreement"], figures.score(suite.metrics["3cosadd_all"])
    return [
        f"the two methods agree on {agreement:.1%}; "
        f"3CosAdd is {overall} with uncovered questions counted wrong"
    ]


def _marked_score(part: Score) -> Text:
    mark = "*" if part.status == "unreliable" else ""
    return plain(figures.score(part.score) + mark, "bold" if part.trusted else "dim")


def _score_cells(part: Score) -> list[object]:
    return [
        _marked_score(part),
        figures.interval(part.interval),
        figures.share(part.coverage),
        f"{part.covered:,}/{part.total:,}",
        plain(part.status, STYLES[part.status]),
    ]


def _suite_rows(name: str, suite: SuiteResult) -> list[list[object]]:
    second = [*suite.metrics][1:2]

    def also(suffix: str) -> str:
        return "".join(
            f"{figures.metric(each)} {figures.score(suite.metrics[each + suffix])}" for each in second
        )

    metric = figures.metric(suite.metric or "")
    rows = [[f"{name} (sample)" if suite.data.sample else name, metric, *_score_cells(suite), also("")]]
    return rows + [
        [f"  {group}", metric, *_score_cells(part), also(f".{group}")] for group, part in suite.groups.items()
    ]


def _sections_table(name: str, suite: SuiteResult) -> Table:
    rows = [
        [section, *_score_cells(part), figures.score(suite.metrics[f"3cosmul.{section}"])]
        for section, part in suite.sections.items()
    ]
    return table(
        [f"{name} section", ">3CosAdd", ">95% interval", ">coverage", ">items", "status", ">3CosMul"], rows
    )


def _probes_view(probes: dict[str, SuiteResult], seeds: int, by_type: bool) -> list[RenderableType]:
    """Each probe's score between its floors and its upper mark, and its entity types."""
    held = {metric for suite in probes.values() for metric in suite.metrics}
    shown = [metric for metric in _PROBE_COLUMNS if metric in held]
    rows = [
        [name, figures.metric(suite.metric or ""), _marked_score(suite)]
        + [
            _PROBE_COLUMNS[metric][1](suite.metrics[metric]) if metric in suite.metrics else ""
            for metric in shown
        ]
        for name, suite in probes.items()
    ]
    parts: list[RenderableType] = [
        table(["probe", "metric", ">frozen", *(f">{_PROBE_COLUMNS[metric][0]}" for metric in shown)], rows),
        plain(
            f"means of {seeds} seed{'s' * (seeds > 1)}; lift is over random vectors; coverage is by token",
            "dim",
        ),
    ]
    if "reference" not in held:
        parts.append(plain("for an upper mark, add a mature model with --reference VECTORS", "dim"))
    for name, suite in probes.items():
        if by_type and suite.metric == "f1":
            parts += ["", _entity_table(name, suite)]
    return parts


def _entity_table(name: str, suite: SuiteResult) -> Table:
    endings = [metric.removeprefix("f1") for metric in suite.metrics if metric.startswith("f1.")]
    rows = [
        [ending[1:] or "all types"]
        + [figures.score(suite.metrics[rate + ending]) for rate in ("precision", "recall", "f1")]
        + [figures.interval(suite.intervals.get(f"f1{ending}"))]
        for ending in [*endings, ""]
    ]
    return table([f"{name} type", ">precision", ">recall", ">F1", ">95% interval"], rows)
