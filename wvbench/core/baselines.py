"""Random vectors: the floor that any model should clear."""

import hashlib

import numpy as np

from wvbench.core.encoders import Encoder
from wvbench.core.vectors import Matrix, Vectors

RANDOM = "baseline:random"
_USUAL_DIM = 300


def random_like(vectors: Vectors, seed: int = 0) -> Vectors:
    """Seeded Gaussian vectors on another model's words and dimension, or on any word if it lists none."""
    if vectors.words:
        matrix = np.random.default_rng(seed).standard_normal(vectors.matrix.shape, dtype=np.float32)
        return Vectors(vectors.words, matrix, name=RANDOM)
    dim = _USUAL_DIM if isinstance(vectors, Encoder) else vectors.dim  # an encoder's is not known yet

    def draw(word: str) -> Matrix:
        digest = hashlib.sha256(word.encode(errors="surrogatepass")).digest()
        return np.random.default_rng([seed, int.from_bytes(digest)]).standard_normal(dim, dtype=np.float32)

    return Encoder(lambda words: map(draw, words), RANDOM, reads_text=False)
