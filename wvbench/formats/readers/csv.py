"""CSV and TSV: a column of words, and a column for each dimension or one that holds whole vectors."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.vectors import Vectors
from wvbench.formats import lines
from wvbench.formats.csv_layout import Layout, detect
from wvbench.formats.lines import BadLine, ParsedLines
from wvbench.formats.options import Options
from wvbench.formats.word_lists import word_list
from wvbench.io.limits import MAX_LINE_BYTES
from wvbench.io.source import HEAD_BYTES, Source

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PUNCTUATION_TO_SPACES = bytes.maketrans(b"[](){},\r\n", b" " * 9)


def matches(source: Source) -> bool:
    return detect(source.head, is_whole=len(source.head) < HEAD_BYTES) is not None


def read(source: Source, options: Options) -> Vectors:
    layout = detect(lines.first_block(source), is_whole=True)
    if layout is None:
        raise WvbenchError("it is not a table of words and numbers split by commas, semicolons or tabs")
    if layout.title:
        warn(f"{source.name}: the line {layout.title[:60]!r} has no numbers, and is skipped as a title")
    start = sum(map(len, source.head.splitlines(keepends=True)[: layout.skipped_lines]))
    blocks = lines.blocks(source, start)
    blocks = _whole_records(blocks) if layout.dialect.is_quoted else blocks
    table = lines.gather(source, start, layout.dim, blocks, partial(_parse, layout))
    if layout.word_column is None:
        return Vectors(word_list(source, options, [len(table.matrix)]), table.matrix)
    return Vectors(table.words if layout.dialect.is_quoted else _unquoted(table.words), table.matrix)


def _whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Join blocks that were cut at a line break inside quotes."""
    pending = b""
    for block in blocks:
        pending += block
        if pending.count(b'"') % 2 == 0 or len(pending) > MAX_LINE_BYTES:
            yield pending
            pending = b""
    if pending:
        yield pending


def _unquoted(words: list[str]) -> list[str]:
    """A writer that quotes does so for every word, or for exactly those that need it."""
    marked = [word for word in words if '"' in word]
    needed = len(marked) == len(words) or all(re.search('[",]', word[1:-1]) for word in marked)
    if not needed or not all(map(_QUOTED.fullmatch, marked)):
        return words
    return [word[1:-1].replace('""', '"') if '"' in word else word for word in words]


def _parse(layout: Layout, block: bytes) -> ParsedLines:
    lines.refuse_endless(block)
    try:
        return _parse_fast(layout, block, block.count(b"\n"))
    except (ValueError, BadLine):
        pass
    _refuse_faults(layout, block)
    # No row is at fault, so what stopped Arrow was a row of empty cells, as spreadsheets leave them.
    filled = re.sub(rb"(?m)^[\s%b]*$" % re.escape(layout.dialect.delimiter).encode(), b"", block)
    return _parse_fast(layout, filled, block.count(b"\n"))


def _parse_fast(layout: Layout, block: bytes, line_count: int) -> ParsedLines:
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

    values = list(map(str, layout.value_columns))
    types: dict[str, Any] = dict.fromkeys(values, pa.binary() if layout.is_packed else pa.float32())
    if layout.word_column is not None:
        types[str(layout.word_column)] = pa.binary()
    names = list(map(str, range(layout.width)))
    table = read_csv(
        pa.py_buffer(block or b"\n"),
        ReadOptions(use_threads=False, block_size=len(block) + 2, column_names=names),
        ParseOptions(
            delimiter=layout.dialect.delimiter,
            quote_char=layout.dialect.is_quoted and '"',
            newlines_in_values=True,
        ),
        ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[], decimal_point=layout.decimal_mark
        ),
    )
    if not len(table):
        return ParsedLines([], np.empty((0, layout.dim), np.float32), line_count)
    if layout.is_packed:
        cells = [cell.translate(_PUNCTUATION_TO_SPACES) for cell in table[values[0]].to_pylist()]
        matrix = lines.parse(b"\n".join([*cells, b""]), layout.dim, labelled=False).matrix
    else:
        matrix = np.asarray(table.select(values).combine_chunks().to_batches()[0].to_tensor())
    if len(matrix) != len(table) or not np.isfinite(matrix).all():
        raise ValueError("a vector is empty, or too large for float32")
    words = [] if layout.word_column is None else table[str(layout.word_column)].to_pylist()
    return ParsedLines([word.decode(errors="replace") for word in words], matrix, line_count)


def _refuse_faults(layout: Layout, block: bytes) -> None:
    """Go through the rows one by one, to name the line that Arrow stopped at."""
    reader, line = layout.dialect.records(block.decode(errors="replace")), 0
    try:
        for cells in reader:
            if len(cells) != layout.width and reader.line_num > line + 1:
                raise csv.Error
            if "".join(cells).strip() and (fault := _fault(layout, cells)):
                raise BadLine(line, fault)
            line = reader.line_num
    except csv.Error:
        raise BadLine(line, "opens a quote that it does not close") from None


def _fault(layout: Layout, cells: list[str]) -> str | None:
    if len(cells) != layout.width:
        return lines.miscount(max(0, layout.dim + len(cells) - layout.width), layout.dim)
    values = [cells[at].encode() for at in layout.value_columns]
    if layout.is_packed:
        values = values[0].translate(_PUNCTUATION_TO_SPACES).split()
    if len(values) != layout.dim:
        return lines.miscount(len(values), layout.dim)
    swap = bytes.maketrans(layout.decimal_mark.encode() + b".", b"." + layout.decimal_mark.encode())
    for value in values:
        if not lines.NUMBER.fullmatch(number := value.strip().translate(swap)):
            return lines.not_a_number(value.decode())
        if not abs(float(number)) <= float(np.finfo(np.float32).max):
            return lines.non_finite(None if layout.word_column is None else cells[layout.word_column])
    return None
