"""A wide table as several narrow ones."""

from collections.abc import Callable
from dataclasses import replace

from wvbench.render.blocks import Cell, Table


def split(table: Table, width: float, measure: Callable[[Cell | str], float]) -> list[Table]:
    """Parts that each fit `width`, as `measure` gives it for a cell or a header. Each has the rows' names."""
    columns = list(zip(table.headers, *table.rows, strict=True))
    widths = [max(map(measure, column)) for column in columns]
    names = next((number for number, header in enumerate(table.headers) if not header.startswith(">")), 0)
    parts = [list(range(min(names + 2, len(columns))))]
    for number in range(names + 2, len(columns)):
        if sum(widths[column] for column in parts[-1]) + widths[number] > width:
            parts.append([names])
        parts[-1].append(number)
    return [
        replace(
            table,
            headers=[table.headers[column] for column in part],
            rows=[[row[column] for column in part] for row in table.rows],
        )
        for part in parts
    ]
