"""How large a variant's file would be, without writing it."""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np

from wvbench import formats
from wvbench.analysis.shrink.variants import Shrinker, Variant
from wvbench.core.precisions import Precision
from wvbench.core.quantising import quantise
from wvbench.formats.readers import npz


def file_sizes(shrinker: Shrinker, variants: Sequence[Variant]) -> list[int]:
    shapes = [(variant.dim or shrinker.dim, variant.precision) for variant in variants]
    if shrinker.tokenizer:
        return [formats.model2vec_size(shrinker.tokenizer, *shape) for shape in shapes]

    @cache
    def of_words(words: int | None) -> int:
        return _npz_size(shrinker.words(words), {})

    return [
        of_words(variant.words) + _of_rows(variant.words or shrinker.word_count, *shape)
        for variant, shape in zip(variants, shapes, strict=True)
    ]


def _of_rows(rows: int, dim: int, precision: Precision) -> int:
    """The arrays' headers are measured on a file of one row, and each further row adds its bytes."""
    arrays = quantise(np.zeros((1, dim), np.float32), precision)
    row_bytes = sum(array.nbytes for array in arrays.values() if array.ndim)
    return _npz_size([], arrays) - _npz_size([], {}) + (rows - 1) * row_bytes


def _npz_size(words: list[str], arrays: dict[str, np.ndarray]) -> int:
    npz.write_arrays(file := io.BytesIO(), words, arrays)
    return len(file.getvalue())
