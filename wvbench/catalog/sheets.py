"""Labelled data as rows of text cells, from CSV, TSV, CoNLL or JSON Lines."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wvbench.catalog.suite import Suite, option
from wvbench.catalog.tables import MAX_FILE_BYTES, Row
from wvbench.core.errors import WvbenchError, unknown, warn
from wvbench.io.files import read_text

ROLE_NAMES = {
    "text": "text|sentence|review|tweet|comment|message|utterance|content|body|review_text|phrase|headline",
    "label": "label|labels|sentiment|class|category|polarity|intent|topic|emotion|target|y",
    "tokens": "tokens|token|words|word|form|text|sentence",
    "tags": "ner_tags|ner_tag|ner|tags|tag|labels|label|entity|upos|pos_tags|pos",
    "sentence": "sentence_id|sent_id|sentence_#|sentence_no|sentence",
    "split": "split|subset|set|partition",
}
"""The usual names of each role's column, the likeliest first."""

JSON_SUFFIXES = (".jsonl", ".ndjson")
_LABEL_FIRST = re.compile(r"(__label__\S+|[-+]?\d+) +[^\t]+")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_PADDING = " \t\xa0"
_SAMPLE = 500
_PREAMBLE = 10


@dataclass
class Sheet:
    origin: str
    header: list[str]
    rows: list[Row]
    delimiter: str | None = None
    """None where the rows are records with named fields."""
    unit: str = "line"
    split: str | None = None

    @cached_property
    def width(self) -> int:
        return len(self.header) or _usual_width(self.rows)

    def place(self, row: Row) -> str:
        return f"{self.unit} {row.line}"

    def error(self, row: Row, cause: str) -> WvbenchError:
        return WvbenchError(f"{self.origin}: {self.place(row)}: {cause}")

    def sample(self, column: int) -> list[str]:
        """The column's filled cells, in rows from all over the sheet."""
        return [cell for row in self.rows[:: max(1, len(self.rows) // _SAMPLE)] if (cell := row.cell(column))]

    def named(self, role: str) -> int | None:
        """The column that has a usual name for this role."""
        names = list(map(_plain_name, self.header))
        return next((names.index(name) for name in ROLE_NAMES[role].split("|") if name in names), None)

    def column(self, role: str, suite: Suite) -> int | None:
        """The column that the suite gives for a role, or else the one named for it."""
        if role not in suite.columns:
            return self.named(role)
        wanted, names = suite.columns[role], list(map(_plain_name, self.header))
        if isinstance(wanted, str) and _plain_name(wanted) in names:
            return names.index(_plain_name(wanted))
        if str(wanted).isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise WvbenchError(
            f"{self.origin}: {unknown('column', str(wanted), self.header or ['their numbers'])}"
        )

    def unclear(self, role: str) -> WvbenchError:
        among = f" of {', '.join(map(repr, self.header))}" if self.header else ""
        mend = option(f"columns.{role}=NAME_OR_NUMBER")
        return WvbenchError(
            f"{self.origin}: it is not clear which column{among} holds the {role}; pass {mend}"
        )


def read_lines(path: Path, suite: Suite) -> list[str]:
    """The file's lines. Skipped ones are left blank, so that the others keep their numbers."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WvbenchError(f"{path}: a suite file may have at most {MAX_FILE_BYTES // 10**6} MB")
    return ["" if number < suite.skip else line for number, line in enumerate(read_text(path).split("\n"))]


def holds_json(path: Path, lines: list[str]) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES or bool(_JSON_START.match("".join(lines[:_SAMPLE])))


def read_sheet(path: Path, lines: list[str], suite: Suite) -> Sheet:
    if holds_json(path, lines):
        return from_records(str(path), _json_records(path, lines))
    delimiter = suite.delimiter
    if declared := re.fullmatch('"?sep=(.)"?', lines[0]):  # Excel's own hint
        delimiter, lines = delimiter or declared[1], ["", *lines[1:]]
    delimiter = delimiter or _delimiter(path, lines, suite)
    sheet = Sheet(str(path), [], _rows(path, lines, delimiter), delimiter)
    if suite.comments:
        sheet.rows = [row for row in sheet.rows if not row.cells[0].startswith("#")]
    return sheet


def from_records(origin: str, records: Iterable[tuple[int, Mapping[str, Any]]], unit: str = "line") -> Sheet:
    """A sheet of numbered records. A cell that is not text is spelled as JSON."""
    numbered = list(records)
    header = list(dict.fromkeys(key for _, record in numbered for key in record))
    rows = [Row(number, [_as_cell(record.get(key)) for key in header]) for number, record in numbered]
    return Sheet(origin, header, rows, unit=unit)


def with_header(sheet: Sheet, suite: Suite, roles: tuple[str, ...]) -> tuple[Sheet, list[Row]]:
    """The sheet with its row of column names taken out, if it has one; and the titles above that row."""
    if sheet.delimiter is None or suite.header is False:
        return sheet, []
    given = {_plain_name(name) for name in suite.columns.values() if not str(name).isdecimal()}
    usual = [set(ROLE_NAMES[role].split("|")) for role in roles]

    def is_header(row: Row) -> bool:
        names = set(map(_plain_name, row.cells))
        others = [each for each in sheet.rows[:_SAMPLE] if each.cells != row.cells]
        recurs = any(each.cell(at) == cell for each in others for at, cell in enumerate(row.cells) if cell)
        known = sum(bool(names & each) for each in usual)
        return len(row.cells) > 1 and (
            bool(names & given) or known == len(roles) or (known > 0 and not recurs)
        )

    found = (at for at, row in enumerate(sheet.rows[:_PREAMBLE]) if suite.header or is_header(row))
    if (at := next(found, None)) is None:
        return sheet, []
    header = sheet.rows[at].cells
    rows = [row for row in sheet.rows[at + 1 :] if row.cells != header]  # files that were joined repeat it
    return Sheet(sheet.origin, header, rows, sheet.delimiter), sheet.rows[:at]


def pass_over(sheet: Sheet, row: Row, role: str) -> None:
    if not row.cells[0].startswith("#"):
        warn(f"{sheet.origin}: line {row.line} is read as a {role}: {' '.join(row.cells)[:60]!r}")


def _plain_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().lstrip("# ").lower())


def _as_cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_records(path: Path, lines: list[str]) -> Iterable[tuple[int, Mapping[str, Any]]]:
    """The objects of a file, one to a line; or spread over lines, or in one array."""
    text, decoder = "\n".join(lines), json.JSONDecoder()
    between = re.compile(r"[\s,\[\]]*")
    line, counted, end = 1, 0, 0
    while (gap := between.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise WvbenchError(
                f"{path}: line {line}: not valid JSON ({getattr(error, 'msg', error)})"
            ) from error
        if not isinstance(record, dict):
            raise WvbenchError(f"{path}: line {line}: a JSON object is expected")
        yield line, record


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0] if rows else 0


def _delimiter(path: Path, lines: list[str], suite: Suite) -> str:
    """Of the separators that most rows hold, the one that cuts them most evenly; or else a space."""
    sample = [line for line in lines[: 4 * _SAMPLE] if line.strip() and not line.startswith("# ")]
    if sum(bool(_LABEL_FIRST.fullmatch(line)) for line in sample) > 0.9 * len(sample):
        return " "
    evenness = {}
    for delimiter in "\t;|,":
        cut = (line.replace('"', "") if delimiter == "\t" else line for line in sample)
        try:
            widths = Counter(map(len, csv.reader(cut, delimiter=delimiter, skipinitialspace=True)))
        except csv.Error:
            continue
        total = widths.total()
        if total - widths.pop(1, 0) > total / 2:
            evenness[delimiter] = max(widths.values()) / total + (delimiter == "\t")
    fallback = {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower(), " ")
    if fallback == " ":  # commas here and there are only punctuation
        evenness = {delimiter: share for delimiter, share in evenness.items() if share > 0.8}
    return max(evenness, key=evenness.__getitem__, default=fallback)


def _rows(path: Path, lines: list[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        rows = [Row(number, re.findall(r"[^ \t]+", line)) for number, line in enumerate(lines, 1)]
    else:
        rows = _tabbed_rows(path, lines) if delimiter == "\t" else _quoted_rows(path, lines, delimiter)
    for row in rows:
        row.cells[:] = [cell.strip(_PADDING) for cell in row.cells]
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells]


def _tabbed_rows(path: Path, lines: list[str]) -> list[Row]:
    """Tabs mostly come without quoting, so quotes span tabs and lines only where that evens the rows."""
    readings = [[Row(number, list(map(_unquoted, line.split("\t")))) for number, line in enumerate(lines, 1)]]
    if _uneven(readings[0]) and not any(row.cells[0] == '"' for row in readings[0]):
        with suppress(WvbenchError):
            readings.append(_quoted_rows(path, lines, "\t"))
    return min(readings, key=_uneven)


def _uneven(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if any(row.cells))
    return widths.total() - max(widths.values(), default=0)


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if cell[:1] == '"' and (match := _QUOTED.fullmatch(cell)) else cell


def _quoted_rows(path: Path, lines: list[str], delimiter: str) -> list[Row]:
    unpadded = re.compile(rf'(?<=[^"{re.escape(delimiter)}]") +(?={re.escape(delimiter)}|$)')
    ended = (unpadded.sub("", line) + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise WvbenchError(
            f"{path}: line {line}: a cell is not closed by its quotation mark ({error}); "
            'a quotation mark inside a cell is written ""'
        ) from error
    return rows
