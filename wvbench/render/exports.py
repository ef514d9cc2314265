"""Leaderboards and gate verdicts as CSV, Markdown, LaTeX and JUnit."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from wvbench.core.protocol import Protocol
from wvbench.render import figures, text

if TYPE_CHECKING:
    from wvbench.analysis.comparison import Comparison
    from wvbench.analysis.gate import GateReport

LEGEND = (
    "Cells give the score, its 95% interval, the coverage and the rank. Unreliable scores are not ranked."
)


def markdown_table(headers: list[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [[text.markdown(str(cell)) for cell in row] for row in [headers, *rows]]
    cells.insert(1, ["---"] * len(headers))
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def _leaderboard(comparison: "Comparison") -> tuple[list[str], list[list[str]]]:
    def cell(model: str, suite: str) -> str:
        scores = comparison.results[model].suites.get(suite)
        if scores is None or scores.status == "unavailable":
            return "missing" if scores is None else scores.status
        rank = comparison.ranks[suite].get(model)
        standing = f"rank {rank}" if rank else "unranked" if scores.status == "ok" else scores.status
        score = f"{figures.score(scores.score, 3)} {figures.interval(scores.interval)}"
        return f"{score} {figures.share(scores.coverage)} {standing}"

    rows = [
        [
            str(comparison.place(model)),
            model,
            f"{comparison.mean_ranks[model]:.2f}",
            *(cell(model, suite) for suite in comparison.suites),
        ]
        for model in comparison.models
    ]
    return ["place", "model", "mean rank", *comparison.suites], rows


def as_csv(rows: list[dict[str, Any]], protocol: Protocol) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, [*max(rows, key=len), "protocol"], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        cells = {**row, "protocol": protocol.signature}
        writer.writerow(
            {key: text.spreadsheet(it) if isinstance(it, str) else it for key, it in cells.items()}
        )
    return buffer.getvalue()


def leaderboard_markdown(comparison: "Comparison") -> str:
    footer = f"{LEGEND} Protocol: {text.markdown(comparison.protocol.signature)}"
    return f"{text.markdown(comparison.verdict)}\n\n{markdown_table(*_leaderboard(comparison))}\n{footer}\n"


def leaderboard_latex(comparison: "Comparison") -> str:
    headers, rows = _leaderboard(comparison)
    for row in rows:  # stacked, so that the table fits a page
        row[:3] = map(text.latex, row[:3])
        row[3:] = (
            r"\shortstack{" + text.latex(cell).replace(" {[}", r"\\{[}").replace("] ", r"]\\") + "}"
            for cell in row[3:]
        )
    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"% {LEGEND}",
        f"% Protocol: {text.printable(comparison.protocol.signature)}",
        rf"\begin{{tabular}}{{rlr{'c' * len(comparison.suites)}}}",
        r"\toprule",
        " & ".join(map(text.latex, headers)) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


LEADERBOARDS: dict[str, Callable[["Comparison"], str]] = {
    "csv": lambda comparison: as_csv(comparison.rows(), comparison.protocol),
    "markdown": leaderboard_markdown,
    "latex": leaderboard_latex,
}


def gate_markdown(report: "GateReport") -> str:
    checks = sorted(report.checks, key=lambda check: check.passed)
    table = markdown_table(
        ["verdict", "suite", "rule", "value", "limit", "detail"], (each.cells for each in checks)
    )
    protocol = text.markdown(report.result.protocol.signature)
    return f"### {text.markdown(report.verdict)}\n\n{table}\nProtocol: {protocol}\n"


def gate_junit(report: "GateReport") -> str:
    counts = {
        "tests": str(len(report.checks)),
        "failures": str(sum(not each.passed for each in report.checks)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        root, "testsuite", counts, name=text.printable(f"wvbench {report.result.model.name}")
    )
    for check in report.checks:
        names = {
            "classname": text.printable(f"wvbench.{check.suite}"),
            "name": text.printable(f"{check.suite} {check.rule}"),
        }
        case, line = ElementTree.SubElement(suite, "testcase", names), text.printable(str(check))
        outcome = ("system-out", {}) if check.passed else ("failure", {"message": line})
        ElementTree.SubElement(case, *outcome).text = line
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
