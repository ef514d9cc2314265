"""A table for a paper. It needs only booktabs, and fits the page of a plain article."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from wvbench.render import figures, text
from wvbench.render.blocks import Cell, Table
from wvbench.render.columns import split

_WIDTHS = {"small": 74, "footnotesize": 81, "scriptsize": 86}  # digits across a page, in each size of type
_COLUMN_GAP = 1.7  # in digits, as are the characters' widths
_CHARACTERS = dict.fromkeys(ascii_uppercase + "mw%&", 1.55) | dict.fromkeys(" .,:-_filjrst", 0.66)
_HEADER_WIDTH, _NAME_WIDTH = 9, 32  # characters, beyond which they are wrapped
_LINES = 32  # of rows on a page, beside a caption
_HEADER_LINES = 4
_SYMBOLS = {"worse": r"\dagger", "unreliable": "*", "input-table": r"\ddagger"}


def latex_table(table: Table, legends: Mapping[str, str], ending: str) -> str:
    """The table's note is the caption. A cell of the kind `best` is bold.

    `legends` say what the kinds `worse`, `unreliable` and `input-table` mean. The caption has those that are
    used, each after its mark, and then `ending`.
    """
    kinds = {kind for row in table.rows for cell in row for kind in _kinds(cell)}
    used = [f"{_marks([kind])}{text.latex(legend)}" for kind, legend in legends.items() if kind in kinds]
    caption = " ".join([text.latex(table.note), *used, text.latex(ending)])
    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"% In a paper with two columns, change table to table*. {text.latex(ending)}",
    ]
    size, table = _fitted(table)
    for number, tabulars in enumerate(_pages(table, _WIDTHS[size])):
        heading = r"\caption{Continued.}" if number else rf"\caption{{{caption}}}\label{{tab:wvbench}}"
        lines += [r"\begin{table}[tp]", rf"\centering\{size}\setlength{{\tabcolsep}}{{3.3pt}}"]
        lines += ["\n\\par\\medskip\n".join(tabulars), heading, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _fitted(table: Table) -> tuple[str, Table]:
    """The largest type in which the table stays in one piece, with its headers wrapped if they must be."""
    wrapped = replace(table, headers=list(map(_wrapped, table.headers)))
    for size, width in _WIDTHS.items():
        for layout in table, wrapped:
            if len(split(layout, width, _width)) == 1:
                return size, layout
    return "footnotesize", wrapped


def _wrapped(header: str) -> str:
    """Lines end at a space or after a hyphen, as in WordSim-353."""
    lines = textwrap.wrap(header.replace("-", "- "), _HEADER_WIDTH, break_long_words=False)
    return "\n".join(lines).replace("- ", "-")


def _pages(table: Table, width: int) -> Iterator[list[str]]:
    height = max(len(_lines(cell)) for row in table.rows for cell in row)
    step = max(1, _LINES // height)
    for start in range(0, len(table.rows), step):
        rows = table.rows[start : start + step]
        tabulars = list(map(_tabular, split(Table("", table.headers, rows), width, _width)))
        on_a_page = max(1, _LINES // (height * len(rows) + _HEADER_LINES))
        for first in range(0, len(tabulars), on_a_page):
            yield tabulars[first : first + on_a_page]


def _tabular(table: Table) -> str:
    alignment = "".join("r" if header.startswith(">") else "l" for header in table.headers)
    headers, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in [table.headers, *table.rows])
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", headers, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}"])


def _lines(cell: Cell | str) -> list[str]:
    """A plain string is a header."""
    lines = [cell.text] if isinstance(cell, Cell) else cell.removeprefix(">").split("\n")
    return [piece for line in lines for piece in textwrap.wrap(line, _NAME_WIDTH)] or [""]


def _width(cell: Cell | str) -> float:
    return _COLUMN_GAP + max(sum(_CHARACTERS.get(letter, 1.03) for letter in line) for line in _lines(cell))


def _cell(cell: Cell | str) -> str:
    kinds, lines = _kinds(cell), list(map(text.latex, _lines(cell)))
    side = "l" if "name" in kinds else "r"
    written = lines[0] if len(lines) == 1 else rf"\shortstack[{side}]{{" + r"\\".join(lines) + "}"
    if "score" in kinds:
        written = "--" if written == figures.NONE else re.sub("^-", "$-$", written)
    if "best" in kinds:
        written = rf"\textbf{{{written}}}"
    marks = _marks(kinds)
    # A number's mark hangs in the gap between the columns, so that the digits stay in line.
    return written + (rf"\rlap{{{marks}}}" if marks and "score" in kinds else marks)


def _kinds(cell: Cell | str) -> list[str]:
    return cell.kind.split() if isinstance(cell, Cell) else []


def _marks(kinds: Sequence[str]) -> str:
    return "".join(f"$^{{{_SYMBOLS[kind]}}}$" for kind in kinds if kind in _SYMBOLS)
