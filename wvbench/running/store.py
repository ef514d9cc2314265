"""A folder of results, from which a rerun takes whatever has not changed."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.results import Result

_FIRST_FIELDS = {
    "case", "row_limit", "unseen", "uncovered", "identical_pairs", "unanswerable", "analogy_inputs",
    "analogy_answer", "epsilon", "strip_prefix", "strip_tag", "joiner", "resamples", "seed", "seeds",
}  # fmt: skip


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def result_path(folder: Path, name: str, protocol: Protocol, *identity: object) -> Path:
    """A file for each identity, so that no two runs overwrite each other, not even at the same time."""
    if folder.exists() and not folder.is_dir():
        raise WvbenchError(f"{folder}: is a file, where a folder for results is needed")
    # Newer fields count only when they are set, so that a rerun replaces the file of an earlier release.
    usual = vars(Protocol())
    fields = {
        field: value
        for field, value in vars(protocol).items()
        if field in _FIRST_FIELDS or value != usual[field]
    }
    stem = re.sub(r"[^\w.+=,-]+", "_", name).lstrip(".")[-70:]
    return folder.absolute() / f"{stem}-{digest(*identity, fields)[:10]}.json"


def read(path: Path) -> Result | None:
    with suppress(WvbenchError):
        return Result.load(path)
    return None
