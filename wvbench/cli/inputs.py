"""The files that a command will read, found from its arguments before it reads them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.analysis.gate.rules import find_config, rule_table
from wvbench.core.errors import WvbenchError
from wvbench.formats.finding import classify
from wvbench.io.outputs import Output, is_within
from wvbench.io.source import DiskSource
from wvbench.running.models import ENCODER
from wvbench.running.naming import entries, split_name

_TEXTS = ("corpus", "heldout")  # every file in such a folder is read
_NO_PATHS = ("member", "tensor", "format", "to")


class Inputs:
    def __init__(self, values: Mapping[str, Any], outputs: list[Output]) -> None:
        if "config" in values:
            values = {**values, "config": values["config"] or find_config()}
        self._member = values.get("member") or ""
        self._outputs = [output.path for output in outputs]
        self._texts = [path for name in _TEXTS for path in _paths(values.get(name), Path())]
        self._named = list(_paths([values[name] for name in values if name not in _NO_PATHS], Path()))
        for path in self._named:  # it grows, as rules name a suite's TOML, and that names its data
            if path.suffix == ".toml" and path.is_file():
                with suppress(WvbenchError):  # the command itself says what is wrong with it
                    self._named += set(_paths(rule_table(path), path.parent)) - set(self._named)

    def read(self) -> Iterator[Path]:
        """The files that are named, and the models and results in the folders that are."""
        yield from self._texts
        for path in self._named:
            if path.is_dir():
                yield from (file for file in self._models_in(path) if self._member in file.as_posix())
            else:
                yield path

    def nearby(self) -> Iterator[Path]:
        """The folders, and the files that may belong to a matrix, such as its word list."""
        for path in self._named:
            if path.is_dir():
                yield path
            elif path.is_file():
                with suppress(WvbenchError):
                    if classify(DiskSource(path)):
                        yield from formats.source_files(path).values()

    def _models_in(self, folder: Path) -> Iterator[Path]:
        if any(output.exists() and is_within(output, folder) for output in self._outputs):
            for entry in set(entries(folder, self._outputs)) - {folder}:
                yield from self._models_in(entry) if entry.is_dir() else [entry]


def _paths(value: object, start: Path) -> Iterator[Path]:
    """Each string in a value, however nested, that names something on disk."""
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(part, start)
    elif isinstance(value, str | Path) and value:
        address = split_name(str(value))[1].removeprefix(ENCODER)
        path = start / os.path.expanduser(address)  # noqa: PTH111 (as `load` does)
        if os.access(path, os.F_OK):
            yield path.resolve() if ".." in path.parts else path
