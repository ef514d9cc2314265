"""A model as a user names it, and the one way to load it."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from wvbench import formats
from wvbench.core.baselines import RANDOM, random_like
from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.io.addresses import ENCODER, local_path
from wvbench.io.files import StrPath, sha256
from wvbench.results import Result
from wvbench.running.adapters import InMemory, as_vectors

VectorsLike = StrPath | InMemory
"""A path, a name such as `hf:org/name`, or vectors in memory."""
ModelLike = VectorsLike | Result


@dataclass(frozen=True)
class Model:
    source: ModelLike
    name: str = "vectors"
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of `wvbench.load`."""
    like: "Model | None" = None
    """For random vectors, the model whose words and dimension they take."""

    @property
    def saved(self) -> Result | None:
        return self.source if isinstance(self.source, Result) else None

    @property
    def address(self) -> str | None:
        """The path or name to load it from, if it is not in memory."""
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else None

    @property
    def local_path(self) -> Path | None:
        """Its file or folder, if it has one on this machine."""
        return local_path(self.address or "")

    @property
    def is_random(self) -> bool:
        return self.address == RANDOM

    def load(self, seed: int = 0) -> Vectors:
        """`seed` serves random vectors."""
        if isinstance(self.source, Result):
            raise WvbenchError(f"{self.source.model.name} is a saved result, where vectors are needed")
        if self.is_random:
            return random_like(self.like.load() if self.like else formats.load(RANDOM), seed)
        if isinstance(self.source, str | os.PathLike):
            return formats.load(self.source, **self.reading)
        return as_vectors(self.source)

    def identity(self) -> list[object]:
        """Values that change whenever what `load` gives does."""
        if self.is_random:
            return [self.address, self.like and self.like.identity()]
        if self.address is None:
            return [_content_digest(self.load())]
        options = {name: value for name, value in self.reading.items() if name != "vocab"}  # it is a file
        return [options, self._of_each_file(sha256)]

    def stamps(self) -> list[object]:
        """Values that change whenever a local file of it is written to or replaced. They need no reading."""
        if self.local_path is None:
            return self.like.stamps() if self.like else []
        return [self._of_each_file(_stamp)]

    def absolute(self) -> Self:
        """For a worker that starts in another folder."""
        source = self.source
        if path := self.local_path:
            source = f"{ENCODER}{path.absolute()}" if str(source).startswith(ENCODER) else path.absolute()
        reading = dict(self.reading)
        if vocab := reading.get("vocab"):
            reading["vocab"] = Path(vocab).absolute()
        return replace(self, source=source, reading=reading, like=self.like and self.like.absolute())

    def _of_each_file(self, measure: Callable[[Path], object]) -> dict[str, object]:
        """By the part that each file plays, so that two companions that swap places count as a change."""
        try:
            files = formats.source_files(str(self.address), **self.reading)
            return {part: measure(path) for part, path in files.items()}
        except OSError as error:
            raise WvbenchError(f"{self.address}: {error.strerror}") from error


def _stamp(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _content_digest(vectors: Vectors) -> str:
    """What computes its vectors cannot be digested, so it gets a value that no saved score has."""
    if vectors.composer is not None or not vectors.words:
        return secrets.token_hex()
    digest = hashlib.sha256(json.dumps(vectors.words).encode())
    digest.update(np.ascontiguousarray(vectors.matrix).data)
    return digest.hexdigest()
