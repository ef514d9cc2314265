"""fastText's .bin and .ftz, and floret's .bin, which differs by two header fields."""

import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.composing import NgramComposer, add_rows
from wvbench.core.subwords.matrices import LazyMatrix, QuantisedMatrix, first_rows
from wvbench.core.subwords.ngrams import FastTextRule, FloretRule, NgramRule
from wvbench.core.vectors import Matrix, Vectors
from wvbench.formats.cursor import Cursor
from wvbench.formats.options import Options
from wvbench.formats.writing import refuse_words
from wvbench.io import files
from wvbench.io.files import StrPath
from wvbench.io.limits import MAX_WORD_BYTES, check_shape, truncated
from wvbench.io.source import Source

UNWRITABLE = r"\x00"

_MAGIC, _VERSION = struct.pack("<i", 793712314), 12
_MODELS = {"cbow": 1, "skipgram": 2, "supervised": 3}
_NEGATIVE_SAMPLING, _FLORET_MODE = 2, 2
_LINE_END = b"</s>"
_ENTRY_TAIL = 10  # the NUL that ends a word, its count and its type
_ENTRY = re.compile(rb"([^\0]{0,%d}+\0).{9}|.+" % MAX_WORD_BYTES, re.DOTALL)


def matches(source: Source) -> bool:
    return source.head.startswith(_MAGIC) or _predates_magic(source.head)


def read(source: Source, options: Options) -> Vectors:
    cursor = Cursor(source)
    version = cursor.unpack("4xi")[0] if source.head.startswith(_MAGIC) else 0
    if version > _VERSION:
        raise WvbenchError(f"it is a fastText model of version {version}, and {_VERSION} is the last known")
    dim, model, buckets, minn, maxn = cursor.unpack("i24x4i")
    is_floret = version and not _has_dictionary(source.head, 64) and _has_dictionary(source.head, 72)
    mode, hash_count = cursor.unpack("2i") if is_floret else (1, 1)
    size, word_count = cursor.unpack("12x2i12x")
    pruned = cursor.unpack("q")[0] if version else -1
    check_shape(word_count, dim)
    names = _read_dictionary(cursor, size)[:word_count]
    kept = cursor.array("<i4", (max(pruned, 0), 2), "the table of kept n-grams")
    is_quantised = version and cursor.unpack("?")[0]
    table = _read_quantised(cursor) if is_quantised else cursor.matrix(*cursor.unpack("2q"))

    if pruned == 0 or (version == 11 and model == _MODELS["supervised"]):
        maxn = 0
    rule: NgramRule
    if mode == _FLORET_MODE:
        rule = FloretRule(minn=minn, maxn=maxn, buckets=buckets, hash_count=hash_count)
    else:
        pairs = kept[kept[:, 0].argsort()] if len(kept) else None
        rule = FastTextRule(minn=minn, maxn=maxn, buckets=buckets, kept=pairs)
    has_ngrams = buckets and (maxn or rule.whole_word)
    needed = word_count + bool(has_ngrams) * (buckets if pruned < 0 else int(kept[:, 1].max(initial=-1)) + 1)
    if table.shape[0] < needed or table.shape[1] != dim or len(names) < word_count:
        raise WvbenchError(f"the file is damaged: its matrix is {table.shape}, not {(needed, dim)}")

    words = options.decode_all(names)
    if not has_ngrams:
        return Vectors(words, first_rows(table, word_count))
    composer = NgramComposer(table, rule, first=word_count)
    matrix = composer.means(names, None if mode == _FLORET_MODE else first_rows(table, word_count))
    if _LINE_END in names:
        row = names.index(_LINE_END)
        matrix[row] = table[np.array([row])]
    return Vectors(words, matrix, composer=replace(composer, encoding=options.encoding))


def _has_dictionary(head: bytes, offset: int) -> bool:
    size, words, labels = struct.unpack("<3i", head[offset : offset + 12].ljust(12, b"\0"))
    return bool(size == words + labels and words > 0 and labels >= 0)


def _predates_magic(head: bytes) -> bool:
    loss, model = struct.unpack("<2i", head[24:32].ljust(8, b"\0"))
    return 1 <= loss <= 3 and model in _MODELS.values() and _has_dictionary(head, 56)


def _read_dictionary(cursor: Cursor, size: int) -> list[bytes]:
    cursor.require(size * _ENTRY_TAIL, f"the dictionary of {size:,} entries")
    names: list[bytes] = []
    while len(names) < size:
        found = _ENTRY.findall(cursor.file, cursor.position, cursor.position + (1 << 20))
        whole = [name[:-1] for name in found[: size - len(names)] if name]
        if not whole:
            raise truncated(f"its dictionary ends after {len(names):,} of {size:,} entries")
        cursor.position += sum(map(len, whole)) + _ENTRY_TAIL * len(whole)
        names += whole
    return names


def _read_quantised(cursor: Cursor) -> LazyMatrix:
    has_lengths, rows, dim, code_bytes = cursor.unpack("?2qi")
    check_shape(rows, dim)
    codes = cursor.array("u1", (code_bytes,), "the quantised matrix")
    centroids = _read_centroids(cursor)
    lengths = None
    if has_lengths:
        length_codes = cursor.array("u1", (rows,), "the quantised lengths")
        lengths = _read_centroids(cursor)[0][length_codes, 0]
    return QuantisedMatrix(codes.reshape(rows, len(centroids)), centroids, lengths)


def _read_centroids(cursor: Cursor) -> list[Matrix]:
    _, parts, width, last_width = cursor.unpack("4i")
    check_shape(0, parts)
    widths = [width] * (parts - 1) + [last_width]
    return [cursor.array("<f4", (256, part_width), "the quantiser") for part_width in widths]


def holds(vectors: Vectors) -> bool:
    """Whether the model has n-grams, and fastText would find the same rows for them."""
    rule = vectors.composer.rule if isinstance(vectors.composer, NgramComposer) else None
    is_utf8 = getattr(vectors.composer, "encoding", None) is None
    return (
        is_utf8
        and isinstance(rule, FastTextRule)
        and rule.kept is None
        and not (rule.bare_marks and rule.minn < 2)
    )


def write(vectors: Vectors, path: Path) -> None:
    """fastText averages a word's own row with its n-grams' rows, so the own rows are solved for first."""
    composer = vectors.composer
    if not isinstance(composer, NgramComposer) or not holds(vectors):
        raise WvbenchError("only a model with fastText's n-grams can be written in fastText's format")
    rule, first = composer.rule, composer.first
    ids, offsets = rule.bags(vectors.words)
    own_rows = vectors.matrix * -(np.diff(offsets) + 1).astype(np.float32)[:, None]
    add_rows(own_rows, composer.table, (ids + first, offsets))
    own_rows *= -1
    if (row := vectors.index.get(_LINE_END.decode())) is not None:
        own_rows[row] = vectors.matrix[row]
    parts = np.array_split(np.arange(first, first + rule.buckets), rule.buckets // 50_000 + 1)
    blocks = chain([own_rows], (composer.table[part] for part in parts))
    counts, contexts = [1] * len(vectors), np.zeros(own_rows.shape, np.float32)
    write_model(
        path, vectors.words, counts, blocks, contexts, minn=rule.minn, maxn=rule.maxn, buckets=rule.buckets
    )


def write_model(
    path: StrPath,
    words: Sequence[str],
    counts: Iterable[int],
    input_matrix: Matrix | Iterable[Matrix],
    output_matrix: Matrix,
    *,
    minn: int,
    maxn: int,
    buckets: int,
    model: Literal["skipgram", "cbow"] = "skipgram",
    window: int = 5,
    epochs: int = 5,
    min_count: int = 5,
    negative: int = 5,
    sample: float = 1e-4,
) -> None:
    """Write a trained model, atomically, as a .bin that fastText opens.

    `input_matrix` holds each word's own row and then the `buckets` n-gram rows, whole or in blocks, and
    `output_matrix` each word's context row. The keywords are the training settings that the header records.
    """
    refuse_words(words, UNWRITABLE, "fasttext")
    dim, counts = output_matrix.shape[1], list(map(int, counts))
    settings = dim, window, epochs, min_count, negative, 1, _NEGATIVE_SAMPLING, _MODELS[model]
    input_blocks = [input_matrix] if isinstance(input_matrix, np.ndarray) else input_matrix
    with files.atomic(path) as draft, draft.open("wb") as file:
        file.write(_MAGIC + struct.pack("<13id", _VERSION, *settings, buckets, minn, maxn, 100, sample))
        file.write(struct.pack("<3i2q", len(words), len(words), 0, sum(counts), -1))
        for word, count in zip(words, counts, strict=True):
            file.write(word.encode() + struct.pack("<xqx", count))
        for rows, blocks in (len(words) + buckets, input_blocks), (len(words), [output_matrix]):
            file.write(struct.pack("<?2q", False, rows, dim))
            if sum(file.write(np.ascontiguousarray(block, "<f4").data) for block in blocks) != 4 * rows * dim:
                raise ValueError("the matrices do not fit the words and buckets")
