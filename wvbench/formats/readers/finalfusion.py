"""finalfusion: chunks for the vocabulary, the matrix and the words' lengths."""

import struct
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.matrices import LazyMatrix, QuantisedMatrix, first_rows
from wvbench.core.subwords.ngrams import FastTextRule, FinalfusionRule, ListedRule, NgramRule
from wvbench.core.vectors import Vectors
from wvbench.formats.cursor import Cursor
from wvbench.formats.options import Options
from wvbench.io.limits import check_shape, truncated
from wvbench.io.source import Source

_WORDS, _MATRIX, _HASHED_WORDS, _QUANTISED, _METADATA, _LENGTHS, _FASTTEXT_WORDS, _LISTED_WORDS = range(1, 9)
_FLOAT32 = 10


def matches(source: Source) -> bool:
    return source.head.startswith(b"FiFu\0\0\0\0")


def read(source: Source, options: Options) -> Vectors:
    cursor = Cursor(source)
    (count,) = cursor.unpack("8xI")
    cursor.skip(4 * count, "the list of chunks")
    words = rule = lengths = None
    table: LazyMatrix | None = None
    for _ in range(count):
        kind, size = cursor.unpack("IQ", "a chunk's header")
        if kind in (_WORDS, _HASHED_WORDS, _FASTTEXT_WORDS, _LISTED_WORDS):
            words, rule = _read_vocabulary(cursor, kind)
        elif kind == _MATRIX:
            table = cursor.matrix(*_before_floats(cursor, "QI"))
        elif kind == _QUANTISED:
            table = _read_quantised(cursor)
        elif kind == _LENGTHS:
            lengths = cursor.array("<f4", _before_floats(cursor, "Q"), "the words' lengths")
        elif kind == _METADATA:
            cursor.skip(size, "the metadata")
        else:
            raise WvbenchError(f"it has a finalfusion chunk of kind {kind}, which is not supported")
    if words is None or table is None or table.shape[0] < len(words) + (rule.buckets if rule else 0):
        raise WvbenchError("the file is damaged: it lacks its vocabulary, or rows for it")
    matrix = first_rows(table, len(words))
    if lengths is not None:
        matrix *= lengths[:, None]
    composer = NgramComposer(table, rule, len(words), unit_length=True) if rule else None
    return Vectors(words, matrix, composer=composer)


def _before_floats(cursor: Cursor, layout: str) -> tuple[Any, ...]:
    *fields, number_type = cursor.unpack(f"{layout}I")
    if number_type != _FLOAT32:
        raise WvbenchError(f"its numbers are of finalfusion's type {number_type}, not float32")
    cursor.skip(4 - cursor.position % 4, "the padding")  # four bytes, not none, at an aligned position
    return tuple(fields)


def _read_vocabulary(cursor: Cursor, kind: int) -> tuple[list[str], NgramRule | None]:
    (count,) = cursor.unpack("Q")
    (listed_count,) = cursor.unpack("Q") if kind == _LISTED_WORDS else (0,)
    minn, maxn = cursor.unpack("2I") if kind != _WORDS else (0, 0)
    (size,) = cursor.unpack("I") if kind in (_HASHED_WORDS, _FASTTEXT_WORDS) else (0,)
    words = [text.decode("utf-8", "replace") for text in _read_strings(cursor, count)]
    if kind == _WORDS:
        return words, None
    if kind == _FASTTEXT_WORDS:
        return words, FastTextRule(minn=minn, maxn=maxn, buckets=size, bare_marks=True)
    if kind == _HASHED_WORDS:
        return words, FinalfusionRule(minn=minn, maxn=maxn, buckets=1 << min(size, 62), bare_marks=True)
    listed = {
        text[:-8]: int.from_bytes(text[-8:], "little") for text in _read_strings(cursor, listed_count, 8)
    }
    buckets = max(listed.values(), default=-1) + 1
    return words, ListedRule(minn=minn, maxn=maxn, buckets=buckets, listed=listed, bare_marks=True)


def _read_strings(cursor: Cursor, count: int, extra: int = 0) -> list[bytes]:
    """Strings that follow their length, each with the `extra` bytes after it."""
    what = f"the vocabulary of {count:,} entries"
    cursor.require(4 * count, what)
    file, end, strings, read_length = cursor.file, cursor.position, [], struct.Struct("<I").unpack_from
    try:
        for _ in range(count):
            start = end + 4
            end = start + read_length(file, end)[0] + extra
            strings.append(file[start:end])
    except struct.error:
        raise truncated(f"it ends inside {what}") from None
    cursor.skip(end - cursor.position, what)
    return strings


def _read_quantised(cursor: Cursor) -> LazyMatrix:
    has_projection, has_lengths, parts, dim, centroid_count, rows, _ = _before_floats(cursor, "5IQI")
    check_shape(rows, dim)
    projection = cursor.array("<f4", (dim, dim), "the projection") if has_projection else None
    centroids = cursor.array("<f4", (parts, centroid_count, dim // parts), "the quantiser")
    lengths = cursor.array("<f4", (rows,), "the rows' lengths") if has_lengths else None
    codes = cursor.array("u1", (rows, parts), "the quantised matrix")
    return QuantisedMatrix(codes, list(centroids), lengths, projection)
