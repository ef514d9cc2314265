"""Tables as CSV and Markdown."""

import csv
import io
from typing import Any

from wvbench.core.protocol import Protocol
from wvbench.render import text
from wvbench.render.blocks import Table


def markdown_table(table: Table) -> str:
    headers = [header.removeprefix(">") for header in table.headers]
    cells = [[text.markdown(str(cell)) for cell in row] for row in [headers, *table.rows]]
    cells.insert(1, ["---:" if header.startswith(">") else "---" for header in table.headers])
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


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
