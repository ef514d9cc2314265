"""The words of a matrix that has none: named with `--vocab`, or found beside it."""

import csv
import json
import re
from collections.abc import Collection
from itertools import zip_longest
from pathlib import Path
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import words_by_row
from wvbench.formats import names, npy_arrays, unpickling
from wvbench.formats.faults import naming
from wvbench.formats.lines import sample
from wvbench.formats.options import Options
from wvbench.formats.tensors import WORD_ROLE, choose_words
from wvbench.io.compression import as_utf8, unwrap
from wvbench.io.limits import MAX_WORD_BYTES
from wvbench.io.source import DiskSource, Source
from wvbench.io.tables import Role, Row, detect_dialect, find_header, named_columns

_COUNTED = re.compile(r"(.*) \d+")
_WHOLE_NUMBER = re.compile(r" *(\d+)([.,]0+)? *")  # pandas writes 12.0 in a column that once had a gap
_ROLES = WORD_ROLE | {"index": Role("row (word|token)?(index|idx|id)", required=False)}

WordList = list[str] | dict[int, str]
"""The words in the order of their rows, or by the numbers that the file gives them."""


def word_list(matrix: Source, options: Options, heights: Collection[int]) -> WordList:
    """The list that goes with a matrix of one of these heights; failing that, the likeliest list."""
    files = [DiskSource(Path(options.vocab))] if options.vocab else beside(matrix)
    if not files:
        raise WvbenchError("it has no words, and no word list lies beside it: name one with --vocab")
    lists = {file.name: _read(file, options, heights) for file in files}
    fitting = {name: words for name, words in lists.items() if fits(words, heights)} or lists
    first, *others = fitting.values()
    if any(words != first for words in others):
        raise WvbenchError(f"the word lists {' and '.join(fitting)} differ: name the right one with --vocab")
    return first


def fits(words: WordList, heights: Collection[int]) -> bool:
    """Whether the last word has the last row. Numbers may start at 1, or skip rows that are for padding."""
    if isinstance(words, dict) and max(words, default=-1) + 1 in heights:
        return True
    return len(words) in heights and (isinstance(words, list) or max(words, default=0) == len(words))


def decoded(words: unpickling.RawWords, options: Options) -> WordList:
    if isinstance(words, dict):
        return dict(zip(words, options.decode_all(words.values()), strict=True))
    return options.decode_all(words)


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


def _spellings(words: WordList) -> Collection[str]:
    return words.values() if isinstance(words, dict) else words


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
    is_text = b"\0" not in file.head and not unpickling.START.match(file.head)
    return is_text and not any(len(re.findall(rb"\d\.\d", row)) > 2 for row in rows)


def _read(file: Source, options: Options, heights: Collection[int]) -> WordList:
    with naming(f"the word list {file.name}"):
        try:
            words = _parse(unwrap(file), options, heights)
        except (ValueError, csv.Error) as error:
            raise WvbenchError(error) from error
        if max(map(len, _spellings(words)), default=0) > MAX_WORD_BYTES:
            raise WvbenchError(f"a word is over {MAX_WORD_BYTES:,} characters long")
    return list(words.values()) if isinstance(words, dict) and set(words) == set(range(len(words))) else words


def _parse(file: Source, options: Options, heights: Collection[int]) -> WordList:
    if file.head.startswith(npy_arrays.MAGIC):
        return decoded(npy_arrays.read_words(file), options)
    if unpickling.START.match(file.head):
        return decoded(_from_pickle(file), options)
    file = as_utf8(file, options.encoding)
    if file.head[:200].count(b"\0") > 3:
        raise WvbenchError("it is not UTF-8 text; name its encoding with --encoding")
    if ".json" in file.name.lower():
        return _from_json(json.loads(file.read().decode("utf-8-sig", errors="replace")))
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
    elif all(map(_COUNTED.fullmatch, lines := without_padding(lines))):
        rows = [line.rsplit(" ", 1) for line in lines]
    else:
        return [lines]
    return [without_padding(list(column)) for column in zip_longest(*rows, fillvalue="")] or [[]]


def without_padding(lines: list[str]) -> list[str]:
    """Spaces around words are an accident, unless they tell two words apart."""
    joined = "\n".join(["", *lines, ""])
    if " \n" not in joined and "\n " not in joined:
        return lines
    bare = [line.strip(" ") or line for line in lines]
    return bare if len(set(bare)) == len(set(lines)) else lines


def _from_columns(columns: list[list[str]], heights: Collection[int]) -> WordList:
    """The column that is headed as words, or else the first that is not all numbers."""
    start = _first_data_row(columns, heights)
    header = [column[start - 1] if start else "" for column in columns]
    named = named_columns(header, _ROLES)
    columns = [column[start:] for column in columns]
    texts = (column for column in columns if not all(map(_WHOLE_NUMBER.fullmatch, column)))
    words = columns[named["word"]] if "word" in named else next(texts, columns[0])
    if "index" in named:
        return _by_index(words, columns[named["index"]], header[named["index"]], heights)
    unnamed = (
        column for column, name in zip(columns, header, strict=True) if not name and column is not words
    )
    if any(map(_is_shuffled_numbering, unnamed)):
        raise WvbenchError(
            "a column without a name could number the rows; head it 'index' if it does, and 'rank' if not"
        )
    return words


def _by_index(words: list[str], cells: list[str], name: str, heights: Collection[int]) -> WordList:
    by_row = dict(zip(_whole_numbers(cells), words, strict=False))
    if len(by_row) == len(words) and (fits(by_row, heights) or fits(by_row, [len(words)])):
        return dict(sorted(by_row.items()))
    if name.lower() == "id" or (
        by_row and list(by_row) == sorted(by_row)
    ):  # a database's keys, or an older table's
        return words
    raise WvbenchError(f"its column {name!r} does not give each word a row of the matrix")


def _whole_numbers(cells: list[str]) -> list[int]:
    """The column's numbers, or nothing if a cell holds anything else."""
    numbers = [int(match[1]) for cell in cells if (match := _WHOLE_NUMBER.fullmatch(cell))]
    return numbers if len(numbers) == len(cells) else []


def _is_shuffled_numbering(cells: list[str]) -> bool:
    numbers = _whole_numbers(cells)
    ordered = sorted(numbers)
    could_be_counts = numbers == ordered[::-1] and 0 not in numbers
    is_numbering = ordered in (list(range(len(cells))), list(range(1, len(cells) + 1)))
    return is_numbering and numbers != ordered and not could_be_counts


def _first_data_row(columns: list[list[str]], heights: Collection[int]) -> int:
    """A header can look like any other row, so the count of rows below it must fit, or its names be known."""
    top = [Row(0, list(cells)) for cells in zip(*(column[:40] for column in columns), strict=True)]
    header = find_header(top, _ROLES)
    if header is None and len(columns) > 1 and len(columns[0]) - 1 in heights:
        header = 0  # the projector's metadata has a header of any names
    if header is None or any(map(_WHOLE_NUMBER.fullmatch, top[header].cells[1:])):
        return 0
    count_fits = len(columns[0]) - header - 1 in heights and len(columns[0]) not in heights
    return header + 1 if count_fits or (header == 0 and len(columns) > 1) else 0


def _from_json(content: Any) -> WordList:
    if isinstance(content, dict) and not all(type(row) is int for row in content.values()):
        content = {int(row) if row.isdecimal() else row: word for row, word in content.items()}
    words = words_by_row(content) if isinstance(content, dict) else content
    if not isinstance(words, list | dict) or set(map(type, _spellings(words))) != {str}:
        raise WvbenchError("it is neither a list of words nor a map between words and rows")
    return words


def _from_pickle(file: Source) -> unpickling.RawWords:
    """The pickle may hold other things beside the words, as a Keras tokenizer does."""
    with file.open() as stream:
        _, texts = unpickling.arrays_in(unpickling.load(stream))
    if not texts:
        raise WvbenchError("the pickle holds neither a list of words nor a map between words and rows")
    return texts[choose_words(list(texts))]
