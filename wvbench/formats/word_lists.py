"""The words of a matrix that has none: named with `--vocab`, or found beside it."""

import csv
import re
from collections.abc import Collection
from itertools import zip_longest
from pathlib import Path
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.formats import names, npy_arrays
from wvbench.formats.faults import naming
from wvbench.formats.lines import sample
from wvbench.formats.options import Options
from wvbench.formats.tensors import WORD_ROLE
from wvbench.io.compression import unwrap
from wvbench.io.limits import MAX_WORD_BYTES
from wvbench.io.source import DiskSource, Source
from wvbench.io.tables import Role, Row, detect_dialect, find_header, named_columns

_COUNTED = re.compile(r"(.*) \d+")
_ROLES = WORD_ROLE | {"index": Role("row (word|token)?(index|idx|id)", required=False)}


def word_list(matrix: Source, options: Options, heights: Collection[int]) -> list[str]:
    """The list that goes with a matrix of one of these heights; failing that, the likeliest list."""
    files = [DiskSource(Path(options.vocab))] if options.vocab else beside(matrix)
    if not files:
        raise WvbenchError("it has no words, and no word list lies beside it: name one with --vocab")
    lists = {file.name: _read(file, heights) for file in files}
    fitting = {name: words for name, words in lists.items() if len(words) in heights} or lists
    first, *others = fitting.values()
    if any(words != first for words in others):
        raise WvbenchError(f"the word lists {' and '.join(fitting)} differ: name the right one with --vocab")
    return first


def beside(matrix: Source) -> list[Source]:
    """The neighbours whose names mark them most plainly as this file's word list."""
    ranked: dict[int, list[Source]] = {}
    for name, file in matrix.parent.entries.items():
        rank = names.word_list_rank(name, matrix.name)
        if rank is not None and not file.is_folder and _could_be_list(file):
            ranked.setdefault(rank, []).append(file)
    return ranked[min(ranked)] if ranked else []


def split_lines(content: bytes) -> list[str]:
    """Unlike `str.splitlines`, this keeps the many Unicode line breaks that words contain."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n" if "\n" in text else "\r") if text else []


def _could_be_list(file: Source) -> bool:
    file = unwrap(file)
    if file.head.startswith(npy_arrays.MAGIC):
        return npy_arrays.holds_words(file)
    if names.is_word_list(file.name):
        return True
    # A file that only shares the matrix's name may as well be its settings, or the same vectors as text.
    if ".json" in file.name.lower():
        return bool(re.match(rb'\W*(\[|{\s*"[^"]*"\s*:\s*\d+\s*,\s*"[^"]*"\s*:\s*\d+\s*,)', file.head))
    rows = sample(file.head)
    return b"\0" not in file.head and not any(len(re.findall(rb"\d\.\d", row)) > 2 for row in rows)


def _read(file: Source, heights: Collection[int]) -> list[str]:
    with naming(f"the word list {file.name}"):
        try:
            words = _parse(unwrap(file), heights)
        except (ValueError, csv.Error) as error:
            raise WvbenchError(error) from error
        if max(map(len, words), default=0) > MAX_WORD_BYTES:
            raise WvbenchError(f"a word is over {MAX_WORD_BYTES:,} characters long")
    return words


def _parse(file: Source, heights: Collection[int]) -> list[str]:
    if file.head.startswith(npy_arrays.MAGIC):
        return npy_arrays.read_words(file)
    if file.head[:200].count(b"\0") > 3:
        raise WvbenchError("it is not UTF-8 text; save it as UTF-8")
    if ".json" in file.name.lower():
        return _from_json(file.json())
    lines = split_lines(file.read())
    if len(lines) not in heights and len(lines) - 1 not in heights:
        lines = [line for line in lines if line.strip(" \t")]
    elif len(lines) not in heights and not lines[-1].strip(" \t"):
        lines.pop()
    return _from_columns(_columns(lines, file.name.lower()), heights) if lines else []


def _columns(lines: list[str], file_name: str) -> list[list[str]]:
    """Commas separate columns only in a CSV file, as they are common in words."""
    if ".csv" in file_name or ("\t" in lines[-1] and detect_dialect(lines).delimiter == "\t"):
        rows = [row.cells for row in detect_dialect(lines, fallback=",").raw_rows(lines) if any(row.cells)]
    elif ".tsv" in file_name:  # the projector's labels are taken as they are
        return [lines]
    elif all(map(_COUNTED.fullmatch, lines := _without_padding(lines))):
        rows = [line.rsplit(" ", 1) for line in lines]
    else:
        return [lines]
    return [_without_padding(list(column)) for column in zip_longest(*rows, fillvalue="")] or [[]]


def _without_padding(lines: list[str]) -> list[str]:
    """Spaces at the ends of lines are an accident, unless they tell two words apart."""
    bare = [line.rstrip(" ") or line for line in lines]
    return bare if bare == lines or len(set(bare)) == len(set(lines)) else lines


def _from_columns(columns: list[list[str]], heights: Collection[int]) -> list[str]:
    """The column that is headed as words, or else the first that is not all numbers."""
    start = _first_data_row(columns, heights)
    named = named_columns([column[start - 1] for column in columns], _ROLES) if start else {}
    columns = [column[start:] for column in columns]
    texts = (column for column in columns if not all(map(str.isdecimal, column)))
    words = columns[named["word"]] if "word" in named else next(texts, columns[0])
    if "index" in named and all(map(str.isdecimal, indices := columns[named["index"]])):
        rows = list(map(int, indices))
        if sorted(rows) in (list(range(len(rows))), list(range(1, len(rows) + 1))):
            return [word for _, word in sorted(zip(rows, words, strict=True))]
    return words


def _first_data_row(columns: list[list[str]], heights: Collection[int]) -> int:
    """A header can look like any other row, so the count of rows below it must fit, or its names be known."""
    top = [Row(0, list(cells)) for cells in zip(*(column[:40] for column in columns), strict=True)]
    header = find_header(top, _ROLES)
    if header is None and len(columns) > 1 and len(columns[0]) - 1 in heights:
        header = 0  # the projector's metadata has a header of any names
    if header is None or any(map(str.isdecimal, top[header].cells[1:])):
        return 0
    fits = len(columns[0]) - header - 1 in heights and len(columns[0]) not in heights
    return header + 1 if fits or (header == 0 and len(columns) > 1) else 0


def _from_json(content: Any) -> list[str]:
    if isinstance(content, dict) and content and all(type(row) is int for row in content.values()):
        pairs = sorted((row, word) for word, row in content.items())
    elif isinstance(content, dict) and all(map(str.isdecimal, content)):
        pairs = sorted((int(row), word) for row, word in content.items())
    else:
        pairs = list(enumerate(content)) if isinstance(content, list) else [(0, None)]
    if not all(isinstance(word, str) for _, word in pairs):
        raise WvbenchError("it is neither a list of words nor a map between words and rows")
    if [row for row, _ in pairs] != list(range(len(pairs))):
        raise WvbenchError(f"its rows are not the numbers from 0 to {len(pairs) - 1:,}, each once")
    return [word for _, word in pairs]
