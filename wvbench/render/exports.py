"""Tables as CSV, Markdown and LaTeX."""

import csv
import io
from typing import Any

from wvbench.core.protocol import Protocol
from wvbench.render import text
from wvbench.render.blocks import Cell, Table


def markdown_table(table: Table) -> str:
    headers = [header.removeprefix(">") for header in table.headers]
    cells = [[text.markdown(str(cell)) for cell in row] for row in [headers, *table.rows]]
    cells.insert(1, ["---"] * len(headers))
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def latex_table(table: Table) -> str:
    alignment = "".join("r" if header.startswith(">") else "l" for header in table.headers)
    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"% {text.latex(table.note)}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(text.latex(header.removeprefix(">")) for header in table.headers) + r" \\",
        r"\midrule",
        *(" & ".join(map(_latex_cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _latex_cell(cell: Cell | str) -> str:
    if isinstance(cell, Cell) and cell.details:  # stacked, so that the table fits a page
        return r"\shortstack{" + r"\\".join(map(text.latex, [cell.text, *cell.details])) + "}"
    return text.latex(str(cell))


def as_csv(rows: list[dict[str, Any]], protocol: Protocol) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, [*max(rows, key=len), "protocol"], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        cells = {**row, "protocol": protocol.signature}
        writer.writerow(
            {key: text.spreadsheet(cell) if isinstance(cell, str) else cell for key, cell in cells.items()}
        )
    return buffer.getvalue()
