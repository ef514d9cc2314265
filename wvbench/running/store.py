"""A folder of results, from which a rerun takes whatever has not changed."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.io.files import locked
from wvbench.io.outputs import Kind
from wvbench.results import Result

FOLDER = Kind("results", Path.is_dir, is_folder=True)
"""Each result gets a name of its own there, so nothing else in the folder is at risk."""

_FIRST_FIELDS = {
    "case", "row_limit", "unseen", "uncovered", "identical_pairs", "unanswerable", "analogy_inputs",
    "analogy_answer", "epsilon", "strip_prefix", "strip_tag", "joiner", "resamples", "seed", "seeds",
}  # fmt: skip


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def result_path(folder: Path, name: str, protocol: Protocol, *identity: object) -> Path:
    """A file for each identity, so that no two runs overwrite each other, not even at the same time."""
    # Newer fields count only when they are set, so that a rerun replaces the file of an earlier release.
    usual = vars(Protocol())
    fields = {
        field: value
        for field, value in vars(protocol).items()
        if field in _FIRST_FIELDS or value != usual[field]
    }
    stem = re.sub(r"[^\w.+=,-]+", "_", name).lstrip(".")[-70:]
    return folder.absolute() / f"{stem}-{digest(*identity, fields)[:10]}.json"


def read(path: Path, origin: str) -> Result | None:
    """The saved result, if it is whole and has this origin."""
    with suppress(WvbenchError):
        saved = Result.load(path)
        return saved if saved.origin == origin else None
    return None


def add(path: Path, result: Result, origin: str) -> None:
    """Save a result, and keep the other suites there, which a run beside this one may have just added."""
    with locked(path, wait=True):
        saved = read(path, origin)
        suites = (saved.suites if saved else {}) | result.suites
        result.model_copy(update={"suites": suites, "origin": origin}).save(path)
