"""Random vectors: the floor that any model should clear."""

import numpy as np

from wvbench.core.vectors import Vectors

RANDOM = "baseline:random"


def random_like(vectors: Vectors, seed: int = 0) -> Vectors:
    """Seeded Gaussian vectors on another table's words and dimension."""
    matrix = np.random.default_rng(seed).standard_normal(vectors.matrix.shape, dtype=np.float32)
    return Vectors(vectors.words, matrix, name=RANDOM)
