"""Words, a float32 matrix, and an optional composer for unseen words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wvbench.core.errors import WvbenchError
from wvbench.core.lengths import KeptLengths

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Embedding

Matrix = NDArray[np.float32]


class Composer(ABC):
    """Builds the vector of any word from subword rows."""

    @abstractmethod
    def compose(self, words: Sequence[str]) -> Matrix:
        """One row for each word; zeros for a word that cannot be composed."""

    @property
    def nbytes(self) -> int | None:
        """The bytes of its rows that are not in the words' matrix, if that is known."""
        return None


class TokenComposer(Composer):
    """The composer of a model whose rows are a tokenizer's tokens, not words."""

    @abstractmethod
    def token_rows(self, words: Sequence[str]) -> list[int]:
        """The row of each word that is one known token as word-initial text, and -1 for the others."""

    @abstractmethod
    def whole_words(self) -> dict[int, str]:
        """The decoded word of each row whose token can stand as a whole word."""

    @abstractmethod
    def compose_texts(self, texts: Sequence[str]) -> Matrix:
        """The mean of each text's known tokens."""

    @abstractmethod
    def with_matrix(self, matrix: Matrix) -> "Vectors":
        """The same tokenizer over another table, which has a row for each token and any dimension."""

    @property
    def nbytes(self) -> int:
        return 0


class Vectors:
    """A table of word vectors.

    Args:
        words: The word of each row in order, or a map from word to row or from row to word. Rows that a map
            leaves out, such as Keras's padding row, are dropped. Of repeated words, the first is kept.
        matrix: A row for each word, as a NumPy array, a torch tensor, an `nn.Embedding` or nested lists.
            It is never changed.
        composer: Builds the vectors of words that are not in the table.
        name: What results call these vectors.
        training: The settings that the vectors were trained with, where known.
    """

    def __init__(
        self,
        words: Iterable[str] | Mapping[str, int] | Mapping[int, str],
        matrix: "ArrayLike | Tensor | Embedding",
        *,
        composer: Composer | None = None,
        name: str = "vectors",
        training: Mapping[str, Any] | None = None,
    ) -> None:
        self.matrix: Matrix = _as_matrix(matrix)
        if isinstance(words, set | frozenset):
            raise WvbenchError("a set has no order, so it cannot say which row each word has; pass a list")
        if isinstance(words, Mapping) and (by_row := words_by_row(words, len(self.matrix))):
            words, self.matrix = _numbered_rows(by_row, self.matrix)
        self.words: list[str] = list(map(str, words))
        self.repeated: list[str] = []
        """The word of each row that was dropped because an earlier row has it."""
        self.composer = composer
        self.name = name
        self.input_table = False
        """Whether it is a transformer's input table, which was not trained to be used alone."""
        self.training = dict(training) if training else None
        self.kept_lengths = KeptLengths()

        count = len(self.words)
        if count != len(self.matrix):
            raise WvbenchError(f"there are {len(self.matrix):,} vectors but {count:,} words")
        if not count and composer is None:
            raise WvbenchError("there are no vectors")
        self._refuse_non_finite()
        self.index: dict[str, int] = dict(zip(reversed(self.words), reversed(range(count)), strict=True))
        if len(self.index) < count:
            self.repeated = [word for row, word in enumerate(self.words) if self.index[word] != row]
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

    @property
    def nbytes(self) -> int | None:
        """The bytes of all its numbers as they are held, n-gram rows included; None if that is not known."""
        composing = self.composer.nbytes if self.composer else 0
        return None if composing is None else self.matrix.nbytes + composing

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


def bag_means(matrix: Matrix, bags: Sequence[Sequence[int]]) -> Matrix:
    """The mean of each bag's rows; zeros for an empty bag."""
    from scipy.sparse import csr_array

    sizes = np.fromiter(map(len, bags), np.intp, len(bags))
    rows = np.fromiter(chain.from_iterable(bags), np.intp, sizes.sum())
    shares = np.repeat(1 / sizes.clip(min=1), sizes).astype(np.float32)
    return np.asarray(
        csr_array((shares, rows, np.append(0, sizes.cumsum())), (len(bags), len(matrix))) @ matrix
    )


def words_by_row(numbering: Mapping[Any, Any], row_count: int | None = None) -> dict[int, Any] | None:
    """A map from word to row or from row to word, as the latter in row order. None if it is neither."""
    keys_are_rows, values_are_rows = (
        all(isinstance(row, int | np.integer) for row in side) for side in (numbering, numbering.values())
    )
    if keys_are_rows and values_are_rows:  # the words are numbers too, as a graph's nodes are
        keys_are_rows, values_are_rows = (
            0 <= min(side, default=0) <= max(side, default=0) <= (row_count or len(numbering))
            for side in (numbering, numbering.values())
        )
        if keys_are_rows == values_are_rows and any(
            numbering.get(numbering[key]) != key for key in numbering
        ):
            raise WvbenchError("either side of the map could be the rows; turn the words into strings")
    if values_are_rows:
        by_row = {int(row): word for word, row in numbering.items()}
    elif keys_are_rows and all(np.isscalar(word) for word in numbering.values()):
        by_row = {int(row): word for row, word in numbering.items()}
    else:
        return None
    if len(by_row) < len(numbering):
        raise WvbenchError("the map gives several words the same row; its numbers may be counts, not rows")
    return dict(sorted(by_row.items()))


def _numbered_rows(by_row: dict[int, str], matrix: Matrix) -> tuple[list[str], Matrix]:
    first, last = min(by_row), max(by_row)
    if len(by_row) == len(matrix) and (first, last) in ((0, len(matrix) - 1), (1, len(matrix))):
        if first == 1 and not matrix[0].any():
            raise WvbenchError(
                "the words are numbered from 1 and row 0 is padding, so the last word has no row"
            )
        return list(by_row.values()), matrix
    if first < 0 or last >= len(matrix):
        raise WvbenchError(
            f"the words are numbered {first:,} to {last:,}, but there are {len(matrix):,} vectors"
        )
    rows = slice(first, last + 1) if last - first + 1 == len(by_row) else list(by_row)
    return list(by_row.values()), matrix[rows]


def _as_matrix(values: Any) -> Matrix:
    if hasattr(values, "num_embeddings"):  # torch's nn.Embedding
        values = values.weight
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
