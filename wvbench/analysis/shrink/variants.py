"""Smaller copies of a table: fewer words, fewer dimensions and fewer bits."""

import math
import tempfile
from dataclasses import dataclass
from functools import cached_property
from mmap import ACCESS_READ, mmap

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.precisions import Precision, Reduction
from wvbench.core.quantising import blocks, dequantise, quantise
from wvbench.core.stats import Array
from wvbench.core.subwords.matrices import LazyMatrix, MappedMatrix
from wvbench.core.vectors import Matrix, TokenComposer, Vectors, unit_rows

_PCA_ROWS = 200_000


@dataclass(frozen=True)
class Variant:
    """What is None stays as it is in the original."""

    precision: Precision = "float32"
    dim: int | None = None
    reduction: Reduction = "pca"
    words: int | None = None

    @property
    def name(self) -> str:
        parts = [
            self.words and f"words-{self.words}",
            self.dim and f"{self.reduction}-{self.dim}",
            self.precision,
        ]
        return "+".join(part for part in parts if part)


class Shrinker:
    """Makes variants of one model. They share one PCA."""

    def __init__(self, vectors: Vectors, order: Array | None = None) -> None:
        """`order` lists the rows from the most needed word down. By default they are in that order."""
        if not len(vectors):
            raise WvbenchError(f"{vectors.name} has no table of words to make smaller")
        self.name, self.dim, self.word_count = vectors.name, vectors.dim, len(vectors)
        self.table: LazyMatrix = vectors.matrix
        self.tokenizer = vectors.composer if isinstance(vectors.composer, TokenComposer) else None
        self.drops_ngrams = vectors.composer is not None and self.tokenizer is None
        self._words, self._training = vectors.words, vectors.training
        self._order = np.arange(len(vectors)) if order is None else order

    def move_table_to_disk(self) -> None:
        """Keep the original in a temporary file, so that only the variant at hand is in memory."""
        with tempfile.TemporaryFile() as file:
            file.write(np.asarray(self.table).data)
            file.flush()
            self.table = MappedMatrix(mmap(file.fileno(), 0, access=ACCESS_READ), 0, self.table.shape)

    def rows(self, words: int | None) -> Array:
        """Those that a vocabulary of this size keeps, in their own order."""
        return np.sort(self._order[:words])

    def words(self, words: int | None) -> list[str]:
        return [self._words[row] for row in self.rows(words).tolist()]

    def reduced(self, variant: Variant) -> Vectors:
        """The variant before it is quantised, as `save` takes it."""
        return self._built(variant, "float32")

    def as_loaded(self, variant: Variant) -> Vectors:
        """The variant as it is once saved and loaded again."""
        return self._built(variant, variant.precision)

    def _built(self, variant: Variant, precision: Precision) -> Vectors:
        rows, dim = self.rows(variant.words), variant.dim or self.dim
        if dim > self.dim:
            raise WvbenchError(f"{self.name} has only {self.dim} dimensions, so it cannot keep {dim}")
        projection = self._projection(dim) if variant.dim and variant.reduction == "pca" else None
        matrix = np.empty((len(rows), dim), np.float32)
        for part in blocks(len(rows), self.dim):
            block = self.table[rows[part]]
            block = block[:, :dim] if projection is None else block @ projection
            matrix[part] = dequantise(quantise(block, precision))
        built = (
            self.tokenizer.with_matrix(matrix)
            if self.tokenizer
            else Vectors(self.words(variant.words), matrix)
        )
        built.name = variant.name
        built.training = self._training and self._training | {"shrunk": variant.name}
        return built

    def _projection(self, dim: int) -> Matrix:
        """Onto the leading principal directions, and then a random rotation.

        The rotation changes no cosine. It spreads the variance over all columns, so that few bits suit each.
        """
        rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((dim, dim)))[0]
        return np.asarray(self._directions[:, :dim] @ rotation, np.float32)

    @cached_property
    def _directions(self) -> Array:
        """Of the unit rows, without centring: that keeps cosines closest to the original's."""
        sample = np.arange(0, self.word_count, math.ceil(self.word_count / _PCA_ROWS))
        moments = np.zeros((self.dim, self.dim))
        for part in blocks(len(sample), self.dim):
            unit = unit_rows(self.table[sample[part]])
            moments += unit.T @ unit
        return np.linalg.eigh(moments)[1][:, ::-1]
