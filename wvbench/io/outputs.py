"""The one rule for outputs, checked before any work so that no file of the user's is lost.

No output may be an input or another output. What exists already is replaced only if it is plainly the same
kind of output, or if the user forces it.
"""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wvbench.core.errors import WvbenchError
from wvbench.io.files import StrPath, is_stream, writing

_LARGEST_TEXT = 1 << 26


class Kind(NamedTuple):
    """A kind of output."""

    name: str
    """As a message names it: "a report"."""
    found_at: Callable[[Path], object]
    """Whether the file or folder that exists there is of this kind."""
    is_folder: bool = False


class Output(NamedTuple):
    path: Path
    kind: Kind


REPORT_MARK = r"Made by wvbench \d.*\s*(\Z|</footer>)| · wvbench \w+</title>"
"""By this a rerun knows a report, which it may replace."""


def text_kind(name: str, pattern: str) -> Kind:
    """Text in which a regular expression is found."""
    return Kind(name, lambda path: re.search(pattern, _text(path)))


def json_kind(name: str, *keys: str) -> Kind:
    """A JSON object that has these keys."""

    def found_at(path: Path) -> bool:
        saved = json.loads(_text(path))
        return isinstance(saved, dict) and saved.keys() >= set(keys)

    return Kind(name, found_at)


def contents(folder: Path) -> set[str]:
    """The names in a folder, but for hidden and empty files such as .gitkeep or a log just opened."""
    return {path.name for path in folder.glob("[!.]*") if not _is_empty(path)}


def check_outputs(
    outputs: Iterable[Output],
    inputs: Iterable[StrPath] = (),
    *,
    nearby: Iterable[StrPath] = (),
    force: bool = False,
) -> None:
    """Raise unless every output can be written without loss.

    Args:
        outputs: All that the run writes, companions included.
        inputs: The files that it reads, and the folders of which it reads every file.
        nearby: The files and folders that it looks through for what it needs, as for a word list. An earlier
            output among them is replaced, but nothing else is, even by force.
        force: Replace what is not of an output's kind.
    """
    sources = list(map(Path, inputs))
    checked: list[Output] = []
    foreign: list[Output] = []
    for output in outputs:
        path = output.path
        with writing(path):
            if is_stream(path):
                continue
            _refuse_inputs(path, sources)
            _refuse_shared(output, checked)
            _refuse_unwritable(output)
            checked.append(output)
            if path.exists() and not _is_empty(path) and not _is_of_its_kind(output):
                foreign.append(output)
    searched = list(map(Path, nearby)) if foreign else []
    for path, kind in foreign:
        _refuse_inputs(path, searched)
        if not force:
            problem = "holds files other than" if kind.is_folder else "exists, and is not"
            raise WvbenchError(f"{path}: {problem} {kind.name}; choose another name, or pass --force")


def is_within(path: Path, other: Path) -> bool:
    """Whether `path` is `other` or lies in it, by whatever link or spelling."""
    real = Path(os.path.realpath(path))
    return any(_is_same(place, other) for place in (real, *real.parents))


def _is_same(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def _refuse_inputs(path: Path, inputs: list[Path]) -> None:
    for source in inputs:
        if is_within(path, source):
            place = "it" if _is_same(path, source) else f"the folder {source}"
            raise WvbenchError(f"{path}: this run reads {place}; choose another name for the output")


def _refuse_shared(output: Output, others: list[Output]) -> None:
    """An output may lie in another that is a folder, and nothing else may overlap."""
    for other in others:
        for inner, outer in (output, other), (other, output):
            overlaps = _is_same if outer.kind.is_folder else is_within
            if overlaps(inner.path, outer.path):
                raise WvbenchError(
                    f"{outer.path}: is wanted both for {other.kind.name} and for {output.kind.name}; "
                    "give each its own name"
                )


def _refuse_unwritable(output: Output) -> None:
    path, kind = output
    if path.exists() and path.is_dir() != kind.is_folder:
        found, needed = ("file", "folder") if kind.is_folder else ("folder", "file")
        raise WvbenchError(f"{path}: is a {found}, where a {needed} for {kind.name} is needed")
    if path.is_dir():
        return
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        problem = "read-only" if folder.is_dir() else "a file"
        raise WvbenchError(f"{path}: cannot be written, as {folder} is {problem}")


def _is_empty(path: Path) -> bool:
    return not contents(path) if path.is_dir() else path.is_file() and path.stat().st_size == 0


def _is_of_its_kind(output: Output) -> bool:
    with suppress(Exception):  # a foreign file can make a reader raise anything
        return bool(output.kind.found_at(output.path))
    return False


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig") if path.stat().st_size <= _LARGEST_TEXT else ""
