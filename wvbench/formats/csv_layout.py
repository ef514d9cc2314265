"""Which delimiter, header and columns a table of vectors has, judged by its first rows."""

import csv
import io
import re
from dataclasses import dataclass
from statistics import mode
from typing import Any

from wvbench.formats.lines import BOM, NUMBER
from wvbench.formats.tensors import WORD_NAMES, is_bookkeeping

_SAMPLE_ROWS = 60
_PACKED = re.compile(r"\s*[\[({]?\s*[-+.\d][-+.\deE]*([\s,]+[-+.\d][-+.\deE]*)+[\s,]*[\])}]?\s*")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    is_quoted: bool
    decimal_mark: str
    skipped_lines: int
    """The header, with any title above it."""
    width: int
    word_column: int | None
    value_columns: list[int]
    packed_dim: int
    """The count of values in the only value column, if each of its cells holds a whole vector."""

    def is_number(self, cell: str) -> bool:
        return _is_number(cell, self.decimal_mark)


def records(text: str, delimiter: str, is_quoted: bool) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quoting=quoting)


def detect(head: bytes, *, is_whole: bool) -> Layout | None:
    text = head.removeprefix(BOM).decode(errors="replace")
    layouts = (_detect(text, delimiter, is_whole) for delimiter in "\t;,|" if delimiter in text)
    return next(filter(None, layouts), None)


def _detect(text: str, delimiter: str, is_whole: bool) -> Layout | None:
    # Tab-separated words may be bare quotes. Unless numbers are quoted too, the reader undoes quoting later.
    is_quoted = delimiter != "\t" or bool(re.search(r'\t"(-?\d[\d.,]*"\t|\[[-\d. ])', text))
    reader, rows = records(text, delimiter, is_quoted), []
    try:
        for _ in range(_SAMPLE_ROWS):
            before, cells = reader.line_num, next(reader)
            if "".join(cells).strip():
                rows.append((before, cells))
    except StopIteration:
        rows = rows if is_whole or len(rows) < 3 else rows[:-1]
    except csv.Error:
        return None
    has_commas = any(re.fullmatch(r"\s*[-+]?\d+,\d+\s*", cell) for _, cells in rows for cell in cells[1:-1])
    has_points = any("." in cell and _is_number(cell, ".") for _, cells in rows for cell in cells[1:-1])
    mark = "," if has_commas and not has_points else "."

    header: list[str] = []
    while len(rows) > 1 and _is_heading(rows[0][1], rows[1][1], mark):
        header = rows.pop(0)[1]
        if len(header) == mode(len(cells) for _, cells in rows) and "".join(header[1:]):
            break
    if not rows:
        return None
    width = mode(len(cells) for _, cells in rows)
    columns = list(zip(*(cells for _, cells in rows if len(cells) == width), strict=True))
    names = [name.strip(' "') for name in header] if len(header) == width else None
    filled = [at for at, column in enumerate(columns) if "".join(column).strip() or (names and names[at])]
    numbers = [at for at in filled if _mostly([_is_number(cell, mark) for cell in columns[at]])]
    packed = [
        at for at in filled[1:] if at not in numbers and _mostly([_PACKED.fullmatch(c) for c in columns[at]])
    ]
    texts = [at for at in filled if at not in numbers and at not in packed]
    word_column = _word_column(columns, names, texts, numbers)
    if names:
        numbers = [at for at in numbers if not is_bookkeeping(names[at])]
    elif word_column == 1 and all(cell.strip().isdecimal() for cell in columns[0]):
        numbers = numbers[1:]  # row numbers
    values = [at for at in numbers if at != word_column]

    if len(packed) == 1 and not values and word_column is not None:
        sizes = [len(re.findall(r"[-+.\deE]+", cell)) for cell in columns[packed[0]]]
        return Layout(delimiter, is_quoted, ".", rows[0][0], width, word_column, packed, mode(sizes))
    if len(values) < 2 or packed or (len(texts) > 1 and not names) or len(texts) > len(values):
        return None
    # Text among the values is a fault for the reader to name, not a column to pass over.
    values = [at for at in filled if values[0] <= at <= values[-1] and at != word_column]
    return Layout(delimiter, is_quoted, mark, rows[0][0], width, word_column, values, 0)


def _word_column(
    columns: list[tuple[str, ...]], names: list[str] | None, texts: list[int], numbers: list[int]
) -> int | None:
    named = [at for at, name in enumerate(names or []) if name.lower() in WORD_NAMES]
    are_keys = _mostly([cell.strip(' "').isalnum() for cell in columns[0]]) or (names and not names[0])
    return next(iter(named + texts + ([0] if are_keys and numbers else [])), None)


def _is_heading(cells: list[str], below: list[str], mark: str) -> bool:
    """A title, a row of column names, or the numbers 0, 1, 2 that pandas gives to columns."""
    counted = [cell.strip(' "') for cell in cells if _is_number(cell, mark)]
    if len(counted) > 1 and counted in ([str(at + first) for at in range(len(counted))] for first in (0, 1)):
        is_labelled = cells[0].strip(' "').lower() in ("", *WORD_NAMES)
        return is_labelled or any(_is_number(cell, mark) and mark in cell for cell in below)
    return not any(_is_number(cell, mark) or _PACKED.fullmatch(cell) for cell in cells[1:]) and (
        len(cells) > 1 or not _PACKED.search(cells[0][-40:])
    )


def _is_number(cell: str, mark: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip().replace(mark, ".").encode()))


def _mostly(tests: list[object]) -> bool:
    return 2 * sum(map(bool, tests)) > len(tests)
