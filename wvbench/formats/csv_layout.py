"""Which delimiter, header and columns a table of vectors has, judged by its first rows."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any

from wvbench.formats.lines import BOM
from wvbench.formats.tensors import WORD_NAMES, is_bookkeeping

_SAMPLE_ROWS = 60
# Loose on purpose: a column of misspelt numbers, such as (0.5), must be reported and not passed over as text.
_NUMERIC = re.compile(r"\W{0,3}(\d++([.,]\d*+)?(e[-+]?\d++)?|nan|inf(inity)?)\W{0,3}", re.IGNORECASE)
_PACKED = re.compile(r"[\[({]?\s*+[-+.\d][-+.\deE]*+([\s,]++[-+.\d][-+.\deE]*+)++[\s,]*+[\])}]?")

Row = list[str]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    is_quoted: bool

    def records(self, text: str) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        return csv.reader(io.StringIO(text, newline=""), delimiter=self.delimiter, quoting=quoting)


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    decimal_mark: str
    skipped_lines: int
    """The header, with any title above it."""
    title: str
    width: int
    word_column: int | None
    value_columns: list[int]
    dim: int

    @property
    def is_packed(self) -> bool:
        """Whether each vector is one cell, such as "[0.1, 0.2]"."""
        return len(self.value_columns) == 1


def detect(head: bytes, *, is_whole: bool) -> Layout | None:
    text = head.removeprefix(BOM).decode(errors="replace")
    for delimiter in filter(text.__contains__, "\t;,|"):
        # Tab-separated words may be bare quotes. Unless numbers are quoted too, quoting is undone later.
        dialect = Dialect(
            delimiter, delimiter != "\t" or bool(re.search(r'\t"(-?\d[\d.,]*"\t|\[[-\d. ])', text))
        )
        if (rows := _sample(text, dialect, is_whole)) and (layout := _layout(dialect, rows)):
            return layout
    return None


def _sample(text: str, dialect: Dialect, is_whole: bool) -> dict[int, Row]:
    """The first rows that are not empty, by the count of lines before each."""
    reader, rows = dialect.records(text), {}
    try:
        for _ in range(_SAMPLE_ROWS):
            before, cells = reader.line_num, [cell.strip() for cell in next(reader)]
            if any(cells):
                rows[before] = cells
    except StopIteration:
        if not is_whole and len(rows) > 2:
            rows.popitem()
    except csv.Error:
        pass  # a quote that is never closed; the reader names its line
    return rows


def _layout(dialect: Dialect, rows: dict[int, Row]) -> Layout | None:
    width = mode(map(len, reversed(rows.values())))
    names: Row = []
    titles = []
    while len(rows) > 1 and not names and _is_heading(heading := rows[min(rows)]):
        del rows[min(rows)]
        if len(heading) == width and any(heading[1:]):
            names = [name.strip('"') for name in heading]
        else:
            titles.append(heading[0])
    columns = list(zip(*(cells for cells in rows.values() if len(cells) == width), strict=True))
    filled = [at for at, column in enumerate(columns) if any(column) or (names and names[at])]
    numbers = [at for at in filled if _mostly(_NUMERIC.fullmatch, columns[at])]
    packed = [at for at in filled[1:] if at not in numbers and _mostly(_PACKED.fullmatch, columns[at])]
    texts = [at for at in filled if at not in numbers + packed]
    if not numbers + packed or (len(texts) > 1 and not names):
        return None

    named = [at for at, name in enumerate(names) if name.lower() in WORD_NAMES]
    are_keys = _mostly(lambda cell: cell.strip('"').isalnum(), columns[0]) or (names and not names[0])
    word_column = next(iter(named + texts), 0 if are_keys else None)
    if names:
        numbers = [at for at in numbers if not (is_bookkeeping(names[at]) if names[at] else at == 0)]
    elif word_column == 1 and all(map(str.isdecimal, columns[0])):
        numbers = numbers[1:]  # row numbers
    values = [at for at in numbers if at != word_column]
    if len(packed) == 1 and not values and word_column is not None:
        values, dim = packed, mode(len(re.findall(r"[-+.\deE]+", cell)) for cell in columns[packed[0]])
    elif len(values) >= max(2, len(texts)) and not packed:
        # Text among the values is a fault for the reader to name.
        values = [at for at in filled if values[0] <= at <= values[-1] and at != word_column]
        dim = len(values)
    else:
        return None
    cells = "".join(cell for at in values for cell in columns[at])
    mark = "," if cells.count(",") > cells.count(".") and values != packed else "."
    return Layout(dialect, mark, min(rows), next(iter(titles), ""), width, word_column, values, dim)


def _is_heading(cells: Row) -> bool:
    """A title, a row of column names, or the numbers 0, 1, 2 that pandas gives to columns."""
    cells = [re.sub(r"(?<=\d)([.,]0*)?(e\+?0+)?$", "", cell.strip('"').lower()) for cell in cells]
    numbers = [cell for cell in cells if _NUMERIC.fullmatch(cell)]
    if len(numbers) > 1 and numbers in ([str(first + at) for at in range(len(numbers))] for first in (0, 1)):
        return len(numbers) >= min(8, len(cells)) or bool({"", "index", "id", *WORD_NAMES} & set(cells))
    if len(cells) == 1:
        return not _PACKED.search(cells[0][-40:])
    return not any(_NUMERIC.fullmatch(cell) or _PACKED.fullmatch(cell) for cell in cells[1:])


def _mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)
