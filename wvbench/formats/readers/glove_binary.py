"""GloVe's binary: bare float64 word rows, then context rows, each ending in a bias, with vocab.txt."""

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.formats.cursor import Cursor
from wvbench.formats.options import Options
from wvbench.formats.word_lists import word_list
from wvbench.io.source import Source


def matches(source: Source) -> bool:
    """With no signature, it is known by values that make sense as float64 and not as float32."""
    start = source.head[: min(len(source.head), 4096) // 8 * 8]
    return len(start) >= 32 and _share_of_weights(start, "<f8") > 0.9 > _share_of_weights(start, "<f4")


def read(source: Source, options: Options) -> Vectors:
    cursor, words = Cursor(source), word_list(source, options, [])
    width, extra = divmod(len(cursor.file), 16 * max(1, len(words)))
    if extra or width < 2:
        raise WvbenchError(
            f"its {len(cursor.file):,} bytes do not fit {len(words):,} words; "
            "the file is truncated, or the word list is another run's"
        )
    own, context = cursor.matrix(len(words), width, "<f8"), cursor.matrix(len(words), width, "<f8")
    matrix = np.empty((len(words), width - 1), np.float32)
    for ids in np.array_split(np.arange(len(words)), 1 + matrix.nbytes // (16 << 20)):
        np.add(own[ids][:, :-1], context[ids][:, :-1], out=matrix[ids[0] : ids[-1] + 1])
    return Vectors(words, matrix)


def _share_of_weights(data: bytes, dtype: str) -> float:
    with np.errstate(invalid="ignore"):
        sizes = np.abs(np.frombuffer(data, dtype))
        return float(np.mean((sizes > 1e-9) & (sizes < 1e3)))
