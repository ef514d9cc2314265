"""The state of a run after its last whole epoch. The file holds only arrays and JSON, never code."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from reference_models.corpus.cleaning import RULES
from reference_models.settings import Settings
from wvbench.core.errors import WvbenchError, warn
from wvbench.io.corpus import EncodedCorpus
from wvbench.io.files import StrPath, atomic, locked, writing
from wvbench.io.outputs import Kind, Output, contents

VERSION = 1
_STATE = "state.npz"
_RELEASED_SCRATCH = "corpus"  # where a killed run of wvbench 0.1.0 left its encoded corpus
_UNFINISHED_RUN = Kind(
    "an unfinished run", lambda folder: contents(folder) <= {_STATE, _RELEASED_SCRATCH}, is_folder=True
)


def checkpoint_folder(output: StrPath) -> Output:
    return Output(Path(f"{Path(output)}.wvbench-checkpoint"), _UNFINISHED_RUN)


@contextmanager
def workspace(output: StrPath | None) -> Iterator[tuple[Path, Path]]:
    """The checkpoint's path, and an empty scratch folder. Only a broken-off run's checkpoint is kept."""
    with nullcontext() if output is None else locked(output, wait=False):
        folder = Path(tempfile.mkdtemp()) if output is None else checkpoint_folder(output).path
        state, scratch = folder / _STATE, folder / ".scratch"
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # a killed run leaves it behind
            with writing(folder):
                scratch.mkdir(parents=True)
            yield state, scratch
            for path in [state, *folder.glob(f".*.{_STATE}")]:
                path.unlink(missing_ok=True)
            if EncodedCorpus.found_at(folder / _RELEASED_SCRATCH):
                shutil.rmtree(folder / _RELEASED_SCRATCH)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):
                folder.rmdir()


@dataclass
class Checkpoint:
    path: Path
    settings: Settings
    corpus: str | None = None
    """The digest of the encoded corpus."""
    notes: dict[str, Any] = field(default_factory=lambda: {"cleaning_rules": RULES})
    """Whatever else the run must remember, as JSON."""
    state: dict[str, Tensor] = field(default_factory=dict)
    """The trainer's state as it was loaded."""

    @classmethod
    def start(cls, path: Path, settings: Settings) -> Self:
        if path.exists():
            warn(f"{path.parent} holds an unfinished run, which this one replaces; --resume continues it")
        return cls(path, settings)

    @classmethod
    def resume(cls, path: Path, settings: Settings) -> Self:
        """The saved run, if it agrees with `settings`. It keeps the choices that those leave open."""
        if not path.exists():
            warn("there is no checkpoint to resume, so training starts from the first epoch")
            return cls(path, settings)
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["version"] != VERSION:
                    raise WvbenchError(
                        f"{path}: another version of wvbench wrote it; delete it to start afresh"
                    )
                state = {name: torch.from_numpy(arrays[name]) for name in arrays if name != "header"}
            corpus = header["identity"].pop("corpus")
            saved, notes = Settings(**header["identity"]), {"cleaning_rules": 1, **header["notes"]}
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise WvbenchError(f"{path}: the checkpoint is damaged; delete it to start afresh") from error
        for name, value in asdict(settings).items():
            if value not in (None, earlier := getattr(saved, name)):
                raise WvbenchError(f"{path}: cannot resume, as that run had {name} {earlier}, not {value}")
        return cls(path, saved, corpus, notes, state)

    def set_corpus(self, digest: str) -> None:
        if self.corpus not in (None, digest):
            raise WvbenchError(f"{self.path}: cannot resume, as that run had another corpus or cleaning")
        self.corpus = digest

    def save(self, trainer: nn.Module) -> None:
        identity = {**asdict(self.settings), "corpus": self.corpus}
        header = json.dumps({"version": VERSION, "identity": identity, "notes": self.notes})
        arrays = {name: values.cpu().numpy() for name, values in trainer.state_dict().items()}
        with atomic(self.path) as draft, draft.open("wb") as file:
            np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)

    @contextmanager
    def saved_on_failure(self, trainer: nn.Module) -> Iterator[None]:
        """The last epoch needs a checkpoint only if its vectors cannot be saved."""
        try:
            yield
        except BaseException:
            with suppress(WvbenchError):  # the first error is the one to report
                self.save(trainer)
            raise
