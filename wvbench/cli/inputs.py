"""The files that a command will read, found from its arguments before it reads them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.core.errors import WvbenchError
from wvbench.formats.finding import classify
from wvbench.io.addresses import local_path, split_name
from wvbench.io.outputs import Output, is_within
from wvbench.io.source import DiskSource

_TEXTS = ("corpus", "heldout")  # every file in such a folder is read
_NO_PATHS = ("member", "tensor", "format", "to")


class Inputs:
    def __init__(self, values: Mapping[str, Any], outputs: list[Output]) -> None:
        if "config" in values:
            from wvbench.analysis.gate.rules import find_config

            values = {**values, "config": values["config"] or find_config()}
        self._member = values.get("member") or ""
        self._outputs = [output.path for output in outputs]
        self._texts = [path for name in _TEXTS for path in _paths(values.get(name), Path())]
        self._named = list(_paths([values[name] for name in values if name not in _NO_PATHS], Path()))
        for path in self._named:  # it grows, as rules name a suite's TOML, and that names its data
            if path.suffix == ".toml" and path.is_file():
                self._named += _paths_in_toml(path) - set(self._named)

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
        """Those that an output could replace. A folder that is one model may still take a new file."""
        if not any(output.exists() and is_within(output, folder) for output in self._outputs):
            return
        from wvbench.running.naming import entries

        for entry in entries(folder, self._outputs):
            if entry != folder:
                yield from self._models_in(entry) if entry.is_dir() else [entry]
            elif any(output.exists() and output.samefile(folder) for output in self._outputs):
                yield folder


def _paths(value: object, start: Path) -> Iterator[Path]:
    """Each string in a value, however nested, that names something on disk."""
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(part, start)
    elif isinstance(value, str | Path) and (path := local_path(split_name(str(value))[1], start)):
        yield path.resolve() if ".." in path.parts else path


def _paths_in_toml(path: Path) -> set[Path]:
    from wvbench.analysis.gate.rules import rule_table

    with suppress(WvbenchError):  # the command itself says what is wrong with it
        return set(_paths(rule_table(path), path.parent))
    return set()
