"""The words of a matrix that has none: named with `--vocab`, or found beside it."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.formats import names, npy_arrays
from wvbench.formats.lines import sample
from wvbench.formats.options import Options
from wvbench.io.compression import unwrap
from wvbench.io.limits import MAX_WORD_BYTES
from wvbench.io.source import DiskSource, Source

_COUNTED = re.compile(r"(.*) \d+")
_HEADINGS = ("word", "words", "token", "tokens", "label", "labels", "name", "key", "term", "text", "vocab")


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
    try:
        words = _parse(unwrap(file), heights)
        if max(map(len, words), default=0) > MAX_WORD_BYTES:
            raise WvbenchError(f"a word is over {MAX_WORD_BYTES:,} characters long")
    except OSError as error:
        raise WvbenchError(f"the word list {file.name}: {error.strerror}") from error
    except (WvbenchError, ValueError, csv.Error) as error:
        raise WvbenchError(f"the word list {file.name}: {error}") from error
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
    if ".csv" in file.name.lower() and lines:
        rows = csv.reader(io.StringIO("\n".join(lines)), delimiter=max(",;\t", key=lines[0].count))
        return _from_columns([row for row in rows if "".join(row).strip()], heights)
    if all("\t" in line for line in lines):
        return _from_columns([line.split("\t") for line in lines], heights)
    if ".tsv" not in file.name.lower():  # the projector's labels are taken as they are
        lines = _without_padding(lines)
        if all(map(_COUNTED.fullmatch, lines)):
            return _from_columns([line.rsplit(" ", 1) for line in lines], heights)
    return lines[1:] if len(lines) - 1 in heights and lines[0].lower() in _HEADINGS else lines


def _without_padding(lines: list[str]) -> list[str]:
    """Spaces at the ends of lines are an accident, unless they tell two words apart."""
    bare = [line.rstrip(" ") or line for line in lines]
    return bare if bare == lines or len(set(bare)) == len(set(lines)) else lines


def _from_columns(rows: list[list[str]], heights: Collection[int]) -> list[str]:
    """The column that is headed as words, or else the first that is not all numbers."""
    if not rows:
        return []
    headings = [cell.strip().lower() for cell in rows[0]]
    is_named = any(heading in _HEADINGS for heading in headings)
    could_be_header = is_named if len(headings) == 1 else not any(map(str.isdecimal, headings[1:]))
    # Names over several columns are a header even when the count then falls short, which is reported.
    has_header = could_be_header and (len(rows) not in heights or (is_named and len(headings) > 1))
    columns = [list(column) for column in zip(*rows[has_header:], strict=False)] or [[]]
    numbers = [column for column in columns if all(map(str.isdecimal, column))]
    named = [columns[at] for name in _HEADINGS for at in range(len(columns)) if headings[at] == name]
    words = next((each for each in named * has_header + columns if each not in numbers), columns[0])
    # A column that holds every row number once says which row each word has. Counts do not include 0.
    rows_of = [list(map(int, column)) for column in numbers if column is not words and "0" in column]
    order = next((each for each in rows_of if sorted(each) == list(range(len(words)))), None)
    return words if order is None else [word for _, word in sorted(zip(order, words, strict=True))]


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
