"""The definitions of the built-in suites, and of those that users name by path."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from wvbench.catalog.suite import Suite
from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.files import StrPath, package_data
from wvbench.io.settings import read_toml
from wvbench.io.tables.table import JSON_SUFFIXES

DEFAULT_SUITES = ("wordsim353", "simlex999", "men", "rg65", "google")
CONLL_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bmes")
_TABLE_SUFFIXES = (".txt", ".tsv", ".csv", *CONLL_SUFFIXES, *JSON_SUFFIXES)


@cache
def built_in() -> dict[str, Suite]:
    return {path.stem: _from_toml(path, {}) for path in sorted(package_data("suites").glob("*.toml"))}


def groups() -> dict[str, list[str]]:
    members = {"default": list(DEFAULT_SUITES)}
    for suite in built_in().values():
        for group in [*suite.groups, "all"]:
            members.setdefault(group, []).append(suite.name)
    return members


def define(wanted: StrPath, options: Mapping[str, Any]) -> list[Suite]:
    """The suites that a name, a group or a path stands for."""
    if isinstance(wanted, str) and (names := [wanted] if wanted in built_in() else groups().get(wanted)):
        return [built_in()[name] for name in names]
    if isinstance(wanted, str) and wanted.startswith("hf:"):
        dataset = wanted.removeprefix("hf:")
        return [
            Suite.checked({"name": Path(dataset).name, "folder": ".", "dataset": dataset, **options}, wanted)
        ]
    path = Path(wanted)
    if not wanted or not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise WvbenchError(f"{path}: no such suite file")
        raise unknown("suite", str(wanted), [*built_in(), *groups()])
    if path.suffix == ".toml":
        return [_from_toml(path, options)]
    if _is_sample(path):
        return [_from_toml(path.with_suffix(".toml"), options)]
    if path.is_dir():  # as BATS is laid out: a folder for each group, and a file for each section
        settings = {"name": path.resolve().name, "folder": path, "files": _files_in(path)}
    else:
        settings = {"name": path.stem, "folder": path.parent, "files": [{"path": path.name}]}
    return [Suite.checked({**settings, **options}, path)]


def _files_in(folder: Path) -> list[dict[str, str | None]]:
    tables = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in _TABLE_SUFFIXES)
    found = sorted(path.relative_to(folder) for path in tables if path.stem.lower() != "readme")
    return [{"path": path.as_posix(), "group": path.parent.name or None} for path in found]


def _is_sample(path: Path) -> bool:
    """Whether a TOML beside this file calls it a format sample, which must never pass for a benchmark."""
    beside = path.parent / f"{path.stem}.toml"
    with suppress(WvbenchError):
        settings = read_toml(beside)
        return settings.get("file") == path.name and settings.get("sample") is True
    return False


def _from_toml(path: Path, options: Mapping[str, Any]) -> Suite:
    settings = {"name": path.stem, **read_toml(path), **options, "folder": path.parent, "toml": path}
    if "file" in settings:
        settings["files"] = [{"path": settings.pop("file")}]
    return Suite.checked(settings, path)
