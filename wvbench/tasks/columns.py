"""Which column has which role: what the suite declares decides, then the header, then the order."""

from collections.abc import Mapping
from typing import Any

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError
from wvbench.io.tables import Role, Row, Table, as_list, as_number, find_header, named_columns

Roles = Mapping[str, Role]


def take_header(table: Table, roles: Roles, suite: Suite, at_least: int = 1) -> None:
    """Take the row of column names, if there is one, out of the rows. It names `at_least` so many roles."""
    if table.header or not table.rows or suite.header is False:
        return
    declared = [str(name) for name in [*suite.columns.values(), *suite.raters] if not str(name).isdecimal()]
    is_spaced = table.delimiter == " "  # then every word of a title is a cell
    index = find_header(table.rows, roles, declared, max(at_least, 2) if is_spaced else at_least)
    if index is None and suite.header:
        index = next((number for number, row in enumerate(table.rows) if not _is_remark(table, row)), 0)
    if index is None:
        return
    for title in table.take_header(index):
        if not title.cells[0].startswith("#"):
            table.pass_over(title, "title")
    if is_spaced and table.header[0] == "#":
        del table.header[0]
    if is_spaced and table.rows and all(len(row.cells) < len(table.header) for row in table.rows):
        table.header = []  # names of several words were cut apart


def drop_comments(table: Table, suite: Suite) -> None:
    """Drop comments, and rows that hold only their number. Ask about a row that starts with a hashtag."""
    if table.dialect is None:
        return
    width, is_numbered = table.width, table.has_row_numbers()

    def is_comment(row: Row) -> bool:
        if suite.comments is not None:
            return suite.comments
        could_be_data = len(row.cells) == width or (len(row.cells) > 1 and table.delimiter != " ")
        if could_be_data and table.lines[row.line - 1].startswith('"'):
            return False
        if could_be_data and not _is_remark(table, row):
            raise table.error(
                row,
                f"{row.cells[0]!r} may be a word or the start of a comment; "
                f"say which with {option('comments=false')} or {option('comments=true')}",
            )
        if len(row.cells) == width and as_number(row.cells[-1]) is not None:
            table.pass_over(row, "comment")
        return True

    table.rows = [row for row in table.rows if not (row.cells[0].startswith("#") and is_comment(row))]
    if is_numbered:
        table.rows = [row for row in table.rows if len(row.cells) > 1 or not row.cells[0].isdecimal()]


def named(table: Table, roles: Roles, suite: Suite) -> dict[str, int]:
    """The columns that the suite declares, and those of the other roles that the header names."""
    declared = {role: table.column(column) for role, column in suite.columns.items()}
    others = {name: role for name, role in roles.items() if name not in declared}
    return declared | named_columns(table.header, others, taken=declared.values())


def settle(table: Table, roles: Roles, suite: Suite) -> None:
    """Set `table.columns`. Required roles without a name take the other columns in order, if they fit."""
    refuse_empty(table)
    table.columns = named(table, roles, suite)
    missing = [name for name, role in roles.items() if role.required and name not in table.columns]
    free = free_columns(table, len(missing))
    if missing and len(free) != len(missing):
        raise unclear(table, *missing)
    table.columns |= zip(missing, free, strict=False)


def free_columns(table: Table, needed: int) -> list[int]:
    """The filled columns that have no role yet. Without a header, what looks like row numbers may be ids."""
    taken = table.columns.values()
    free = [column for column in range(table.width) if column not in taken and table.sample(column)]
    can_be_spared = bool(table.header) or len(free) > needed
    return free[1:] if can_be_spared and free[:1] == [0] and table.has_row_numbers() else free


def records(table: Table, roles: Roles, suite: Suite) -> list[dict[str, Any]]:
    keep_complete_rows(table, [name for name, role in roles.items() if role.required], suite)
    width, found = table.width, []
    for row in table.rows:
        refuse_wide(table, row, width)
        record: dict[str, Any] = dict.fromkeys(roles)
        for name, column in table.columns.items():
            if cell := row.cell(column):
                record[name] = _value(table, row, cell, roles[name], suite)
        found.append(record)
    return found


def keep_complete_rows(table: Table, roles: list[str], suite: Suite) -> None:
    """A row in which one of these roles is empty is an error, unless the suite says to skip it."""
    complete = table.rows
    for column in map(table.columns.__getitem__, roles):
        complete = [row for row in complete if len(row.cells) > column and row.cells[column]]
    if skipped := len(table.rows) - len(complete):
        if not suite.skip_incomplete or not complete:
            row, role = next(
                (row, role) for row in table.rows for role in roles if not row.cell(table.columns[role])
            )
            advice = f"; to pass over such rows, pass {option('skip_incomplete=true')}" if complete else ""
            raise table.error(row, f"the {role} is missing{advice}")
        table.notices.append(f"{table.origin}: incomplete rows are skipped: {skipped:,}")
    table.rows = complete


def joined(tables: list[Table], suite: Suite) -> Table:
    """The first table, with the columns of the others added to the rows that have the same key."""
    key = str(suite.join)
    for table in tables:
        take_header(table, {}, suite.model_copy(update={"columns": {"key": key}, "raters": []}))
    first, *others = tables
    for other in others:
        own_key, other_key, width = first.column(key), other.column(key), first.width
        by_key = {row.cell(other_key): row for row in other.rows}
        if len(by_key) < len(other.rows):
            raise WvbenchError(f"{other.origin}: the column {key!r} holds a value twice, so it joins nothing")
        for row in first.rows:
            refuse_wide(first, row, width)
            if (match := by_key.get(row.cell(own_key))) is None:
                raise first.error(row, f"{other.origin} has no row with the {key} {row.cell(own_key)!r}")
            row.cells[:] = [*map(row.cell, range(width)), *match.cells]
        first.header = first.header + other.header
    return first


def refuse_empty(table: Table) -> None:
    if not table.rows:
        cause = "has a header and no rows" if table.header else "the file is empty"
        raise WvbenchError(f"{table.origin}: {cause}")


def refuse_wide(table: Table, row: Row, width: int) -> None:
    if len(row.cells) > width:
        cause = f"{width} cells are expected, and it fills {len(row.cells)}"
        raise table.error(row, f"a ragged row: {cause}; put a text that holds {table.delimiter!r} in quotes")


def refuse_line_breaks(table: Table) -> None:
    """In a table of words, a cell of several lines means that a stray quotation mark swallowed rows."""
    could_span_lines = table.dialect is not None and any('"' in line for line in table.lines)
    for row in table.rows if could_span_lines else []:
        cells = map(row.cell, table.columns.values()) if table.columns else row.cells
        if any("\n" in cell and as_list(cell) is None for cell in cells):
            raise table.error(row, "a word holds a line break; a quotation mark may be unpaired")


def unclear(table: Table, *roles: str, alternatives: str = "") -> WvbenchError:
    among = f" of {', '.join(map(repr, table.header))}" if table.header else ""
    settings = " ".join(option(f"columns.{role}=NAME_OR_NUMBER") for role in roles)
    cause = f"it is not clear which column{among} holds the {' and '.join(roles)}"
    return WvbenchError(f"{table.origin}: {cause}; pass {settings}{alternatives}")


def _is_remark(table: Table, row: Row) -> bool:
    return table.lines[row.line - 1].lstrip('" ').startswith(("# ", "##")) or row.cells == ["#"]


def _value(table: Table, row: Row, cell: str, role: Role, suite: Suite) -> str | float | list[str]:
    if role.holds == "text":
        return cell
    if role.holds == "list":  # a printed list, or words between commas or spaces
        entries = as_list(cell)
        if entries is None:
            entries = cell.split("," if "," in cell else None)
        return [entry.strip() for entry in entries if entry.strip()]
    if (number := as_number(cell, suite.decimal)) is None:
        advice = f"; if this is a header, pass {option('header=true')}" if row is table.rows[0] else ""
        raise table.error(row, f"{cell!r} is not a number{'' if table.header else advice}")
    return number
