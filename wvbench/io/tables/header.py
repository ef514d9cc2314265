"""Columns, found by the names in a header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from wvbench.core.errors import unknown
from wvbench.io.tables.cells import as_number
from wvbench.io.tables.dialect import HEAD_LINES, Row

_MAX_TITLES = 30


@dataclass(frozen=True)
class Role:
    """What a column is for. A column that is called as its role is always found."""

    names: str = ""
    """Other names, the likeliest first, separated by spaces. Each is a regular expression that is matched
    against a name in lower case without spaces, hyphens and underscores: `word1` finds "Word 1"."""
    holds: Literal["text", "number", "list"] = "text"
    required: bool = True


TEXT = Role("text sentence review tweet comment message utterance content body reviewtext phrase headline")
"""Running text, as in a corpus or a labelled data set."""


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lstrip("# ").lower())


def named_columns(
    header: Sequence[str], roles: Mapping[str, Role], taken: Iterable[int] = ()
) -> dict[str, int]:
    """The column of each role that the header names. A role that two columns fit equally well is left out."""
    free = {column: plain_name(name) for column, name in enumerate(header)}
    for column in taken:
        free.pop(column, None)
    found = {}
    for name, role in roles.items():
        for pattern in [*role.names.split(), re.escape(plain_name(name))]:
            fitting = [column for column, plain in free.items() if re.fullmatch(pattern, plain)]
            if len(fitting) == 1:
                found[name] = fitting[0]
                del free[fitting[0]]
            if fitting:
                break
    return found


def column_index(wanted: int | str, header: Sequence[str], width: int) -> int:
    """The index of a column that the user gives by name, or by number from 1."""
    if isinstance(wanted, str):
        for spell in (str, plain_name):
            if spell(wanted) in (names := list(map(spell, header))):
                return names.index(spell(wanted))
    if str(wanted).isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    raise unknown("column", str(wanted), header or [f"1 to {width}"])


def usual_width(rows: Sequence[Row]) -> int:
    """How many cells most rows have, comments and section lines aside. Later rows win a tie with titles."""
    head = rows[:HEAD_LINES]
    data = [row for row in head if not row.cells[0].startswith(("#", ":"))] or head
    widths = Counter(len(row.cells) for row in reversed(data))
    return max(widths, key=widths.__getitem__, default=0)


def find_header(
    rows: Sequence[Row], roles: Mapping[str, Role], declared: Collection[str] = (), at_least: int = 1
) -> int | None:
    """The index of the row that names the columns, below any titles and comments.

    It is the row that holds a name that the user `declared`, or that names every required role. Failing that,
    the first full row is the header if it has no numbers and names `at_least` so many roles.
    """
    required = {name for name, role in roles.items() if role.required}
    wanted, width = set(map(plain_name, declared)), usual_width(rows)
    top = rows[:_MAX_TITLES]
    full = [index for index, row in enumerate(top) if len(row.cells) >= width and row.cells[0][:1] != "#"]
    # A title may be as wide as the data, so the second full row may still be the header.
    for index, row in enumerate(top[: full[1] + 1] if len(full) > 1 else top):
        if len(row.cells) < min(2, width):
            continue
        holds_declared = bool(wanted) and wanted <= set(map(plain_name, row.cells))
        if holds_declared or (required and required <= named_columns(row.cells, roles).keys()):
            return index
    if not full:
        return None
    cells = top[full[0]].cells
    has_numbers = any(as_number(cell) is not None for cell in cells)
    return full[0] if wanted or (not has_numbers and len(named_columns(cells, roles)) >= at_least) else None
