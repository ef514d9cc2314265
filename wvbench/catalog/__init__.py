"""The definitions of the built-in suites, and of those that users name by path."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from wvbench.catalog.suite import Suite
from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.addresses import HUB
from wvbench.io.files import StrPath, package_data
from wvbench.io.settings import read_toml
from wvbench.io.tables.table import JSON_SUFFIXES

DEFAULT_SUITES = ("wordsim353", "simlex999", "men", "rg65", "google")
CONLL_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bmes")
_TABLE_SUFFIXES = (".txt", ".tsv", ".csv", *CONLL_SUFFIXES, *JSON_SUFFIXES)
_NOT_BUILT_IN = {
    "heldout": "give your own text with --heldout FILE, or in Python with heldout=",
    "retrieval": "pass your own file of queries or synonyms to --suite",
}

# A group is listed here, as it was, when a release first adds to it.
_FIRST_MEMBERS = {
    "similarity": {"wordsim353", "wordsim353-sim", "wordsim353-rel", "simlex999", "men", "rg65", "rw"}
    | {"simverb3500", "mturk287", "mturk771", "card660"},
    "analogy": {"google", "msr", "bats"},
    "zh": {"zh-wordsim240", "zh-wordsim297", "ca8"},
    "probes": {"sst2", "wikigold", "wnut17"},
}
_FIRST_MEMBERS["all"] = set().union(*_FIRST_MEMBERS.values())


@cache
def built_in() -> dict[str, Suite]:
    return {path.stem: _from_toml(path, {}) for path in sorted(package_data("suites").glob("*.toml"))}


def is_built_in(suite: Suite) -> bool:
    return suite.toml is not None and suite.toml.parent == package_data("suites")


def groups() -> dict[str, list[str]]:
    """Each language has a group, and each task has one of its English suites."""
    members = {"default": list(DEFAULT_SUITES)}
    for suite in built_in().values():
        of_task = [suite.task] if suite.task and suite.language == "en" else []
        for group in dict.fromkeys(filter(None, [*of_task, *suite.groups, suite.language, "all"])):
            members.setdefault(group, []).append(suite.name)
    return members


def gated(wanted: StrPath, in_baseline: Collection[str] = ()) -> list[StrPath]:
    """What a name stands for in a gate, which must not start to fail because a group has grown.

    Such a group means the suites that it first had, and those of its others that the baseline holds.
    """
    if not isinstance(wanted, str) or wanted not in _FIRST_MEMBERS:
        return [wanted]
    return [name for name in groups()[wanted] if name in _FIRST_MEMBERS[wanted] or name in in_baseline]


def define(wanted: StrPath, options: Mapping[str, Any]) -> list[Suite]:
    """The suites that a name, a group or a path stands for. Built-in ones take only `candidates`."""
    if isinstance(wanted, str) and (names := [wanted] if wanted in built_in() else groups().get(wanted)):
        changes = {"candidates": Path(options["candidates"])} if options.get("candidates") else {}
        return [built_in()[name].model_copy(update=changes) for name in names]
    if isinstance(wanted, str) and wanted.startswith(HUB):
        dataset = wanted.removeprefix(HUB)
        return [
            Suite.checked({"name": Path(dataset).name, "folder": ".", "dataset": dataset, **options}, wanted)
        ]
    path = Path(wanted)
    if not wanted or not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise WvbenchError(f"{path}: no such suite file")
        if wanted in _NOT_BUILT_IN:
            raise WvbenchError(f"no {wanted} suite is built in; {_NOT_BUILT_IN[str(wanted)]}")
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
    if isinstance(settings.get("candidates"), str) and "candidates" not in options:
        settings["candidates"] = path.parent / settings["candidates"]
    if "file" in settings:
        settings["files"] = [{"path": settings.pop("file")}]
    return Suite.checked(settings, path)
