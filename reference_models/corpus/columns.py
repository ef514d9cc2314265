"""One column of a Hugging Face data set, whether on the Hub, on disk or in memory."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reference_models.settings import Preparation
from wvbench.core.errors import WvbenchError, needs_extra, unknown
from wvbench.io.compression import ENCODERS

HUB_PREFIX = "hf:"
_SEPARATORS = {"csv": ",", "tsv": "\t"}
_BUILDERS = {".jsonl": "json", ".ndjson": "json"} | {
    f".{name}": name for name in ("parquet", "json", "arrow", *_SEPARATORS)
}


def is_table(path: Path) -> bool:
    """Whether this is a file of records, or a folder that `save_to_disk` wrote."""
    if path.is_dir():
        return (path / "dataset_dict.json").is_file() or (path / "dataset_info.json").is_file()
    return _builder(path) is not None


def documents(source: Any, wanted: Preparation) -> Iterator[Any]:
    """The values in the wanted column. An iterable that has no columns gives its own items."""
    is_named = isinstance(source, str | Path)
    if not is_named and not hasattr(source, "column_names"):
        yield from source
        return
    with needs_extra("hub", "reading a data set"):
        import datasets

    try:
        table = _open(datasets, source, wanted) if is_named else source
        if isinstance(table, dict):
            if wanted.split not in table:
                raise unknown("split", wanted.split, map(str, table))
            table = table[wanted.split]
        for rows in table.iter(1000):
            if wanted.column not in rows:
                raise unknown("column", wanted.column, rows)
            yield from rows[wanted.column]
    except Exception as error:  # `datasets` passes on the errors of every reader and HTTP client beneath it
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise WvbenchError(f"{source if is_named else 'the data set'}: {cause}") from error


def _builder(path: Path) -> str | None:
    return _BUILDERS.get(Path(path.stem if path.suffix in ENCODERS else path.name).suffix.lower())


def _open(datasets: Any, source: str | Path, wanted: Preparation) -> Any:
    if isinstance(source, str):
        return datasets.load_dataset(source.removeprefix(HUB_PREFIX), wanted.subset, streaming=True)
    if source.is_dir():
        return datasets.load_from_disk(str(source.resolve()))
    builder, options = _builder(source), {}
    if builder in _SEPARATORS:  # "null" and "007" are text
        as_text = {"keep_default_na": False, "converters": {wanted.column: str}}
        builder, options = "csv", {"sep": _SEPARATORS[builder], **as_text}
    files = glob.escape(str(source.resolve()))
    return datasets.load_dataset(builder, data_files=files, split="train", streaming=True, **options)
