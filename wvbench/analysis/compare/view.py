"""A comparison as tables, which the terminal, the exports and the reports share."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from wvbench.analysis.compare.pairwise import PairedTest
from wvbench.render import exports, figures, text
from wvbench.render.blocks import Block, Cell, Line, Table, signature
from wvbench.tasks.registry import scale_of

if TYPE_CHECKING:
    from wvbench.analysis.compare.comparison import Comparison

_TESTS_SHOWN = 50
EVIDENCE = [">lead", "the gap is", ">95% interval", ">Holm's p"]
_VERDICTS = {"win": "real", "tie": "may be chance", "undecided": "undecided"}


def comparison_view(comparison: "Comparison") -> Iterator[Block]:
    """Every paired test is shown if they are few, and otherwise those that need a caution."""
    tests = comparison.all_tests()
    shown = tests if len(tests) <= _TESTS_SHOWN else [test for test in tests if test.cautions][:_TESTS_SHOWN]
    if shown:
        yield from (tests_table("Paired tests", shown), Line())
    if rest := len(tests) - len(shown):
        yield Line(f"{rest:,} more paired tests are written by --json", "note")
    yield from (
        leaderboard(comparison),
        signature(comparison.protocol),
        Line(),
        Line(comparison.verdict, "heading"),
    )


def suite_label(comparison: "Comparison", suite: str) -> str:
    return f"{suite} (a format sample, not a benchmark)" if comparison.is_sample(suite) else suite


def leaderboard(comparison: "Comparison", sizes: bool = True) -> Table:
    def cell(model: str, suite: str) -> Cell:
        scores, rank = comparison.results[model].suites.get(suite), comparison.ranks[suite].get(model)
        if scores is None or scores.status == "unavailable":
            return Cell("missing" if scores is None else scores.status, kind="absent")
        details = [figures.interval(scores.interval)] * bool(scores.interval)
        standing = f"{_ordinal(rank)}, " if rank and several else ""
        details.append(f"{standing}{figures.share(scores.coverage)} covered")
        if not scores.trusted:
            details.append("unreliable" if scores.status == "unreliable" else "no score")
            return Cell(figures.score(scores.score, 3), details, "score unreliable")
        kind = "score best" if rank == 1 and several else "score"
        return Cell(
            figures.score(scores.score, 3),
            details,
            kind,
            (scale_of(scores).direction or 1) * (scores.score or 0),
        )

    several = len(comparison.models) > 1
    rows = [
        [
            Cell(str(place), kind="rank", order=-place),
            Cell(name, [f"{result.model.rows:,} words × {result.model.dim}"] * sizes, "name"),
            Cell(f"{comparison.mean_ranks[name]:.2f}", kind="rank", order=-comparison.mean_ranks[name]),
            *(cell(name, suite) for suite in comparison.suites),
        ]
        for name, result in comparison.results.items()
        for place in [comparison.place(name)]
    ]
    headers = [
        ">place",
        "model",
        ">mean rank",
        *(f">{suite_label(comparison, suite)}" for suite in comparison.suites),
    ]
    note = "Each score has its 95% interval. Under 70% coverage a score is unreliable, and is not ranked."
    if not several:
        return Table("", [headers[1], *headers[3:]], [[row[1], *row[3:]] for row in rows], note, "board")
    note += " A rank is 1 plus the number of models that beat it by more than chance."
    return Table("", headers, rows, note, "board sortable")


def tests_table(title: str, tests: list[PairedTest]) -> Table:
    rows = [
        [test.suite, test.first, test.second, *evidence(test), figures.share(test.shared)] for test in tests
    ]
    return Table(title, ["suite", "ahead", "behind", *EVIDENCE, ">shared items"], rows, kind="folded")


def evidence(test: PairedTest, sign: int = 1) -> list[Cell | str]:
    """With a sign of -1, as the model that is behind sees it."""
    verdict = Cell(_VERDICTS[test.verdict], test.cautions, "good" if test.verdict == "win" else "absent")
    lead, interval = test.difference and sign * test.difference, test.interval
    if interval and sign < 0:
        interval = -interval[1], -interval[0]
    p = figures.p_value(test.p).removeprefix("p ").removeprefix("= ")
    return [figures.change(lead, 3), verdict, figures.interval(interval), p]


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _signed(comparison: "Comparison") -> Table:
    table = leaderboard(comparison, sizes=False)
    return replace(table, note=f"{table.note} Protocol: {comparison.protocol.signature}")


def _markdown(comparison: "Comparison") -> str:
    table = _signed(comparison)
    verdict, note = text.markdown(comparison.verdict), text.markdown(table.note)
    return f"{verdict}\n\n{exports.markdown_table(table)}\n{note}\n"


EXPORTS: dict[str, Callable[["Comparison"], str]] = {
    "csv": lambda comparison: exports.as_csv(comparison.rows(), comparison.protocol),
    "markdown": _markdown,
    "latex": lambda comparison: exports.latex_table(_signed(comparison)),
}
