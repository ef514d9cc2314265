"""The built-in suites and users' own, from a name or a path to data that a task can score."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from wvbench.catalog import hub
from wvbench.catalog.analogies import read_analogies
from wvbench.catalog.downloads import Fetcher, UnavailableError
from wvbench.catalog.labelled import ROLES, read_labelled
from wvbench.catalog.pairs import read_pairs
from wvbench.catalog.recognition import CONLL_SUFFIXES, probe_task
from wvbench.catalog.sheets import JSON_SUFFIXES
from wvbench.catalog.suite import Suite
from wvbench.catalog.tables import read_table
from wvbench.errors import WvbenchError, unknown
from wvbench.files import StrPath, package_data
from wvbench.results import SuiteData
from wvbench.settings import read_toml

DEFAULT_SUITES = ("wordsim353", "simlex999", "men", "rg65", "google")
_TABLE_SUFFIXES = (".txt", ".tsv", ".csv", *CONLL_SUFFIXES, *JSON_SUFFIXES)


@dataclass(frozen=True)
class LoadedSuite:
    """A suite with its items read, or with the reason why they cannot be had."""

    name: str
    about: SuiteData
    data: Any = None
    problem: str | None = None


SuiteLike = StrPath | LoadedSuite


@cache
def built_in() -> dict[str, Suite]:
    return {path.stem: _from_toml(path, {}) for path in sorted(package_data("suites").glob("*.toml"))}


def groups() -> dict[str, list[str]]:
    members = {"default": list(DEFAULT_SUITES)}
    for suite in built_in().values():
        for group in [*suite.groups, "all"]:
            members.setdefault(group, []).append(suite.name)
    return members


def load_suites(wanted: SuiteLike | Iterable[SuiteLike] | None = None, **options: Any) -> list[LoadedSuite]:
    """Read suites given by name, group or path. `options` are suite settings for those given by path."""
    if isinstance(wanted, str | os.PathLike | LoadedSuite):
        wanted = [wanted]
    chosen: dict[str, Suite | LoadedSuite] = {}
    for each in wanted or DEFAULT_SUITES:
        for suite in [each] if isinstance(each, LoadedSuite) else define(each, options):
            if chosen.setdefault(suite.name, suite) != suite:
                raise WvbenchError(
                    f"two different suites are named {suite.name!r}; "
                    "rename a file, or set `name` in a suite TOML"
                )
    fetcher = Fetcher()
    return [suite if isinstance(suite, LoadedSuite) else _load(suite, fetcher) for suite in chosen.values()]


def define(wanted: StrPath, options: Mapping[str, Any]) -> list[Suite]:
    """The suites that a name, a group or a path stands for."""
    if isinstance(wanted, str) and (names := [wanted] if wanted in built_in() else groups().get(wanted)):
        return [built_in()[name] for name in names]
    if isinstance(wanted, str) and wanted.startswith(hub.PREFIX):
        dataset = wanted.removeprefix(hub.PREFIX)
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
        found = sorted(
            each.relative_to(path) for each in path.rglob("[!.]*") if each.suffix.lower() in _TABLE_SUFFIXES
        )
        files = [{"path": str(each), "group": each.parent.name or None} for each in found]
        settings = {"name": path.resolve().name, "folder": path, "files": files}
    else:
        settings = {"name": path.stem, "folder": path.parent, "files": [{"path": path.name}]}
    return [Suite.checked({**settings, **options}, path)]


def _is_sample(path: Path) -> bool:
    """Whether a TOML beside this file calls it a format sample, which must never pass for a benchmark."""
    beside = path.parent / f"{path.stem}.toml"
    with suppress(WvbenchError):
        settings = read_toml(beside)
        return settings.get("file") == path.name and settings.get("sample") is True
    return False


def _from_toml(path: Path, options: Mapping[str, Any]) -> Suite:
    settings = {"name": path.stem, **read_toml(path), **options, "folder": path.parent}
    if "file" in settings:
        settings["files"] = [{"path": settings.pop("file")}]
    return Suite.checked(settings, path)


def _load(suite: Suite, fetcher: Fetcher) -> LoadedSuite:
    credit = suite.model_dump(include={"title", "licence", "citation", "sample"})
    try:
        task, data = hub.read_dataset(suite) if suite.dataset else _read(suite, fetcher.paths(suite))
    except UnavailableError as error:
        return LoadedSuite(suite.name, SuiteData(task=suite.task or "", **credit), problem=str(error))
    content = json.dumps([getattr(data, field.name) for field in dataclasses.fields(data)])
    digest = hashlib.sha256(content.encode()).hexdigest()
    return LoadedSuite(suite.name, SuiteData(task=task, sha256=digest, **credit), data)


def _read(suite: Suite, paths: list[Path]) -> tuple[str, Any]:
    """The suite's task, and its items as a dataclass of JSON values."""
    if not paths:
        raise WvbenchError(f"the suite {suite.name!r} has no files")
    task = suite.task or probe_task(max(paths, key=lambda path: path.stat().st_size), suite)
    if task in ROLES:
        return task, read_labelled(paths, suite, task)
    tables = [read_table(path, suite) for path in paths]
    scored = [table.shape == "scored pair" for table in tables]
    if all(scored):
        return "similarity", read_pairs(tables, suite)
    if any(scored):
        raise WvbenchError(f"{paths[scored.index(True)]}: scored pairs cannot share a suite with analogies")
    return "analogy", read_analogies(tables, suite)
