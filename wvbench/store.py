"""A folder of results, from which a rerun takes whatever has not changed."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from wvbench.errors import WvbenchError
from wvbench.results import Result


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def read(path: Path) -> Result | None:
    with suppress(WvbenchError):
        return Result.load(path)
    return None


class Store:
    """Gives each slot one file, and never one that holds anything else."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise WvbenchError(f"{folder}: is a file, where a folder for results is needed")
        self.folder = folder.absolute()
        paths = sorted(self.folder.glob("*.json"))
        self._taken = {path.name.casefold() for path in paths}
        self._paths = {saved.origin.slot: path for path in paths if (saved := read(path)) and saved.origin}

    def path(self, slot: str, name: str) -> Path:
        if slot not in self._paths:
            stem = re.sub(r"[^\w.+=,-]+", "_", name).lstrip(".")[-80:]
            choices = [f"{stem}{ending}.json" for ending in ("", f"-{slot[:8]}", f"-{slot}")]
            free = next((choice for choice in choices if choice.casefold() not in self._taken), choices[-1])
            self._taken.add(free.casefold())
            self._paths[slot] = self.folder / free
        return self._paths[slot]
