"""Small tables of words, as people and spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from wvbench.catalog.suite import DELIMITERS, Suite, option
from wvbench.core.errors import WvbenchError, unknown, warn
from wvbench.io.files import read_text

MAX_FILE_BYTES = 100_000_000
_SAMPLE = 300
_PADDING = " \t\xa0"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SPACED_DECIMAL_COMMA = re.compile(r"[^\s,]+\s+[^\s,]+\s+-?\d+,\d+(\s|$)")

Shape = Literal["scored pair", "question", "relation"]


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Table:
    path: Path
    delimiter: str
    shape: Shape
    """What most rows look like."""
    rows: list[Row]
    comments: list[Row]

    @cached_property
    def width(self) -> int:
        """The number of cells that most rows have."""
        shaped = (row for row in self.rows if shape_of(row.cells) == self.shape)
        widths = Counter(len(row.cells) for row in islice(shaped, _SAMPLE))
        return widths.most_common(1)[0][0]

    def error(self, row: Row, cause: str) -> WvbenchError:
        return WvbenchError(f"{self.path}: line {row.line}: {cause}")

    def after_header(self, start: int) -> list[Row]:
        if start >= len(self.rows):
            raise WvbenchError(f"{self.path}: has a header and no rows")
        return self.rows[start:]

    def pass_over(self, row: Row, role: str) -> None:
        warn(f"{self.path}: line {row.line} is read as a {role}: {' '.join(row.cells)[:60]!r}")

    def column(self, wanted: int | str, header: list[str]) -> int:
        """The index of a column that a suite gives by name, or by number from 1."""
        names = [name.lower() for name in header]
        if str(wanted).lower() in names and not isinstance(wanted, int):
            return names.index(wanted.lower())
        if str(wanted).isdecimal() and 1 <= int(wanted) <= max(len(row.cells) for row in self.rows):
            return int(wanted) - 1
        raise WvbenchError(f"{self.path}: {unknown('column', str(wanted), header or ['their numbers'])}")


def as_number(cell: str) -> float | None:
    """A finite number with a decimal point or a decimal comma."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def shape_of(cells: list[str]) -> Shape | None:
    numbers = [as_number(cell) is not None for cell in cells]
    if len(cells) >= 4 and numbers.count(False) >= 4 and not any(numbers[1:]):
        return "question"
    if len(cells) >= 3 and any(numbers):
        return "scored pair" if any(numbers[2:]) or all(numbers[:2]) or len(cells) == 3 else None
    return "relation" if len(cells) == 2 and not any(numbers) else None


def split(line: str, delimiter: str) -> list[str]:
    """A line's cells, unquoted and unpadded, without empty ones at the end."""
    if delimiter == " ":
        line = line.replace("\t", " ").strip(" ")
    cells = line.split(delimiter)
    if '"' in line:
        with suppress(csv.Error):  # an unpaired quotation mark is part of a word
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    if delimiter == " ":
        return [cell for cell in cells if cell]
    cells = [cell.strip(_PADDING) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_table(path: Path, suite: Suite) -> Table:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WvbenchError(f"{path}: a suite file may have at most {MAX_FILE_BYTES // 10**6} MB")
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    lines = [(number, line) for number, line in lines if number > suite.skip]
    delimiter = suite.delimiter
    if lines and (declared := re.fullmatch('"?sep=(.)"?', lines[0][1])):  # Excel's own hint
        delimiter, lines = delimiter or declared[1], lines[1:]
    if not lines:
        raise WvbenchError(f"{path}: the file is empty")
    delimiter, shape = _layout(path, [line for _, line in lines], delimiter, suite)

    table = Table(path, delimiter, shape, [], [])
    for number, line in lines:
        row = Row(number, split(line, delimiter))
        if row.cells:
            is_comment = row.cells[0].startswith("#") and _is_comment(table, row, line, suite)
            (table.comments if is_comment else table.rows).append(row)
    if not any(shape_of(row.cells) == shape for row in table.rows):
        raise WvbenchError(f"{path}: has only comments")
    return table


def _layout(path: Path, lines: list[str], given: str | None, suite: Suite) -> tuple[str, Shape]:
    """The delimiter under which most lines have one known shape, and that shape."""
    lines = [line for line in lines if not line.startswith(("# ", ": "))]
    sample = lines[:: max(1, len(lines) // _SAMPLE)]
    candidates = [given] if given else list(DELIMITERS.values())
    if not given and sum(bool(_SPACED_DECIMAL_COMMA.match(line)) for line in sample) > len(sample) / 2:
        candidates.remove(",")
    allowed = {"similarity": ["scored pair"], "analogy": ["question", "relation"]}.get(suite.task or "")
    splits = [(delimiter, split(line, delimiter)) for delimiter in candidates for line in sample]
    votes = Counter(
        (delimiter, shape)
        for delimiter, cells in splits
        if (shape := shape_of(cells)) and (allowed is None or shape in allowed)
        if not any(cell.count('"') > 2 for cell in cells)  # other quoted cells inside: not the delimiter
    )
    most = max(votes.values(), default=0)
    if not most or most < sum(any(map(str.isalnum, line)) for line in sample) / 4:
        raise WvbenchError(
            f"{path}: its lines are neither two words and a score nor analogies of four or two words; "
            f"if they are, name their separator with {option('delimiter=CHARACTER')}, "
            f"and for a probe pass {option('task=classification')} or task=tagging"
        )
    # A space splits phrases and titles too, so a real delimiter wins even with a few votes fewer.
    for delimiter in candidates:
        own = Counter({shape: count for (each, shape), count in votes.items() if each == delimiter})
        if own and own.total() >= most * 0.6:
            return delimiter, own.most_common(1)[0][0]
    raise AssertionError("the delimiter with the most votes always qualifies")


def _is_comment(table: Table, row: Row, line: str, suite: Suite) -> bool:
    if suite.comments is not None:
        return suite.comments
    lacks_score = len(row.cells) == 2 and table.delimiter != " " and " " not in "".join(row.cells)
    if shape_of(row.cells) != table.shape and not lacks_score:
        return True
    if line.lstrip('" ').startswith(("# ", "##")):
        if table.shape == "scored pair":
            table.pass_over(row, "comment")
        return True
    if line.startswith('"'):
        return False
    raise table.error(
        row,
        f"{row.cells[0]!r} may be a word or the start of a comment; "
        f"say which with {option('comments=false')} or {option('comments=true')}",
    )
