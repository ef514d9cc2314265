"""The state of a run after its last whole epoch. The file holds only arrays and JSON, never code."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wvbench.core.errors import WvbenchError, warn
from wvbench.io.files import StrPath, atomic

VERSION = 1
_STATE = "state.npz"

Saved = tuple[dict[str, torch.Tensor], dict[str, Any]]
"""The trainer's state, and the notes that were saved with it."""


@contextmanager
def workspace(output: StrPath | None) -> Iterator[Path]:
    """A folder for the encoded corpus and the checkpoint. Only a broken-off run's checkpoint outlives it."""
    folder = Path(tempfile.mkdtemp() if output is None else f"{Path(output)}.wvbench-checkpoint")
    try:
        yield folder
        (folder / _STATE).unlink(missing_ok=True)
    finally:
        shutil.rmtree(folder / "corpus" if (folder / _STATE).exists() else folder, ignore_errors=True)


class Checkpoint:
    def __init__(self, folder: Path, identity: dict[str, Any]) -> None:
        """`identity` holds whatever must be the same for a run to be resumed."""
        self.path, self.identity = folder / _STATE, identity

    def restart(self) -> Saved:
        if self.path.exists():
            warn(
                f"{self.path.parent} holds an unfinished run, which this one replaces; --resume continues it"
            )
        return {}, {}

    def save(self, trainer: nn.Module, notes: dict[str, Any]) -> None:
        header = json.dumps({"version": VERSION, "identity": self.identity, "notes": notes})
        arrays = {name: values.cpu().numpy() for name, values in trainer.state_dict().items()}
        with atomic(self.path) as draft, draft.open("wb") as file:
            np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)

    def resume(self) -> Saved:
        if not self.path.exists():
            warn("there is no checkpoint to resume, so training starts from the first epoch")
            return {}, {}
        try:
            with self.path.open("rb") as file, np.load(file) as saved:
                header = json.loads(saved["header"].tobytes())
                self._check(header)
                state = {name: torch.from_numpy(saved[name]) for name in saved if name != "header"}
                return state, header["notes"]
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise WvbenchError(
                f"{self.path}: the checkpoint is damaged; delete it to start afresh"
            ) from error

    def _check(self, header: dict[str, Any]) -> None:
        if header["version"] != VERSION:
            raise WvbenchError(f"{self.path}: another version of wvbench wrote it; delete it to start afresh")
        for name, value in self.identity.items():
            if (saved := header["identity"][name]) != value:
                change = "another corpus or cleaning" if name == "corpus" else f"{name} {saved}, not {value}"
                raise WvbenchError(f"{self.path}: cannot resume, as that run had {change}")
