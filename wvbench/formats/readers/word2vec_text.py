"""word2vec text and fastText's .vec: the row count and dimension, then a word and its values a line."""

import re
from pathlib import Path

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.vectors import Vectors
from wvbench.formats import lines
from wvbench.formats.faults import naming
from wvbench.formats.options import Options
from wvbench.formats.writing import write_lines
from wvbench.io.limits import check_shape, truncated
from wvbench.io.source import Source

UNWRITABLE = r"[ \t\n\r]"

HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(-?\d{1,30})[ \t]+(-?\d{1,30})[ \t]*(?:\r?\n|\r|\Z)")
_NOT_TEXT = re.compile(rb"[^\t\n\r -~]")


def matches(source: Source) -> bool:
    header = HEADER.match(source.head)
    if header is None:
        return False
    body = source.head[header.end() :]
    rows = [re.findall(rb"[ \t]+([^ \t\r]+)", line.replace(b",", b".")) for line in lines.sample(body, 20)]
    numeric = sum(2 * sum(bool(lines.NUMBER.fullmatch(field)) for field in row) > len(row) for row in rows)
    if 2 * numeric >= len(rows):
        return True
    # Printable text without numbers is a faulty text file, unless it has the exact length of a binary one.
    return not _NOT_TEXT.search(source.head) and not _fits_binary(body, int(header[1]), int(header[2]))


def _fits_binary(body: bytes, count: int, dim: int) -> bool:
    is_small = 0 < 4 * dim * count < len(body) and dim > 0
    return is_small and bool(re.fullmatch(rb"(?s)(?:[^ ]*+ .{%d}){%d}\n?" % (4 * dim, count), body))


def read(source: Source, options: Options) -> Vectors:
    declared, dim, start = read_header(source)
    # Small files are read on, as their last line makes a better message.
    if source.size and source.size > lines.BLOCK_BYTES and (declared - 1) * 2 * dim > source.size:
        raise truncated(f"line 1 declares {declared:,} rows of {dim:,} values, more than it could hold")
    try:
        table = lines.read_lines(source, start, dim)
    except lines.BadLine as error:
        if not error.is_cut:
            raise
        ending = f"it ends within line {error.line}, which {error.fault}"
        raise truncated(f"{declared:,} rows declared, but {ending}") from None
    if len(table.words) < declared and not table.is_closed:
        raise truncated(f"{declared:,} rows declared, but it ends within line {table.lines}")
    check_count(source, declared, len(table.words), f"line {table.lines}")
    return Vectors(table.words, table.matrix)


def read_header(source: Source) -> tuple[int, int, int]:
    """The declared rows and dimension, and the byte at which the first row starts."""
    header = HEADER.match(source.head)
    if header is None:
        raise WvbenchError("line 1 is not a word2vec header (a row count and a dimension)")
    with naming("line 1"):
        check_shape(int(header[1]), int(header[2]))
    return int(header[1]), int(header[2]), header.end()


def check_count(source: Source, declared: int, found: int, end: str) -> None:
    """Several writers miscount by one. A larger gap means that rows were lost, or files joined."""
    if found < declared - 1:
        raise truncated(f"{declared:,} rows declared, but it ends after {end}")
    if found > declared + 1:
        raise WvbenchError(f"line 1 declares {declared:,} rows, but the file has {found:,}")
    if found and found != declared:
        warn(f"{source.name}: line 1 declares {declared:,} rows, but the file has {found:,}")


def write(vectors: Vectors, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        write_lines(file, vectors.matrix, " ", vectors.words)
