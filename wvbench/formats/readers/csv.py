"""CSV and TSV: a column of words, and a column for each dimension or one that holds whole vectors."""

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
from wvbench.formats.word_lists import without_padding, word_list
from wvbench.io.limits import MAX_LINE_BYTES
from wvbench.io.source import Source
from wvbench.io.tables import Row, as_number

_BLOCK_BYTES = 3 << 20  # Arrow has a cost for each column of each block
_LARGEST = float(np.finfo(np.float32).max)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PUNCTUATION_TO_SPACES = bytes.maketrans(b"[](){},\r\n", b" " * 9)


def matches(source: Source) -> bool:
    return detect(source.head) is not None


def read(source: Source, options: Options) -> Vectors:
    has_long_lines = source.head.count(b"\n") < 30
    layout = detect(lines.first_block(source) if has_long_lines else source.head)
    if layout is None:
        raise WvbenchError("it is not a table of words and numbers split by commas, semicolons or tabs")
    if layout.title:
        warn(f"{source.name}: the line {layout.title[:60]!r} has no numbers, and is skipped as a title")
    start = sum(map(len, source.head.splitlines(keepends=True)[: layout.skipped_lines]))
    blocks = lines.blocks(source, start, _BLOCK_BYTES)
    blocks = _whole_records(blocks) if layout.dialect.quoted else blocks
    table = lines.gather(source, start, layout.dim, blocks, partial(_parse, layout))
    if layout.word_column is None:
        return Vectors(word_list(source, options, [len(table.matrix)]), table.matrix)
    words = table.words if layout.dialect.quoted else _unquoted(table.words)
    return Vectors(without_padding(words), table.matrix)


def _whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Join blocks that were cut at a line break inside quotes."""
    pending = b""
    for block in blocks:
        pending += block
        if _count(pending, '"') % 2 == 0 or len(pending) > 4 * _BLOCK_BYTES + MAX_LINE_BYTES:
            yield pending
            pending = b""
    if pending:
        yield pending


def _count(block: bytes, character: str) -> int:
    """Faster than `bytes.count`, and other threads run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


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
        return _parse_with_arrow(layout, block)
    except (ValueError, BadLine):
        return _parse_row_by_row(layout, block)


def _parse_with_arrow(layout: Layout, block: bytes) -> ParsedLines:
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

    values = list(map(str, layout.value_columns))
    types: dict[str, Any] = dict.fromkeys(values, pa.binary() if layout.is_packed else pa.float32())
    if layout.word_column is not None:
        types[str(layout.word_column)] = pa.binary()
    names = list(map(str, range(layout.width)))
    table = read_csv(
        pa.py_buffer(block),
        ReadOptions(use_threads=False, block_size=len(block) + 2, column_names=names),
        ParseOptions(
            delimiter=layout.dialect.delimiter,
            quote_char=layout.dialect.quoted and '"',
            newlines_in_values=True,
        ),
        ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[], decimal_point=layout.decimal_mark
        ),
    )
    if not len(table):
        raise ValueError("the block has only blank lines")
    if layout.is_packed:
        cells = [cell.translate(_PUNCTUATION_TO_SPACES) for cell in table[values[0]].to_pylist()]
        matrix = lines.parse(b"\n".join([*cells, b""]), layout.dim, labelled=False).matrix
    else:
        matrix = np.asarray(table.select(values).combine_chunks().to_batches()[0].to_tensor())
    if len(matrix) != len(table) or not np.isfinite(matrix).all():
        raise ValueError("a vector is empty, or too large for float32")
    words = [] if layout.word_column is None else table[str(layout.word_column)].to_pylist()
    return ParsedLines([word.decode(errors="replace") for word in words], matrix, _count(block, "\n"))


def _parse_row_by_row(layout: Layout, block: bytes) -> ParsedLines:
    """For a block that Arrow refuses: skip the empty rows that spreadsheets leave, and name any fault."""
    text_lines = block.decode(errors="replace").removesuffix("\n").split("\n")
    words, vectors, next_line = [], [], 0
    try:
        for row in layout.dialect.raw_rows(text_lines):
            next_line = row.line + "".join(row.cells).count("\n")
            if "".join(row.cells).strip():
                vectors.append(_vector(layout, row))
                words += [] if layout.word_column is None else [row.cell(layout.word_column)]
    except BadLine:
        raise
    except WvbenchError:
        raise BadLine(next_line, "opens a quote that it does not close") from None
    return ParsedLines(words, np.array(vectors, np.float32).reshape(-1, layout.dim), len(text_lines))


def _vector(layout: Layout, row: Row) -> list[float]:
    values = [row.cell(column).strip() for column in layout.value_columns]
    if layout.is_packed:
        values = values[0].encode().translate(_PUNCTUATION_TO_SPACES).decode().split()
    if (count := len(values) + len(row.cells) - layout.width) != layout.dim:
        raise BadLine(row.line - 1, lines.miscount(max(0, count), layout.dim))
    numbers = []
    for value in values:
        number = as_number(value, layout.decimal_mark)
        if number is None and not re.fullmatch(r"(?i)[-+]?(nan|inf|infinity)", value):
            raise BadLine(row.line - 1, lines.not_a_number(value))
        if number is None or abs(number) > _LARGEST:
            word = None if layout.word_column is None else row.cell(layout.word_column)
            raise BadLine(row.line - 1, lines.non_finite(word))
        numbers.append(number)
    return numbers
