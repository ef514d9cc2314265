import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from wvbench.render.tsne import affinities, tsne


def clustered(count, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(8, 30))[random.integers(8, size=count)] + random.normal(size=(count, 30))
    return squareform(pdist(rows, "cosine"))


def divergence(wanted, points):
    kernel = 1 / (1 + pdist(points, "sqeuclidean"))
    return 2 * wanted @ np.log(wanted / (kernel / kernel.sum() / 2))


@pytest.mark.parametrize("count", [30, 120])
def test_it_fits_as_well_as_scikit_learns(count):
    manifold = pytest.importorskip("sklearn.manifold")
    squared, perplexity = clustered(count, count), min(20, (count - 1) / 3)
    wanted = manifold._t_sne._joint_probabilities(squared, perplexity, verbose=0)
    assert squareform(affinities(squared, perplexity)) == pytest.approx(wanted, abs=1e-6)
    oracle = manifold.TSNE(
        perplexity=perplexity, metric="precomputed", init="random", method="exact", random_state=0
    )
    theirs = divergence(wanted, oracle.fit_transform(squared**0.5))
    assert divergence(wanted, tsne(squared, perplexity, seed=0)) < 1.05 * theirs


@pytest.mark.parametrize("repeats", [2, 12])
def test_equal_vectors_get_finite_places(repeats):
    which = np.arange(12) // repeats
    assert np.isfinite(tsne(clustered(12, 0)[which][:, which], 3, seed=0)).all()
