"""word2vec text and fastText's .vec: the row count and dimension, then a word and its values a line."""

import re
from pathlib import Path

from wvbench.core.vectors import Vectors
from wvbench.formats import lines
from wvbench.formats.rows import check_count, checked_header, word2vec_header
from wvbench.formats.writing import write_lines
from wvbench.io.limits import truncated
from wvbench.io.source import Options, Source

UNWRITABLE = r"[ \t\n\r]"

_NOT_TEXT = re.compile(rb"[^\t\n\r -~]")


def matches(source: Source) -> bool:
    header = word2vec_header(source.head)
    if header is None:
        return False
    count, dim, start = header
    rows = [
        re.findall(rb"[ \t]+([^ \t\r]+)", row.replace(b",", b"."))
        for row in lines.sample(source.head[start:], 20)
    ]
    numeric = sum(2 * sum(bool(lines.NUMBER.fullmatch(field)) for field in row) > len(row) for row in rows)
    if 2 * numeric >= len(rows):
        return True
    # Printable text without numbers is a faulty text file, unless it has the exact length of a binary one.
    return not _NOT_TEXT.search(source.head) and not _fits_binary(source.head[start:], count, dim)


def _fits_binary(body: bytes, count: int, dim: int) -> bool:
    is_small = 0 < 4 * dim * count < len(body) and dim > 0
    return is_small and bool(re.fullmatch(rb"(?s)(?:[^ ]*+ .{%d}){%d}\n?" % (4 * dim, count), body))


def read(source: Source, options: Options) -> Vectors:
    declared, dim, start = checked_header(source)
    # Small files are read on, as their last line makes a better message.
    if source.size and source.size > lines.BLOCK_BYTES and (declared - 1) * 2 * dim > source.size:
        raise truncated(f"line 1 declares {declared:,} rows of {dim:,} values, more than it could hold")
    try:
        table = lines.read_table(source, start, dim)
    except lines.BadLine as error:
        if not error.is_cut:
            raise
        raise truncated(
            f"{declared:,} rows declared, but it ends within line {error.line}, which {error.fault}"
        ) from None
    if len(table.words) < declared and not table.is_closed:
        raise truncated(f"{declared:,} rows declared, but it ends within line {table.lines}")
    check_count(source, declared, len(table.words), f"line {table.lines}")
    return Vectors(table.words, table.matrix)


def write(vectors: Vectors, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        write_lines(file, vectors.matrix, " ", vectors.words)
