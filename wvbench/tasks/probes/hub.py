"""Probe data from a Hugging Face data set."""

from collections.abc import Iterator
from typing import Any

from wvbench.catalog.downloads import UnavailableError
from wvbench.catalog.sheets import Sheet, from_records
from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError, needs_extra, unknown, warn
from wvbench.tasks.probes.reading import from_sheets
from wvbench.tasks.probes.splits import Labelled, split_named
from wvbench.tasks.recognition import records_task

PREFIX = "hf:"
MAX_ROWS = 1_000_000


def read_dataset(suite: Suite) -> tuple[str, Labelled]:
    """The data set's task and its items."""
    origin, parts = f"{PREFIX}{suite.dataset}", _load(suite)
    for name in suite.splits.values():
        if name not in parts:
            raise WvbenchError(f"{origin}: {unknown('split', name, parts)}")
    splits = {name: split for name in parts if (split := split_named(name, suite))}
    if "train" not in splits.values():
        if len(parts) > 1:
            mend = option("splits.train=NAME")
            raise WvbenchError(f"{origin}: none of its splits {', '.join(parts)} is train; pass {mend}")
        splits = dict.fromkeys(parts, "train")
    if sum(len(parts[name]) for name in splits) > MAX_ROWS:
        raise WvbenchError(f"{origin}: a probe takes at most {MAX_ROWS:,} rows")

    sheets = []
    for name, split in splits.items():
        sheet = from_records(f"{origin} ({name})", enumerate(_records(parts[name]), 1), unit="row")
        sheet.split = split if len(splits) > 1 else None
        sheets.append(sheet)
    task = records_task(sheets[0], suite)
    sheets = [sheet for sheet in sheets if not _is_withheld(sheet, suite, task)]
    if {sheet.split for sheet in sheets} == {"train", "dev"}:
        warn(f"{origin}: has no labelled test split, so dev serves as test and a new dev is drawn from train")
        for sheet in sheets:
            sheet.split = "test" if sheet.split == "dev" else sheet.split
    return task, from_sheets(sheets, suite, task)


def _load(suite: Suite) -> Any:
    with needs_extra("hub", "a Hugging Face data set"):
        import datasets

    local = suite.folder / str(suite.dataset)
    try:
        if (local / "dataset_dict.json").is_file() or (local / "state.json").is_file():
            saved = datasets.load_from_disk(str(local))
            return saved if isinstance(saved, dict) else {"train": saved}
        source, _, revision = (str(local), "", "") if local.is_dir() else str(suite.dataset).partition("@")
        return datasets.load_dataset(source, suite.config, revision=revision or None, trust_remote_code=False)
    except Exception as error:  # the library and those under it share no base class
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        if "config name is missing" in cause.lower():
            cause = f"it has several configurations; name one with {option('config=NAME')}"
        mendable = isinstance(error, FileNotFoundError | ValueError | datasets.exceptions.DatasetsError)
        raise (WvbenchError if mendable else UnavailableError)(f"{PREFIX}{suite.dataset}: {cause}") from error


def _records(part: Any) -> Iterator[dict[str, Any]]:
    """The rows, with class numbers replaced by their names. A withheld label, -1, becomes None."""
    names = {}
    for key, feature in part.features.items():
        if classes := getattr(getattr(feature, "feature", feature), "names", None):
            names[key] = dict(enumerate(classes))
    for record in part.to_list():
        for key, named in names.items():
            value = record[key]
            record[key] = list(map(named.get, value)) if isinstance(value, list) else named.get(value)
        yield record


def _is_withheld(sheet: Sheet, suite: Suite, task: str) -> bool:
    if sheet.split != "test" or not sheet.rows:
        return False
    column = sheet.column("label" if task == "classification" else "tags", suite)
    return column is not None and all(row.cell(column) in ("", "-1", "[]") for row in sheet.rows)
