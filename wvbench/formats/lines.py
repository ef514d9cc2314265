"""Text of one row a line: a word, then numbers. Blocks of lines are parsed on every core.

A line's last `dim` fields are its vector and what precedes them is its word. So padded columns, tabs,
CRLF and words with spaces all take the one vectorised path.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.core.threads import map_ahead
from wvbench.core.vectors import Matrix
from wvbench.formats.rows import GrowingMatrix
from wvbench.io.limits import MAX_LINE_BYTES, check_shape
from wvbench.io.source import Source

BOM = b"\xef\xbb\xbf"
BLOCK_BYTES = 1 << 20
NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE)


class BadLine(WvbenchError):
    """A fault in one line. Blocks count lines from 0, and their reader adds the lines before them."""

    def __init__(self, line: int, fault: str) -> None:
        self.line, self.fault, self.is_cut = line, fault, False

    def __str__(self) -> str:
        return f"line {self.line} {self.fault}" + ("; the file is truncated there" if self.is_cut else "")


@dataclass
class ParsedLines:
    words: list[str]
    matrix: Matrix
    lines: int
    is_closed: bool = True
    """Whether the last line has its line end."""


def sample(head: bytes, count: int = 50) -> list[bytes]:
    """The first lines that are not blank."""
    lines = head.removeprefix(BOM).split(_line_end(head), count)[:count]
    return [line for line in lines if line.strip()]


def trailing_numbers(line: bytes) -> int:
    fields = line.split()[::-1]
    return next((count for count, field in enumerate(fields) if not NUMBER.fullmatch(field)), len(fields))


def read_lines(
    source: Source, start: int = 0, dim: int | None = None, *, labelled: bool = True
) -> ParsedLines:
    """Parse from byte `start` on. Without `dim`, it is the first lines' commonest count of values."""
    width = dim or _infer_dim(first_block(source), labelled)
    return gather(source, start, width, blocks(source, start), lambda block: parse(block, width, labelled))


def gather(
    source: Source, start: int, dim: int, parts: Iterable[bytes], parse_part: Callable[[bytes], ParsedLines]
) -> ParsedLines:
    """Join the tables of the parts, which follow one another in the file from byte `start`."""
    lines, words = source.head.count(_line_end(source.head), 0, start), []
    rows, is_closed = GrowingMatrix(dim), True
    try:
        with progress(f"Reading {source.name}", source.size) as advance:
            for size, table in map_ahead(lambda part: (len(part), parse_part(part)), parts):
                rows.add(table.matrix)
                words += table.words
                lines += table.lines
                is_closed = table.is_closed
                advance(size)
    except BadLine as error:
        error.line += lines + 1
        raise
    return ParsedLines(words, rows.matrix, lines, is_closed)


def first_block(source: Source) -> bytes:
    block = next(blocks(source, 0), b"")
    refuse_endless(block, line=1)
    return block


def _line_end(head: bytes) -> bytes:
    return b"\r" if b"\n" not in head and b"\r" in head else b"\n"


def blocks(source: Source, start: int, size: int | None = None) -> Iterator[bytes]:
    """Whole lines, about a block at a time. An overlong line is the last thing read."""
    line_end = _line_end(source.head)
    with source.open() as stream:
        stream.read(start or len(BOM) * source.head.startswith(BOM))
        rest = b""
        while len(rest) <= MAX_LINE_BYTES and (chunk := stream.read(size or BLOCK_BYTES)):
            chunk = chunk if line_end == b"\n" else chunk.replace(line_end, b"\n")
            if end := chunk.rfind(b"\n") + 1:
                yield rest + memoryview(chunk)[:end]
                rest = b""
            rest += chunk[end:]
        if rest:
            yield rest


def _infer_dim(block: bytes, labelled: bool) -> int:
    # A first field is the word even if it is a number, unless the line starts with the empty word.
    counts = Counter(trailing_numbers(b"word" * labelled + line) for line in sample(block))
    dim = max(counts, key=lambda count: counts[count] * bool(count), default=0)
    if not dim:
        raise BadLine(1, "has no numbers")
    check_shape(0, dim)
    return dim


def refuse_endless(block: bytes, line: int = 0) -> None:
    if len(block) > MAX_LINE_BYTES and not block.endswith(b"\n"):
        raise BadLine(line, f"is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")


def parse(block: bytes, dim: int, labelled: bool) -> ParsedLines:
    if block.endswith(b"\n"):
        return _parse_lines(block, dim, labelled)
    refuse_endless(block)
    try:
        return replace(_parse_lines(block + b"\n", dim, labelled), is_closed=not block.strip())
    except BadLine as error:
        error.is_cut = trailing_numbers(block.rstrip(b"-+eE")) < dim
        raise


def _parse_lines(block: bytes, dim: int, labelled: bool) -> ParsedLines:
    data = np.frombuffer(block, np.uint8)
    filled = np.zeros(len(data) + 1, bool)  # whether each byte is part of a field
    np.greater(data, ord(" "), out=filled[1:])
    edges = np.flatnonzero(filled[1:] != filled[:-1]).astype(np.int32)  # each field's start, then its end
    line_ends = np.flatnonzero(data == ord("\n")).astype(np.int32)
    line_starts = np.concatenate([[0], line_ends[:-1] + 1])
    stops = np.searchsorted(edges, line_ends, side="right")
    counts = np.diff(stops, prepend=0) // 2
    used = np.flatnonzero(counts)  # the lines that are not blank

    def fault(row: int, message: str = "") -> BadLine:
        line = block[line_starts[used[row]] : line_ends[used[row]]]
        return BadLine(int(used[row]), message or _describe(line, dim, labelled))

    if not len(used):
        return ParsedLines([], np.empty((0, dim), np.float32), len(line_ends))
    wrong = counts[used] < dim if labelled else counts[used] != dim
    if wrong.any():
        raise fault(int(wrong.argmax()))
    firsts = stops[used] - 2 * dim  # for each line, the edge at which its values start
    words = []
    if labelled:
        spans = zip(line_starts[used].tolist(), edges[firsts].tolist(), strict=True)
        labels = [block[start:end] for start, end in spans]
        bare = [label.rstrip(b" ").rstrip(b"\t") for label in labels]
        for row in np.flatnonzero(counts[used] != dim + 1).tolist():
            values = block[edges[firsts[row]] : line_ends[used[row]]][:200].rstrip()
            if not labels[row] or _holds_a_value(labels[row], values):
                raise fault(row)
            if not bare[row] and b"  " not in values:  # no padding here, so the spaces are the word
                bare[row] = labels[row][:-1]
        text = b"\n".join(bare)
        words = text.decode(errors="replace").split("\n")
    try:
        matrix = _numbers(block, edges, firsts, dim)
    except ValueError:
        lines = block.split(b"\n")
        raise fault(int(np.argmin([trailing_numbers(lines[line]) >= dim for line in used]))) from None
    if not np.isfinite(matrix).all():
        row = int(np.isfinite(matrix).all(axis=1).argmin())
        raise fault(row, non_finite(words[row] if labelled else None))
    return ParsedLines(words, matrix, len(line_ends))


def _numbers(block: bytes, edges: np.ndarray, firsts: np.ndarray, dim: int) -> Matrix:
    """Arrow converts the block in place, seen as strings in which every gap and word is a null."""
    import pyarrow as pa

    is_value = np.zeros(len(edges), bool)
    _every_other(is_value, dim, writeable=True)[firsts] = True
    buffers = [pa.py_buffer(part) for part in (np.packbits(is_value, bitorder="little"), edges, block)]
    numbers = pa.Array.from_buffers(pa.string(), len(edges) - 1, buffers).cast(pa.float32())
    matrix: Matrix = _every_other(np.frombuffer(numbers.buffers()[1], np.float32), dim)[firsts]
    return matrix


def _every_other(values: np.ndarray, dim: int, writeable: bool = False) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(values, 2 * dim - 1, writeable=writeable)[:, ::2]


def _holds_a_value(label: bytes, values: bytes) -> bool:
    """Tell a row with too many values from a word such as "gate 12" or "web 2.0", by how it is written."""
    numbers = [field for field in label.split()[1:] if NUMBER.fullmatch(field) and not field.isalpha()]
    if not numbers or (label.count(b"\t") == 1 and label.rstrip(b" ").endswith(b"\t")):
        return False
    usual = min(3, median_low(map(_decimals, values.split())))
    return any(number.startswith((b"-", b"0.")) or _decimals(number) >= usual for number in numbers)


def _decimals(number: bytes) -> int:
    return len(number.partition(b".")[2])


def _describe(line: bytes, dim: int, labelled: bool) -> str:
    fields = (b"word" * labelled + line).split()[labelled:]
    odd = [field for field in fields[-dim:] if not NUMBER.fullmatch(field)]
    if odd and len(fields) >= dim:
        return not_a_number(odd[-1].decode(errors="replace"))
    return miscount(sum(bool(NUMBER.fullmatch(field)) for field in fields), dim)


def miscount(count: int, dim: int) -> str:
    return f"has {count:,} value{'s' * (count != 1)} where {dim:,} {'is' if dim == 1 else 'are'} expected"


def not_a_number(field: str) -> str:
    return f"has {field[:40]!r} where a number is expected"


def non_finite(word: str | None) -> str:
    owner = "" if word is None else f" for the word {word[:80]!r}"
    return f"has non-finite values (NaN or infinity){owner}"
