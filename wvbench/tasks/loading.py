"""From a suite's name or path to the items that its task scores."""

import gc
import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wvbench.catalog import DEFAULT_SUITES, define, is_built_in
from wvbench.catalog.about import SuiteData
from wvbench.catalog.datasets import read_dataset
from wvbench.catalog.downloads import Fetcher, UnavailableError
from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError, unknown, warn
from wvbench.io.files import StrPath
from wvbench.io.tables import Table, read_table
from wvbench.tasks import columns, registry
from wvbench.tasks.recognition import recognise_task
from wvbench.tasks.task import Task

log = logging.getLogger("wvbench")
"""Says how each of the user's own suites was read. The command line prints that."""


@dataclass(frozen=True)
class LoadedSuite:
    """A suite with its items read, or with the reason why they cannot be had."""

    name: str
    about: SuiteData
    data: Any = None
    problem: str | None = None
    definition: Suite | None = None
    files: tuple[Path, ...] = ()
    """The files that were read for it, with its TOML and its list of candidates."""


SuiteLike = StrPath | LoadedSuite


def load_suites(suites: SuiteLike | Iterable[SuiteLike] | None = None, **options: Any) -> list[LoadedSuite]:
    """Read suites once, to score many models on them.

    Args:
        suites: One or several, each a built-in name, a group, or the path of a file, folder or TOML. By
            default, the `default` group.
        options: Settings for the suites that are given by path, such as `task="analogy"` or
            `columns={"score": "mean"}`. Only `candidates` also applies to the built-in ones.
    """
    if isinstance(suites, str | os.PathLike | LoadedSuite):
        suites = [suites]
    chosen: dict[str, Suite | LoadedSuite] = {}
    for source in suites or DEFAULT_SUITES:
        for suite in [source] if isinstance(source, LoadedSuite) else resolve(source, options):
            if chosen.setdefault(suite.name, suite) != suite:
                raise WvbenchError(
                    f"two different suites are named {suite.name!r}; "
                    "rename a file, or set `name` in a suite TOML"
                )
    if all(isinstance(suite, Suite) and is_built_in(suite) for suite in chosen.values()):
        _refuse_unused(options)
    fetcher = Fetcher()
    with _collector_paused():
        return [
            suite if isinstance(suite, LoadedSuite) else _load(suite, fetcher) for suite in chosen.values()
        ]


def resolve(wanted: StrPath, options: Mapping[str, Any]) -> list[Suite]:
    """The suites that a name, a group or a path stands for. A folder may be a suite for each file."""
    suites = define(wanted, options)
    suite = suites[0]
    if suite.folder != Path(wanted) or len(suite.files) < 2:
        return suites
    largest = max((suite.folder / file.path for file in suite.files), key=lambda path: path.stat().st_size)
    task = registry.named(suite.task) if suite.task else recognise_task(_read_file(largest, suite), suite)
    if task.pools_folder:
        return suites
    stems = Counter(Path(file.path).stem for file in suite.files)
    apart = []
    for file in suite.files:
        path = Path(file.path)
        name = path.stem if stems[path.stem] == 1 else "-".join(path.with_suffix("").parts)
        apart.append(suite.model_copy(update={"name": name, "files": [file]}))
    return apart


def _refuse_unused(options: Mapping[str, Any]) -> None:
    if unused := sorted(options.keys() - {"candidates"}):
        if unused[0] not in Suite.model_fields:
            raise unknown("suite option", unused[0], Suite.model_fields)
        raise WvbenchError(
            f"the suite option {unused[0]} applies only to your own files, and every suite here is built in"
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows form no cycles, and Python's search for them would take half the time of reading a large file."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _load(suite: Suite, fetcher: Fetcher) -> LoadedSuite:
    credit = suite.model_dump(include={"title", "licence", "citation", "sample"})
    try:
        paths = fetcher.paths(suite)
        tables, with_files = read_dataset(suite) if suite.dataset else _read_files(paths, suite)
        task = recognise_task(max(tables, key=lambda table: len(table.rows)), with_files)
        data = _read(task, tables, with_files)
    except UnavailableError as error:
        about = SuiteData(task=suite.task or "", **credit)
        return LoadedSuite(suite.name, about, problem=str(error), definition=suite)
    digest = hashlib.sha256(json.dumps(task.content(data)).encode()).hexdigest()
    about = SuiteData(task=task.name, sha256=digest, items=task.count(data), **credit)
    if not is_built_in(suite):
        log.info("%s", _how_read(tables, suite, about))
        for notice in (notice for table in tables for notice in table.notices):
            warn(notice)
    files = tuple(filter(None, [*paths, suite.toml, suite.candidates]))
    return LoadedSuite(suite.name, about, data, definition=suite, files=files)


def _how_read(tables: list[Table], suite: Suite, about: SuiteData) -> str:
    first = tables[0]
    source = first.origin if len(tables) == 1 else f"{suite.name} ({len(tables)} files)"
    names = {column: repr(name.lstrip("# ")) for column, name in enumerate(first.header) if name}
    roles = [
        f"{role} = {names.get(column, f'column {column + 1}')}" for role, column in first.columns.items()
    ]
    return f"{source}: read as {about.task}, {about.items:,} items" + (
        f" ({', '.join(roles)})" if roles else ""
    )


def _read_files(paths: list[Path], suite: Suite) -> tuple[list[Table], Suite]:
    """The tables, and the suite with a file for each."""
    if not paths:
        raise WvbenchError(f"the suite {suite.name!r} has no files")
    if suite.task and registry.named(suite.task).streams:
        return [Table(str(path)) for path in paths], suite
    tables = [_read_file(path, suite) for path in paths]
    if suite.join:
        return [columns.joined(tables, suite)], suite.model_copy(update={"files": suite.files[:1]})
    return tables, suite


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
    if strange := suite.columns.keys() - task.roles.keys():
        raise WvbenchError(f"{suite.name}: {unknown('column role', min(strange), task.roles)}")
    try:
        return task.read(tables, suite)
    except WvbenchError as error:
        if suite.task or isinstance(error, UnavailableError):
            raise
        advice = f"it was read for {task.name}; for another task, pass {option('task=NAME')}"
        raise WvbenchError(f"{error} ({advice})") from error
