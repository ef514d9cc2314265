"""Which columns of a table hold the words and the vectors, judged by its first rows."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import mode

from wvbench.core.errors import WvbenchError
from wvbench.formats.tensors import WORD_ROLE, is_bookkeeping
from wvbench.io.tables import Dialect, Row, as_number, detect_dialect, named_columns

_SAMPLE_ROWS = 60
# Loose on purpose: a column of misspelt numbers, such as (0.5), must be reported and not passed over as text.
_NUMERIC = re.compile(r"\W{0,3}(\d++([.,]\d*+)?(e[-+]?\d++)?|nan|inf(inity)?)\W{0,3}", re.IGNORECASE)
_PACKED = re.compile(r"[\[({]?\s*+[-+.\d][-+.\deE]*+([\s,]++[-+.\d][-+.\deE]*+)++[\s,]*+[\])}]?")
_QUOTED_VALUES = re.compile(r'\t"(-?\d[\d.,]*"\t|\[[-\d. ])')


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


def detect(head: bytes) -> Layout | None:
    """The layout of a table that starts with these bytes, or None if it is no table of vectors."""
    lines = [line.decode("utf-8-sig", errors="replace") for line in head.splitlines()[:1000]]
    dialect = Dialect(" ")
    rows: list[Row] = []
    with suppress(csv.Error, WvbenchError):  # the reader names the line of a quote that is never closed
        dialect = detect_dialect(lines)
        dialect = Dialect(dialect.delimiter, dialect.quoted or any(map(_QUOTED_VALUES.search, lines[:5])))
        for number, cells in dialect.raw_rows(lines) if dialect.delimiter != " " else ():
            if "".join(cells).strip() and len(rows) < _SAMPLE_ROWS:
                rows.append(Row(number, [cell.strip() for cell in cells]))
    return _layout(dialect, rows) if rows else None


def _layout(dialect: Dialect, rows: list[Row]) -> Layout | None:
    width = mode(len(row.cells) for row in reversed(rows[:-1] if len(rows) > 2 else rows))
    header: list[str] = []
    title = ""
    while len(rows) > 1 and not header and _has_no_vector(rows[0].cells):
        cells = rows.pop(0).cells
        if len(cells) == width and any(cells[1:]):
            header = cells
        elif not cells[0].startswith("sep="):
            title = title or cells[0]
    samples = list(zip(*(row.cells for row in rows if len(row.cells) == width), strict=True))
    filled = [column for column, cells in enumerate(samples) if any(cells) or (header and header[column])]
    numbers = [column for column in filled if _mostly(_NUMERIC, samples[column])]
    packed = [column for column in filled[1:] if column not in numbers and _mostly(_PACKED, samples[column])]
    texts = [column for column in filled if column not in numbers + packed]
    if not numbers + packed or (len(texts) > 1 and not header):
        return None

    has_keys = _mostly(re.compile(r"[^\W_]+"), samples[0]) or (header and not header[0])
    word_column = named_columns(header, WORD_ROLE).get("word", texts[0] if texts else 0 if has_keys else None)
    if header:
        numbers = [column for column in numbers if not is_bookkeeping(header[column], first=column == 0)]
    elif word_column == 1 and all(map(str.isdecimal, samples[0])):
        numbers = numbers[1:]  # row numbers
    values = [column for column in numbers if column != word_column]
    if len(packed) == 1 and not values and word_column is not None:
        values, dim = packed, mode(len(re.findall(r"[-+.\deE]+", cell)) for cell in samples[packed[0]])
    elif len(values) >= max(2, len(texts)) and not packed:
        # Text among the values is a fault for the reader to name.
        values = [column for column in filled if values[0] <= column <= values[-1] and column != word_column]
        dim = len(values)
    else:
        return None
    digits = "".join(cell for column in values for cell in samples[column])
    mark = "," if digits.count(",") > digits.count(".") and values != packed else "."
    return Layout(dialect, mark, rows[0].line - 1, title, width, word_column, values, dim)


def _has_no_vector(cells: list[str]) -> bool:
    """Whether the row is text, or the numbers 0, 1, 2 that pandas gives to columns."""
    numbers = [number for cell in cells if (number := as_number(cell)) is not None]
    if len(numbers) > 1 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1))):
        is_named = named_columns(cells, WORD_ROLE) or is_bookkeeping(cells[0], first=True)
        return len(numbers) >= min(8, len(cells)) or bool(is_named)
    if len(cells) == 1:
        return not _PACKED.search(cells[0][-40:])
    return not any(_NUMERIC.fullmatch(cell) or _PACKED.fullmatch(cell) for cell in cells[1:])


def _mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)
