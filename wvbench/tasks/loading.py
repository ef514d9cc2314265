"""From a suite's name or path to the items that its task scores."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wvbench.catalog import DEFAULT_SUITES, define
from wvbench.catalog.about import SuiteData
from wvbench.catalog.datasets import read_dataset
from wvbench.catalog.downloads import Fetcher, UnavailableError
from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError, unknown, warn
from wvbench.io.files import StrPath
from wvbench.io.tables import Table, read_table
from wvbench.tasks import registry
from wvbench.tasks.recognition import task_of
from wvbench.tasks.task import Task


@dataclass(frozen=True)
class LoadedSuite:
    """A suite with its items read, or with the reason why they cannot be had."""

    name: str
    about: SuiteData
    data: Any = None
    problem: str | None = None
    definition: Suite | None = None
    files: tuple[Path, ...] = ()
    """The files that were read for it, its TOML among them."""


SuiteLike = StrPath | LoadedSuite


def load_suites(wanted: SuiteLike | Iterable[SuiteLike] | None = None, **options: Any) -> list[LoadedSuite]:
    """Read suites once, to score many models on them.

    `wanted` is a suite or several, each a built-in name, a group, or the path of a file, folder or TOML; by
    default the `default` group. `options` are suite settings, such as `task`, for those given by path.
    """
    if isinstance(wanted, str | os.PathLike | LoadedSuite):
        wanted = [wanted]
    chosen: dict[str, Suite | LoadedSuite] = {}
    for source in wanted or DEFAULT_SUITES:
        for suite in [source] if isinstance(source, LoadedSuite) else resolve(source, options):
            if chosen.setdefault(suite.name, suite) != suite:
                raise WvbenchError(
                    f"two different suites are named {suite.name!r}; "
                    "rename a file, or set `name` in a suite TOML"
                )
    fetcher = Fetcher()
    return [suite if isinstance(suite, LoadedSuite) else _load(suite, fetcher) for suite in chosen.values()]


def resolve(wanted: StrPath, options: Mapping[str, Any]) -> list[Suite]:
    """The suites that a name, a group or a path stands for. A folder may be a suite for each file."""
    suites = define(wanted, options)
    suite = suites[0]
    if suite.folder != Path(wanted) or len(suite.files) < 2:
        return suites
    largest = max((suite.folder / file.path for file in suite.files), key=lambda path: path.stat().st_size)
    task = registry.named(suite.task) if suite.task else task_of(_read_file(largest, suite), suite)
    if task.pools_folder:
        return suites
    stems = Counter(Path(file.path).stem for file in suite.files)
    names = [stem if stems[stem := Path(file.path).stem] == 1 else file.path for file in suite.files]
    return [
        suite.model_copy(update={"name": name, "files": [file]})
        for name, file in zip(names, suite.files, strict=True)
    ]


def _load(suite: Suite, fetcher: Fetcher) -> LoadedSuite:
    credit = suite.model_dump(include={"title", "licence", "citation", "sample"})
    task = registry.named(suite.task) if suite.task else None
    try:
        paths = fetcher.paths(suite)
        if suite.dataset:
            tables, suite = read_dataset(suite)
        else:
            tables = [
                Table(str(path)) if task and task.streams else _read_file(path, suite) for path in paths
            ]
    except UnavailableError as error:
        about = SuiteData(task=suite.task or "", **credit)
        return LoadedSuite(suite.name, about, problem=str(error), definition=suite)
    if not tables:
        raise WvbenchError(f"the suite {suite.name!r} has no files")
    task = task or task_of(max(tables, key=lambda table: len(table.rows)), suite)
    data = _read(task, tables, suite)
    digest = hashlib.sha256(json.dumps(task.content(data)).encode()).hexdigest()
    about = SuiteData(task=task.name, sha256=digest, items=task.count(data), **credit)
    files = (*paths, suite.toml) if suite.toml else tuple(paths)
    return LoadedSuite(suite.name, about, data, definition=suite, files=files)


def _read_file(path: Path, suite: Suite) -> Table:
    try:
        return read_table(path, suite.encoding, suite.delimiter, suite.skip)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise WvbenchError(
            f"{path}: line {line} is not {suite.encoding or 'UTF-8'} text; save the file as UTF-8, "
            f"or name its encoding, as in {option('encoding=latin-1')}"
        ) from error
    except (LookupError, UnicodeError) as error:
        raise WvbenchError(f"{path}: encoding={suite.encoding}: {error}") from error
    except OSError as error:
        raise WvbenchError(f"{path}: {error.strerror}") from error


def _read(task: Task, tables: list[Table], suite: Suite) -> Any:
    for role in suite.columns.keys() - task.roles.keys():
        raise WvbenchError(f"{suite.name}: {unknown('column role', role, task.roles)}")
    try:
        data = task.read(tables, suite)
    except WvbenchError as error:
        if suite.task:
            raise
        advice = f"it was read for {task.name}; for another task, pass {option('task=NAME')}"
        raise WvbenchError(f"{error} ({advice})") from error
    for table in tables:
        for notice in table.notices:
            warn(notice)
    return data
