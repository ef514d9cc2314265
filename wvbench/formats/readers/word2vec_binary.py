"""word2vec binary: the text format's header, then each word, a space and its float32 values."""

import re
from pathlib import Path

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.core.vectors import Vectors
from wvbench.formats.options import Options
from wvbench.formats.readers import word2vec_text
from wvbench.formats.rows import GrowingMatrix
from wvbench.io.limits import MAX_WORD_BYTES, truncated
from wvbench.io.source import Source

UNWRITABLE = r"[ \n]"

_BLOCK_BYTES = 1 << 20


def matches(source: Source) -> bool:
    return bool(word2vec_text.HEADER.match(source.head)) and not word2vec_text.matches(source)


def read(source: Source, options: Options) -> Vectors:
    declared, dim, start = word2vec_text.read_header(source)
    width = 4 * dim
    if source.size and (declared - 2) * (width + 1) > source.size:
        raise truncated(f"line 1 declares {declared:,} rows of {dim:,} values, more than it could hold")
    # A word and its values, or else the unfinished row at a block's end, which gives an empty label.
    record = re.compile(rb"([^ ]{0,%d}+ ).{%d}|.+" % (MAX_WORD_BYTES, width), re.DOTALL)
    rows, words, rest = GrowingMatrix(dim), [], b""
    with source.open() as stream, progress(f"Reading {source.name}", declared) as advance:
        stream.read(start)
        while chunk := stream.read(_BLOCK_BYTES):
            block = rest + chunk
            labels = record.findall(block)
            if not labels[-1]:
                labels.pop()
            ends = np.cumsum(np.fromiter(map(len, labels), np.intp, len(labels)) + width)
            rest = block[ends[-1] :] if labels else block
            if labels:
                windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(block, np.uint8), width)
                rows.add(windows[ends - width].view("<f4"))
                words += _words(labels, options)
                advance(len(labels))
            if len(rest) > MAX_WORD_BYTES + width:
                raise WvbenchError(f"the word of row {rows.count + 1:,} is over {MAX_WORD_BYTES:,} bytes")
    if rest.strip(b"\r\n"):
        if rows.count >= declared:
            raise WvbenchError(f"stray bytes follow the {declared:,} declared rows of {dim:,} values")
        raise truncated(f"{declared:,} rows declared, {rows.count:,} complete")
    word2vec_text.check_count(source, declared, rows.count, f"row {rows.count:,}")
    return Vectors(words, rows.matrix)


def _words(labels: list[bytes], options: Options) -> list[str]:
    """Each label ends in a space, and may start with the newline that closes the row before it."""
    joined = b"".join([b" ", *labels]).replace(b" \n", b" ")
    if options.encoding:  # in others than UTF-8, a cut character can swallow the space after it
        return options.decode_all(joined.split(b" ")[1:-1])
    return options.decode(joined).split(" ")[1:-1]


def write(vectors: Vectors, path: Path) -> None:
    rows = zip(vectors.words, vectors.matrix.astype("<f4", copy=False), strict=True)
    with path.open("wb", buffering=_BLOCK_BYTES) as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        file.writelines(b"%b %b\n" % (word.encode(), row.data) for word, row in rows)
