"""A leaderboard to take away: CSV, Markdown, or a table for a paper."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from wvbench.analysis.compare import verdict, view
from wvbench.core.stats import SIGNIFICANCE
from wvbench.render import figures, text
from wvbench.render.blocks import Cell, Table
from wvbench.render.exports import as_csv, markdown_table
from wvbench.render.latex import latex_table
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import RELIABLE_COVERAGE

if TYPE_CHECKING:
    from wvbench.analysis.compare.comparison import Comparison

_LEGENDS = {
    "worse": f"Significantly worse than the bold score (paired bootstrap at the {SIGNIFICANCE:.0%} level, "
    "Holm-adjusted within a suite).",
    "unreliable": f"Under {RELIABLE_COVERAGE:.0%} of the items are covered, so the score is unreliable.",
    "input-table": "A transformer's input table.",
}


def _markdown(comparison: "Comparison") -> str:
    table = view.brief_leaderboard(comparison)
    note = " ".join(
        [f"{table.note.capitalize()}.", *comparison.cautions, f"Protocol: {comparison.protocol.signature}"]
    )
    return f"{text.markdown(comparison.verdict)}\n\n{markdown_table(table)}\n{text.markdown(note)}\n"


def _latex(comparison: "Comparison") -> str:
    titles, results = _titles(comparison), comparison.results.values()
    names = [
        Cell(result.model.name, kind="name" + " input-table" * result.model.input_table) for result in results
    ]
    columns = [("Model", names)]
    if any(sizes := [result.model.bytes for result in results]):
        digits = 1 if min(filter(None, sizes)) >= 1e6 else 3
        columns.append((">MB", [_number(size and size / 1e6, digits) for size in sizes]))
    covered = [view.coverage(comparison, name) for name in comparison.models]
    if min(covered) < 1:
        columns.append((">% covered", [Cell(figures.share(share)[:-1], kind="score") for share in covered]))
    if comparison.counted:
        columns.append((">Overall", _overall_column(comparison)))
    columns += [(f">{titles[suite]}", _suite_column(comparison, suite)) for suite in comparison.suites]

    caption = [
        f"{label} on {'; '.join(titles[suite] for suite in suites)}."
        for label, suites in view.metrics(comparison).items()
    ]
    caption += [view.OVERALL] * bool(comparison.counted)
    if comparison.counted and comparison.left_out:
        caption.append(f"It leaves out {'; '.join(titles[suite] for suite in comparison.left_out)}.")
    caption += ["The best score is in bold."] * (len(names) > 1)
    caption += ["Models pick their answers from vocabularies of different sizes."] * bool(
        verdict.unequal_pools(comparison)
    )
    headers, cells = zip(*columns, strict=True)
    table = Table("", list(headers), list(zip(*cells, strict=True)), " ".join(caption))
    return latex_table(table, _LEGENDS, f"Protocol: {comparison.protocol.signature.replace('|', ', ')}.")


def _titles(comparison: "Comparison") -> dict[str, str]:
    """A suite without a title of its own goes by its name."""
    titles = {
        suite: next(iter(comparison.scores_on(suite).values())).data.title for suite in comparison.suites
    }
    uses = Counter(titles.values())
    return {suite: title if title and uses[title] == 1 else suite for suite, title in titles.items()}


def _overall_column(comparison: "Comparison") -> list[Cell]:
    cells = []
    for name, overall in comparison.overall.items():
        lead = comparison.leads.get(name)
        is_best = comparison.place(name) == 1 and bool(comparison.leads)
        cells.append(_number(overall.score, kind="best" if is_best else "worse" * bool(lead and lead.real)))
    return cells


def _suite_column(comparison: "Comparison", suite: str) -> list[Cell]:
    by_model = comparison.scores_on(suite)
    first_ranked = {
        name: scale_of(by_model[name]).direction * (by_model[name].score or 0)
        for name, rank in comparison.ranks[suite].items()
        if rank == 1 and len(by_model) > 1
    }
    best = [name for name, score in first_ranked.items() if score == max(first_ranked.values())]
    beaten = {test.second for test in comparison.tests[suite] if test.first in best and test.verdict == "win"}
    kinds = dict.fromkeys(best, "best") | dict.fromkeys(beaten, "worse")
    kinds |= {name: "unreliable" for name, scores in by_model.items() if scores.status == "unreliable"}
    return [
        _number(by_model[name].score if name in by_model else None, kind=kinds.get(name, ""))
        for name in comparison.models
    ]


def _number(value: float | None, digits: int = 3, kind: str = "") -> Cell:
    return Cell(figures.score(value, digits), kind=f"score {kind}")


EXPORTS: dict[str, Callable[["Comparison"], str]] = {
    "csv": lambda comparison: as_csv(comparison.rows(), comparison.protocol),
    "markdown": _markdown,
    "latex": _latex,
}
