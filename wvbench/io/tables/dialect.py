"""How a table's lines are cut into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from wvbench.core.errors import WvbenchError

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
HEAD_LINES = 1000
MAX_CELL_LENGTH = 100_000_000

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")+)"')
_SPACED_CELL = re.compile(r'"(?:[^"\s]|"")(?:[^"]|"")*"(?![^ \t])|[^ \t]+')
_LONE_QUOTE = re.compile(r'(^|\t)"(\t|$)')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
# In "1 a fine, warm film" and in "cat dog 7,5" the comma separates nothing.
_LABEL_FIRST = re.compile(r"(__label__\S+|[-+]?\d+) +[^\t,;| ][^\t]*$")
_SPACED_SCORE = re.compile(r'(("[^"]+"|[^\s,;]+) +){2}"?-?\d+,\d+"?(\s|$)')


class Row(NamedTuple):
    line: int
    """Where the row starts, counted from 1."""
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    quoted: bool = True
    """Whether quotation marks may hold delimiters and, unless the delimiter is a space, line breaks."""

    def raw_rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """Every row, blank ones too, with its cells as they are written. Lines may have their endings."""
        lines = (line.rstrip("\r\n") for line in lines)
        if self.quoted and self.delimiter != " ":
            return _csv_rows(lines, self.delimiter)
        return (Row(number, self.split(line)) for number, line in enumerate(lines, 1))

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """The rows that hold something, without padding around cells or empty cells at the end."""
        for row in self.raw_rows(lines):
            cells = row.cells
            joined = "".join(cells)
            if row.line == 1 and _EXCEL_HINT.fullmatch(self.delimiter.join(cells)):
                continue
            if " " in joined or "\t" in joined or "\xa0" in joined:
                cells[:] = [cell.strip(" \t\xa0") for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield row

    def split(self, line: str) -> list[str]:
        """One line's cells, where no cell has a line break or, unless spaces separate them, a delimiter."""
        if self.delimiter != " ":
            cells = line.split(self.delimiter)
        elif self.quoted and '"' in line:
            cells = _SPACED_CELL.findall(line)
        else:
            return list(filter(None, line.replace("\t", " ").split(" ")))
        return list(map(_unquoted, cells)) if '"' in line else cells


def detect_dialect(lines: Sequence[str], delimiter: str | None = None, fallback: str = " ") -> Dialect:
    """The dialect of a table that starts with these lines.

    `delimiter` is the one that the user declared. `fallback` serves where the lines hold no tabs, semicolons,
    bars or commas to speak of: a space for tables of words, a comma or a tab for a single column.
    """
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    delimiter = delimiter or (hint[1] if hint else _delimiter(lines[:HEAD_LINES], fallback))
    return Dialect(delimiter, quoted=delimiter != "\t" or _quotes_tabs(lines))


def stream_rows(lines: Iterable[str], delimiter: str | None = None, fallback: str = " ") -> Iterator[Row]:
    """The rows of a table of any size, such as an open file, in the dialect of its first lines."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    quotes = sum(line.count('"') for line in head)
    while quotes % 2 and len(head) < 2 * HEAD_LINES and (line := next(lines, None)) is not None:
        head.append(line)  # to the end of a cell that has several lines
        quotes += line.count('"')
    return detect_dialect(head, delimiter, fallback).rows(chain(head, lines))


def _delimiter(lines: Sequence[str], fallback: str) -> str:
    """A tab if most lines hold one; otherwise the separator that gives most rows the same width."""
    lines = [line for line in lines if line.strip() and not line.startswith(("# ", ": "))]
    for pattern, least in (_LABEL_FIRST, 0.9), (_SPACED_SCORE, 0.5):
        if fallback == " " and sum(bool(pattern.match(line)) for line in lines) > least * len(lines):
            return " "
    evenness: dict[str, float] = {}
    for delimiter in "\t;|,":
        if delimiter == "," and evenness:
            lines = [_DECIMAL_COMMA.sub(".", line) for line in lines]
        if share := _evenness(lines, delimiter):
            evenness[delimiter] = share
    return "\t" if "\t" in evenness else max(evenness, key=evenness.__getitem__, default=fallback)


def _evenness(lines: list[str], delimiter: str) -> float:
    """The share of rows that have the usual width, or 0 if this character is only punctuation."""
    _allow_long_cells()
    widths = [len(cells) for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
    if delimiter == "\t" and 1 in widths:  # a stray quotation mark may have joined lines
        widths = min(widths, [line.count("\t") + 1 for line in lines], key=lambda found: found.count(1))
    cut = Counter(width for width in widths if width > 1)
    if cut.total() <= len(widths) / 2:
        return 0
    below_titles = len(list(dropwhile(lambda width: width == 1, widths)))
    usual = max(cut.values())
    is_separator = delimiter == "\t" or cut.total() > 0.9 * below_titles or usual > 0.8 * cut.total()
    return usual / len(widths) if is_separator else 0


def _quotes_tabs(lines: Sequence[str]) -> bool:
    """Tabs mostly come without quoting, so quotation marks must not swallow rows that are whole."""
    with_quotes = [line for line in lines if '"' in line]
    if not with_quotes or any(map(_LONE_QUOTE.search, with_quotes)):
        return False
    plain = list(Dialect("\t", quoted=False).raw_rows(lines))
    try:
        quoted = list(Dialect("\t").raw_rows(lines))
    except WvbenchError:
        return False
    if len(quoted) == len(plain) and any('""' in line for line in with_quotes):
        return True
    return _uneven(quoted) < _uneven(plain)


def _uneven(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if any(row.cells))
    return widths.total() - max(widths.values(), default=0)


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(cell)) else cell


def _allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))


def _csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    _allow_long_cells()
    escaped = re.escape(delimiter)
    space_after_quote = re.compile(rf'(?<=[^"{escaped}]") +(?={escaped}|$)')
    ended = ((space_after_quote.sub("", line) if '" ' in line else line) + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise WvbenchError(
            f"line {number}: a cell is not closed by its quotation mark ({error}); "
            'a quotation mark inside a cell is written ""'
        ) from error
