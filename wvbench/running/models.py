"""A model as a user names it, and the one way to load it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from wvbench import formats
from wvbench.core.baselines import RANDOM, random_like
from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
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
    def is_random(self) -> bool:
        return self.address == RANDOM

    def load(self, seed: int = 0) -> Vectors:
        """`seed` serves random vectors."""
        if isinstance(self.source, Result):
            raise WvbenchError(f"{self.name} is a saved result, where vectors are needed")
        if self.is_random:
            return random_like(self.like.load() if self.like else formats.load(RANDOM), seed)
        if isinstance(self.source, str | os.PathLike):
            return formats.load(self.source, **self.reading)
        return as_vectors(self.source)

    def identity(self) -> list[object]:
        """Values that change whenever what `load` gives does."""
        if self.is_random or self.address is None:
            return [self.address, self.like and self.like.identity()]
        try:
            files = formats.source_files(self.address, **self.reading)
            return [self.reading, {part: sha256(path) for part, path in files.items()}]
        except OSError as error:
            raise WvbenchError(f"{self.address}: {error.strerror}") from error

    def absolute(self) -> Self:
        """For a worker that starts in another folder."""
        is_local = self.address is not None and Path(self.address).exists()
        source = Path(str(self.address)).absolute() if is_local else self.source
        return replace(self, source=source, like=self.like and self.like.absolute())
