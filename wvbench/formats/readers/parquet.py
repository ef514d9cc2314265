"""Parquet: a column of words, and one column of lists or one column for each dimension."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.formats.options import Options
from wvbench.formats.rows import GrowingMatrix
from wvbench.formats.tensors import WORD_ROLE, choose, choose_words, is_bookkeeping
from wvbench.formats.word_lists import WordList, word_list
from wvbench.io.limits import check_shape, truncated
from wvbench.io.source import Source
from wvbench.io.tables import named_columns

UNWRITABLE = r"(?!)"  # it holds any word

_INDEX = "__index_level_0__"  # where pandas stores a frame's index
_ROWS_AT_ONCE = 4096


def matches(source: Source) -> bool:
    return source.head.startswith((b"PAR1\x15", b"PAR1\x00"))


def read(source: Source, options: Options) -> Vectors:
    with source.local() as path, _open(path) as file:
        count = file.metadata.num_rows
        if not count:
            raise WvbenchError("there are no vectors")
        word_column, value_columns = _columns(file.schema_arrow, options)
        words: WordList
        if word_column is None or options.vocab:
            words = word_list(source, options, [count])
        else:
            words = options.decode_all(_words(file.read([word_column]).column(0)))
        rows = None
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=value_columns):
            block = _values(batch, rows)
            check_shape(count, block.shape[1])
            rows = rows or GrowingMatrix(block.shape[1])
            rows.add(block)
    return Vectors(words, rows.matrix if rows else [])


def _open(path: Path) -> Any:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if file.read() != b"PAR1":
            raise truncated("it lacks Parquet's footer")
    return ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)


def _columns(schema: Any, options: Options) -> tuple[str | None, list[str]]:
    from pyarrow import types

    def named(*tests: Any) -> list[str]:
        return [field.name for field in schema if any(test(field.type) for test in tests)]

    def is_vector(kind: Any) -> bool:
        inner = None if types.is_dictionary(kind) else getattr(kind, "value_type", None)
        return inner is not None and (types.is_floating(inner) or types.is_integer(inner))

    texts = named(
        types.is_string, types.is_large_string, types.is_string_view, types.is_binary, types.is_dictionary
    )
    keys = [name for name in named(types.is_integer) if name == _INDEX or named_columns([name], WORD_ROLE)]
    word_column = choose_words(texts or keys) if texts or keys else None
    if (lists := named(is_vector)) or options.tensor:
        return word_column, [choose(lists, lists, options.tensor)]
    numbers = named(types.is_floating, types.is_integer)
    numbers = [name for name in numbers if name != word_column and not is_bookkeeping(name)]
    if not numbers:
        raise WvbenchError("it has no columns of numbers")
    return word_column, numbers


def _words(column: Any) -> list[str | bytes]:
    words: list[Any] = column.to_pylist()
    if column.null_count:
        raise WvbenchError(
            f"row {words.index(None) + 1:,} has no word; "
            "pandas drops words such as null and NA unless it reads them with keep_default_na=False"
        )
    return words


def _values(batch: Any, earlier_rows: GrowingMatrix | None) -> np.ndarray:
    """A missing value becomes NaN, which `Vectors` refuses by its word."""
    first = batch.column(0)
    if not hasattr(first, "flatten"):
        return np.asarray(batch.to_tensor(null_to_nan=True))
    if hasattr(first, "offsets"):
        lengths = np.diff(np.from_dlpack(first.offsets))
    else:
        lengths = first.type.list_size * first.is_valid().to_numpy(zero_copy_only=False)
    dim = earlier_rows.matrix.shape[1] if earlier_rows else int(np.sort(lengths)[len(lengths) // 2])
    if len(wrong := np.flatnonzero(lengths != dim)):
        row = (earlier_rows.count if earlier_rows else 0) + wrong[0] + 1
        raise WvbenchError(f"row {row:,} has {lengths[wrong[0]]:,} values where {dim:,} are expected")
    values = first.flatten()
    flat = values.to_numpy(zero_copy_only=False) if values.null_count else np.from_dlpack(values)
    return np.reshape(flat, (len(first), dim))


def write(vectors: Vectors, path: Path) -> None:
    """The columns `word` and `vector`."""
    import pyarrow as pa
    from pyarrow.parquet import write_table

    values = pa.FixedSizeListArray.from_arrays(vectors.matrix.ravel(), vectors.dim)
    table = pa.table({"word": pa.array(vectors.words, pa.string()), "vector": values})
    write_table(table, path, row_group_size=1 << 16, use_dictionary=False, write_statistics=False)
