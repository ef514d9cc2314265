"""The text column of a spreadsheet, of a file of records or of a Hugging Face data set."""

import glob
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from wvbench.core.errors import WvbenchError, needs_extra, unknown
from wvbench.io.addresses import HUB
from wvbench.io.compression import ENCODERS
from wvbench.io.tables import TEXT, Role, column_index, find_header, named_columns, stream_rows

_BUILDERS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".parquet": "parquet", ".arrow": "arrow"}
_HEAD_ROWS = 100


def is_spreadsheet(path: Path) -> bool:
    return path.is_file() and _suffix(path) in (".csv", ".tsv")


def is_data_set(path: Path) -> bool:
    """Whether this is a file of records, or a folder that `save_to_disk` wrote."""
    if path.is_dir():
        return (path / "dataset_dict.json").is_file() or (path / "dataset_info.json").is_file()
    return _suffix(path) in _BUILDERS


def spreadsheet_texts(file: IO[str], column: str) -> Iterator[str]:
    """The cells in one column of a CSV or TSV file, below its header."""
    lines = list(islice(file, _HEAD_ROWS))
    first_line = next(filter(str.strip, lines), "").strip('"\n')
    # In a table of one column, commas and semicolons are part of the text. NUL stands for no delimiter.
    is_one_column = _named_column([first_line], column) is not None
    rows = stream_rows(chain(lines, file), delimiter="\0" if is_one_column else None, fallback=",")
    if not (head := list(islice(rows, _HEAD_ROWS))):
        return
    top = find_header(head, _roles(column), declared=[column]) or 0
    header, rows = head[top], chain(head[top + 1 :], rows)
    index = _named_column(header.cells, column)
    if index is None:  # a column's number, in a table that may have no header
        index = column_index(column, header.cells, len(header.cells))
        yield from (row.cell(index) for row in chain([header], rows))
        return
    header_line = "".join(lines[header.line - 1 : header.line]).rstrip("\n")
    unnamed_columns = len(header_line) - len(header_line.rstrip(",;|\t"))
    for row in rows:
        if len(row.cells) > len(header.cells) + unnamed_columns:
            raise WvbenchError(
                f"line {row.line} has more cells than the header; put quotation marks around its text"
            )
        yield row.cell(index)


def data_set_texts(source: Any, column: str, split: str, subset: str | None) -> Iterator[Any]:
    """The values in the column. An iterable that has no columns gives its own items."""
    is_named = isinstance(source, str | Path)
    if not is_named and not hasattr(source, "column_names"):
        yield from source
        return
    with needs_extra("hub", "reading a data set"):
        import datasets

    try:
        table = _open(datasets, source, subset) if is_named else source
        if isinstance(table, dict):
            if split not in table:
                raise unknown("split", split, map(str, table))
            table = table[split]
        for rows in table.iter(1000):
            if (index := _named_column(list(rows), column)) is None:
                raise unknown("column", column, rows)
            yield from list(rows.values())[index]
    except Exception as error:  # `datasets` passes on the errors of every reader and HTTP client beneath it
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise WvbenchError(f"{source if is_named else 'the data set'}: {cause}") from error


def _roles(column: str) -> dict[str, Role]:
    """The default column may also go by another usual name for text."""
    return {column: TEXT if column == "text" else Role()}


def _named_column(names: Sequence[str], column: str) -> int | None:
    return names.index(column) if column in names else named_columns(names, _roles(column)).get(column)


def _suffix(path: Path) -> str:
    return Path(path.stem if path.suffix in ENCODERS else path.name).suffix.lower()


def _open(datasets: Any, source: str | Path, subset: str | None) -> Any:
    if isinstance(source, str):
        name, _, revision = source.removeprefix(HUB).partition("@")
        return datasets.load_dataset(name, subset, revision=revision or None, streaming=True)
    if source.is_dir():
        return datasets.load_from_disk(str(source.resolve()))
    files = glob.escape(str(source.resolve()))
    return datasets.load_dataset(_BUILDERS[_suffix(source)], data_files=files, split="train", streaming=True)
