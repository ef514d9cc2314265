"""A folder of results, from which a rerun takes whatever has not changed."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from wvbench.core.errors import WvbenchError
from wvbench.results import Result


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def result_path(folder: Path, name: str, *identity: object) -> Path:
    """A file for each identity, so that no two runs overwrite each other, not even at the same time."""
    if folder.exists() and not folder.is_dir():
        raise WvbenchError(f"{folder}: is a file, where a folder for results is needed")
    stem = re.sub(r"[^\w.+=,-]+", "_", name).lstrip(".")[-70:]
    return folder.absolute() / f"{stem}-{digest(*identity)[:10]}.json"


def read(path: Path) -> Result | None:
    with suppress(WvbenchError):
        return Result.load(path)
    return None
