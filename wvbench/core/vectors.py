"""Words, a float32 matrix, and an optional composer for unseen words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wvbench.core.errors import WvbenchError

if TYPE_CHECKING:
    from torch import Tensor

Matrix = NDArray[np.float32]


class Composer(ABC):
    """Builds the vector of any word from subword rows."""

    @abstractmethod
    def compose(self, words: Sequence[str]) -> Matrix:
        """One row for each word; zeros for a word that cannot be composed."""


class TokenComposer(Composer):
    """The composer of a model whose rows are a tokenizer's tokens, not words."""

    @abstractmethod
    def token_rows(self, words: Sequence[str]) -> list[int]:
        """The row of each word that is one known token as word-initial text, and -1 for the others."""

    @abstractmethod
    def whole_words(self) -> dict[int, str]:
        """The decoded word of each row whose token can stand as a whole word."""


class Vectors:
    """A table of word vectors.

    Args:
        words: The word of each row. Of repeated words, the first is kept.
        matrix: A row for each word, as a NumPy array, a torch tensor or nested lists. It is never changed.
        composer: Builds the vectors of words that are not in the table.
        name: What results call these vectors.
        training: The settings that the vectors were trained with, where known.
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: "ArrayLike | Tensor",
        *,
        composer: Composer | None = None,
        name: str = "vectors",
        training: Mapping[str, Any] | None = None,
    ) -> None:
        self.words: list[str] = list(map(str, words))
        self.matrix: Matrix = _as_matrix(matrix)
        self.composer = composer
        self.name = name
        self.training = dict(training) if training else None

        count = len(self.words)
        if count != len(self.matrix):
            raise WvbenchError(f"there are {len(self.matrix):,} vectors but {count:,} words")
        if not count and composer is None:
            raise WvbenchError("there are no vectors")
        self._refuse_non_finite()
        self.index: dict[str, int] = dict(zip(reversed(self.words), reversed(range(count)), strict=True))
        if len(self.index) < count:
            self._keep_rows(sorted(self.index.values()))

    def _refuse_non_finite(self) -> None:
        with np.errstate(all="ignore"):  # a row's sum is quick to check, though a finite row's can overflow
            suspects = np.flatnonzero(~np.isfinite(self.matrix @ np.ones(self.dim, np.float32)))
        for row in suspects:
            if not np.isfinite(self.matrix[row]).all():
                raise WvbenchError(
                    f"the vector of {self.words[row]!r} (row {row + 1}) "
                    "has non-finite values (NaN or infinity)"
                )

    def _keep_rows(self, rows: list[int]) -> None:
        self.words = [self.words[row] for row in rows]
        self.matrix = self.matrix[rows]
        self.index = {word: row for row, word in enumerate(self.words)}

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __getitem__(self, word: str) -> Matrix:
        """The stored vector as written, or for a subword model the composed one."""
        if word in self.index:
            return np.array(self.matrix[self.index[word]])
        if self.composer is None:
            raise KeyError(word)
        return np.array(self.composer.compose([word])[0])

    def __repr__(self) -> str:
        return f"<Vectors {self.name!r}: {len(self):,} words x {self.dim}>"


def unit_rows(matrix: Matrix) -> Matrix:
    """A copy whose rows have length 1. Zero rows stay zero."""
    with np.errstate(over="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    extreme = ~((lengths > 1e-15) & (lengths < 1e15))[:, 0]  # their squares do not fit in float32
    lengths[extreme] = 1
    unit: Matrix = matrix / lengths
    if extreme.any():
        wide = matrix[extreme].astype(np.float64)
        unit[extreme] = wide / np.linalg.norm(wide, axis=1, keepdims=True).clip(min=1e-300)
    return unit


def _as_matrix(values: Any) -> Matrix:
    if hasattr(values, "detach"):  # a torch tensor, on any device
        values = values.detach().cpu().float().numpy()
    try:
        with np.errstate(over="ignore"):
            matrix = np.asarray(values, dtype=np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise WvbenchError(f"the vectors are not equally long rows of numbers ({error})") from error
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise WvbenchError(f"the vectors must be a words x dimensions matrix, not of shape {matrix.shape}")
    return matrix
