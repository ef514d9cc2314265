"""CSV and TSV: a column of words, and a column for each dimension or one that holds whole vectors."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from wvbench.errors import WvbenchError
from wvbench.formats import lines
from wvbench.formats.csv_layout import Layout, detect, records
from wvbench.formats.limits import MAX_LINE_BYTES
from wvbench.formats.lines import BadLine, Table
from wvbench.formats.source import HEAD_BYTES, Options, Source
from wvbench.formats.word_lists import word_list
from wvbench.vectors import Vectors

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PUNCTUATION_TO_SPACES = bytes.maketrans(b"[](){},\r\n", b" " * 9)


def matches(source: Source) -> bool:
    return detect(source.head, is_whole=len(source.head) < HEAD_BYTES) is not None


def read(source: Source, options: Options) -> Vectors:
    layout = detect(lines.first_block(source), is_whole=True)
    if layout is None:
        raise WvbenchError("it is not a table of words and numbers split by commas, semicolons or tabs")
    start = sum(map(len, source.head.splitlines(keepends=True)[: layout.skipped_lines]))
    blocks = lines.blocks(source, start)
    blocks = _whole_records(blocks) if layout.is_quoted else blocks
    dim = layout.packed_dim or len(layout.value_columns)
    table = lines.gather(source, start, dim, blocks, partial(_parse, layout))
    if layout.word_column is None:
        return Vectors(word_list(source, options, [len(table.matrix)]), table.matrix)
    return Vectors(table.words if layout.is_quoted else _unquoted(table.words), table.matrix)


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


def _parse(layout: Layout, block: bytes) -> Table:
    lines.refuse_endless(block)
    try:
        return _parse_fast(layout, block, block.count(b"\n"))
    except (ValueError, BadLine):
        pass
    _refuse_faults(layout, block)
    # No row is at fault, so what stopped Arrow was a row of empty cells, as spreadsheets leave them.
    filled = re.sub(rb"(?m)^[\s%b]*$" % re.escape(layout.delimiter).encode(), b"", block)
    return _parse_fast(layout, filled, block.count(b"\n"))


def _parse_fast(layout: Layout, block: bytes, line_count: int) -> Table:
    import pyarrow as pa
    from pyarrow import csv

    values = list(map(str, layout.value_columns))
    types: dict[str, Any] = dict.fromkeys(values, pa.binary() if layout.packed_dim else pa.float32())
    if layout.word_column is not None:
        types[str(layout.word_column)] = pa.binary()
    names = list(map(str, range(layout.width)))
    table = csv.read_csv(
        pa.py_buffer(block or b"\n"),
        csv.ReadOptions(use_threads=False, block_size=len(block) + 2, column_names=names),
        csv.ParseOptions(
            delimiter=layout.delimiter, quote_char=layout.is_quoted and '"', newlines_in_values=True
        ),
        csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[], decimal_point=layout.decimal_mark
        ),
    )
    if not len(table):
        return Table([], np.empty((0, layout.packed_dim or len(values)), np.float32), line_count)
    if layout.packed_dim:
        cells = [cell.translate(_PUNCTUATION_TO_SPACES) for cell in table[values[0]].to_pylist()]
        matrix = lines.parse(b"\n".join([*cells, b""]), layout.packed_dim, labelled=False).matrix
    else:
        matrix = np.asarray(table.select(values).combine_chunks().to_batches()[0].to_tensor())
    if len(matrix) != len(table) or not np.isfinite(matrix).all():
        raise ValueError("a vector is empty, or too large for float32")
    words = [] if layout.word_column is None else table[str(layout.word_column)].to_pylist()
    return Table([word.decode(errors="replace") for word in words], matrix, line_count)


def _refuse_faults(layout: Layout, block: bytes) -> None:
    """Go through the rows one by one, to name the line that Arrow stopped at."""
    reader = records(block.decode(errors="replace"), layout.delimiter, layout.is_quoted)
    line, dim = 0, layout.packed_dim or len(layout.value_columns)
    for cells in reader:
        if "".join(cells).strip():
            if len(cells) != layout.width:
                count = max(0, dim + len(cells) - layout.width)
                is_open = reader.line_num > line + 1
                raise BadLine(
                    line, "opens a quote that it does not close" if is_open else lines.miscount(count, dim)
                )
            values = [cells[at] for at in layout.value_columns]
            if layout.packed_dim:
                values = values[0].encode().translate(_PUNCTUATION_TO_SPACES).decode().split()
            if len(values) != dim:
                raise BadLine(line, lines.miscount(len(values), dim))
            for value in values:
                if not layout.is_number(value):
                    raise BadLine(line, lines.not_a_number(value))
                if not abs(float(value.replace(",", "."))) < 3.4e38:
                    word = None if layout.word_column is None else cells[layout.word_column]
                    raise BadLine(line, lines.non_finite(word))
        line = reader.line_num
