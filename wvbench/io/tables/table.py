"""A whole table in memory, from delimited text or from JSON records."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.io.tables.dialect import HEAD_LINES, Dialect, Row, detect_dialect
from wvbench.io.tables.header import column_index, plain_name, usual_width

JSON_SUFFIXES = (".jsonl", ".ndjson")
MAX_FILE_BYTES = 100_000_000
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_INDEX_NAMES = ("", "id", "index", "no", "no.", "nr", "row", "unnamed:0")


@dataclass
class Table:
    origin: str
    """How messages name it: mostly the file's path."""
    rows: list[Row] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    """Empty for delimited text until `take_header` is called."""
    dialect: Dialect | None = None
    """None where the rows are records with named fields."""
    lines: list[str] = field(default_factory=list)
    unit: str = "line"
    columns: dict[str, int] = field(default_factory=dict)
    """The column of each role, once a reader has settled them."""
    notices: list[str] = field(default_factory=list)
    """What the user should be told about the reading that is kept."""

    @property
    def path(self) -> Path:
        return Path(self.origin)

    @property
    def delimiter(self) -> str | None:
        return self.dialect.delimiter if self.dialect else None

    @property
    def width(self) -> int:
        return len(self.header) or usual_width(self.rows)

    def head(self) -> "Table":
        """A copy with only the first rows, to try a reading on."""
        rows, lines = self.rows[:HEAD_LINES], self.lines[:HEAD_LINES]
        return replace(self, rows=rows, lines=lines, columns={}, notices=[])

    def split_again(self, dialect: Dialect) -> None:
        with self._naming_errors():
            self.rows, self.dialect = list(dialect.rows(self.lines)), dialect

    def take_header(self, index: int) -> list[Row]:
        """Make this row the header, and return the titles above it."""
        titles, self.header = self.rows[:index], self.rows[index].cells
        header_line = self.lines[self.rows[index].line - 1]
        self.rows = [
            row for row in self.rows[index + 1 :] if row.cells != self.header
        ]  # joined files repeat it
        unnamed = usual_width(self.rows) - len(self.header)
        if self.delimiter != " " and header_line.rstrip('"').endswith(self.delimiter or ""):
            self.header = self.header + [""] * unnamed
        elif unnamed == 1 and self._counts_rows():
            self.header = ["", *self.header]  # R gives its row numbers no name
        return titles

    def has_row_numbers(self) -> bool:
        """Whether the first column only numbers the rows."""
        if self.header and plain_name(self.header[0]) in _INDEX_NAMES:
            return True
        return self._counts_rows()

    def sample(self, column: int) -> list[str]:
        """The column's filled cells in the first rows."""
        return [cell for row in self.rows[:HEAD_LINES] if (cell := row.cell(column))]

    def column(self, wanted: int | str) -> int:
        """The index of a column that is given by name, or by number from 1."""
        width = max([len(self.header), *(len(row.cells) for row in self.rows[:HEAD_LINES])])
        with self._naming_errors():
            return column_index(wanted, self.header, width)

    def name_of(self, column: int) -> str:
        """The column's name as `plain_name` spells it, or nothing."""
        return plain_name(Row(0, self.header).cell(column))

    def place(self, row: Row) -> str:
        return f"{self.unit} {row.line}"

    def error(self, row: Row, cause: str) -> WvbenchError:
        return WvbenchError(f"{self.origin}: {self.place(row)}: {cause}")

    def pass_over(self, row: Row, read_as: str) -> None:
        text = " ".join(row.cells)[:60]
        self.notices.append(f"{self.origin}: {self.place(row)} is read as a {read_as}: {text!r}")

    def _counts_rows(self) -> bool:
        """Whether the first column goes up by one. It may start again, as with each CoNLL sentence."""
        firsts = [cell for cell in self.sample(0) if not cell.startswith("#")]
        numbers = [int(cell) for cell in firsts if cell.isdecimal() and len(cell) < 10]
        steps = [later == earlier + 1 or later <= 1 for earlier, later in pairwise(numbers)]
        return len(numbers) > max(1, 0.6 * len(firsts)) and sum(steps) > 0.9 * len(steps)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except WvbenchError as error:
            raise WvbenchError(f"{self.origin}: {error}") from error


def read_table(path: Path, encoding: str | None = None, delimiter: str | None = None, skip: int = 0) -> Table:
    """A file's rows, without its first `skip` lines. Bytes that do not decode raise `UnicodeError`."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WvbenchError(f"{path}: a table may have at most {MAX_FILE_BYTES // 10**6} MB")
    text = path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    lines = text.split("\n")
    lines[:skip] = [""] * min(skip, len(lines))  # left blank, so that the others keep their numbers
    if path.suffix.lower() in JSON_SUFFIXES or _JSON_START.match("".join(lines[: skip + HEAD_LINES])):
        return from_records(str(path), _json_records(path, "\n".join(lines)))
    table = Table(str(path), lines=lines)
    table.split_again(detect_dialect(lines[skip:], delimiter))
    return table


def from_records(origin: str, records: Iterable[tuple[int, Mapping[str, Any]]], unit: str = "line") -> Table:
    """A table of numbered records. A value that is not text is spelled as JSON."""
    numbered = list(records)
    header = list(dict.fromkeys(key for _, record in numbered for key in record))
    rows = [Row(number, [_as_cell(record.get(key)) for key in header]) for number, record in numbered]
    return Table(origin, [row for row in rows if row.cells], header, unit=unit)


def _as_cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_records(path: Path, text: str) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """The objects of a file, with the line on which each starts. They may stand in an array."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]]*")
    line, counted, end = 1, 0, 0
    while (gap := between.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise WvbenchError(f"{path}: line {line}: not valid JSON ({cause})") from error
        if not isinstance(record, dict):
            raise WvbenchError(f"{path}: line {line}: a JSON object is expected")
        yield line, record
