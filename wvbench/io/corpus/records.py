"""One column of a file of records or of a Hugging Face data set, on the hub, on disk or in memory."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wvbench.core.errors import WvbenchError, needs_extra, unknown
from wvbench.io.compression import ENCODERS

HUB_PREFIX = "hf:"
_SEPARATORS = {"csv": ",", "tsv": "\t"}
_BUILDERS = {".jsonl": "json", ".ndjson": "json"} | {
    f".{name}": name for name in ("parquet", "json", "arrow", *_SEPARATORS)
}


def found_at(path: Path) -> bool:
    """Whether this is a file of records, or a folder that `save_to_disk` wrote."""
    if path.is_dir():
        return (path / "dataset_dict.json").is_file() or (path / "dataset_info.json").is_file()
    return _builder(path) is not None


def documents(source: Any, column: str, split: str, subset: str | None) -> Iterator[Any]:
    """The values in the column. An iterable that has no columns gives its own items."""
    is_named = isinstance(source, str | Path)
    if not is_named and not hasattr(source, "column_names"):
        yield from source
        return
    with needs_extra("hub", "reading a data set"):
        import datasets

    try:
        table = _open(datasets, source, column, subset) if is_named else source
        if isinstance(table, dict):
            if split not in table:
                raise unknown("split", split, map(str, table))
            table = table[split]
        for rows in table.iter(1000):
            if column not in rows:
                raise unknown("column", column, rows)
            yield from rows[column]
    except Exception as error:  # `datasets` passes on the errors of every reader and HTTP client beneath it
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise WvbenchError(f"{source if is_named else 'the data set'}: {cause}") from error


def _builder(path: Path) -> str | None:
    return _BUILDERS.get(Path(path.stem if path.suffix in ENCODERS else path.name).suffix.lower())


def _open(datasets: Any, source: str | Path, column: str, subset: str | None) -> Any:
    if isinstance(source, str):
        return datasets.load_dataset(source.removeprefix(HUB_PREFIX), subset, streaming=True)
    if source.is_dir():
        return datasets.load_from_disk(str(source.resolve()))
    builder, options = _builder(source), {}
    if builder in _SEPARATORS:  # "null" and "007" are text
        as_text = {"keep_default_na": False, "converters": {column: str}}
        builder, options = "csv", {"sep": _SEPARATORS[builder], **as_text}
    files = glob.escape(str(source.resolve()))
    return datasets.load_dataset(builder, data_files=files, split="train", streaming=True, **options)
