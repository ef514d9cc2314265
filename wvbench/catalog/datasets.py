"""A Hugging Face data set as tables, one for each split."""

from collections.abc import Iterator
from typing import Any

from wvbench.catalog.downloads import UnavailableError
from wvbench.catalog.suite import Split, Suite, SuiteFile, option
from wvbench.core.errors import WvbenchError, needs_extra, unknown, warn
from wvbench.io.addresses import HUB
from wvbench.io.tables import Table, from_records

MAX_ROWS = 1_000_000
_BLANK = ("", "-1", "[]")


def read_dataset(suite: Suite) -> tuple[list[Table], Suite]:
    """The tables, and the suite with a file for each, which gives its split."""
    origin, parts = f"{HUB}{suite.dataset}", _load(suite)
    for name in suite.splits.values():
        if name not in parts:
            raise WvbenchError(f"{origin}: {unknown('split', name, parts)}")
    names: dict[Split, list[str]] = {}
    for name in parts:
        if split := "train" if len(parts) == 1 else suite.split_named(name):
            names.setdefault(split, []).append(name)
    if "train" not in names:
        advice = option("splits.train=NAME")
        raise WvbenchError(f"{origin}: none of its splits {', '.join(parts)} is train; pass {advice}")
    if sum(len(parts[name]) for group in names.values() for name in group) > MAX_ROWS:
        raise WvbenchError(f"{origin}: a suite takes at most {MAX_ROWS:,} rows")

    tables = {
        split: [
            from_records(f"{origin} ({name})", enumerate(_records(parts[name]), 1), "row") for name in group
        ]
        for split, group in names.items()
    }
    if any(_blank_columns(table) - _blank_columns(tables["train"][0]) for table in tables.get("test", [])):
        del tables["test"]  # its labels are withheld
    if tables.keys() == {"train", "dev"}:
        warn(f"{origin}: has no labelled test split, so dev serves as test and a new dev is drawn from train")
        tables["test"] = tables.pop("dev")
    found = [(split if len(names) > 1 else None, table) for split in tables for table in tables[split]]
    files = [SuiteFile(path="", split=split) for split, _ in found]
    return [table for _, table in found], suite.model_copy(update={"files": files})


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
        is_users_fault = isinstance(error, FileNotFoundError | ValueError | datasets.exceptions.DatasetsError)
        raise (WvbenchError if is_users_fault else UnavailableError)(
            f"{HUB}{suite.dataset}: {cause}"
        ) from error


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


def _blank_columns(table: Table) -> set[str]:
    filled = {column for row in table.rows for column, cell in enumerate(row.cells) if cell not in _BLANK}
    return {name for column, name in enumerate(table.header) if column not in filled}
