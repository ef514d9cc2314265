"""From a suite's name or path to the items that its task scores."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wvbench.catalog import DEFAULT_SUITES, define
from wvbench.catalog.downloads import Fetcher, UnavailableError
from wvbench.catalog.suite import Suite
from wvbench.catalog.tables import read_table
from wvbench.core.errors import WvbenchError
from wvbench.io.files import StrPath
from wvbench.results import SuiteData
from wvbench.tasks.analogy.reading import read_analogies
from wvbench.tasks.probes import hub
from wvbench.tasks.probes.reading import ROLES, read_labelled
from wvbench.tasks.recognition import probe_task
from wvbench.tasks.similarity.reading import read_pairs


@dataclass(frozen=True)
class LoadedSuite:
    """A suite with its items read, or with the reason why they cannot be had."""

    name: str
    about: SuiteData
    data: Any = None
    problem: str | None = None


SuiteLike = StrPath | LoadedSuite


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
