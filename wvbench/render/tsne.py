"""Exact t-SNE (van der Maaten and Hinton, 2008) for the few hundred words of a map.

It takes a fraction of the time that importing a library for it would.
"""

import numpy as np

from wvbench.core.stats import Array

_STEPS, _EARLY_STEPS = 750, 250
_EARLY_EXAGGERATION = 12


def tsne(squared_distances: Array, perplexity: float, seed: int) -> Array:
    """Points x 2. It is gradient descent with momentum, and with a gain for each coordinate."""
    wanted = affinities(squared_distances, perplexity).astype(np.float32)
    points = 1e-4 * np.random.default_rng(seed).standard_normal((len(wanted), 2), np.float32)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    rate = len(points) / 4  # the usual 200 throws so few points too far
    for step in range(_STEPS):
        exaggeration, momentum = (_EARLY_EXAGGERATION, 0.5) if step < _EARLY_STEPS else (1, 0.8)
        x, y = points.T
        kernel = 1 / (1 + np.square(x[:, None] - x) + np.square(y[:, None] - y))
        np.fill_diagonal(kernel, 0)
        pulls = (exaggeration * wanted - kernel / kernel.sum()) * kernel
        gradient = pulls.sum(axis=1, keepdims=True) * points - pulls @ points
        gains = np.where(gradient * velocity < 0, gains + 0.2, gains * 0.8).clip(min=0.01)
        velocity = momentum * velocity - rate * gains * gradient
        points += velocity
    return points


def affinities(squared_distances: Array, perplexity: float) -> Array:
    """How likely each pair is to be neighbours. Bisection finds each point's Gaussian of that perplexity."""
    others = ~np.eye(len(squared_distances), dtype=bool)
    closest = squared_distances.min(axis=1, keepdims=True, where=others, initial=np.inf)
    excess = (squared_distances - closest) * others
    log_precision = np.zeros((len(excess), 1))
    for stride in 16 / 2 ** np.arange(25):
        energies = np.exp(log_precision) * excess
        weights = np.exp(-energies) * others
        totals = weights.sum(axis=1, keepdims=True)
        entropy = np.log(totals) + np.vecdot(weights, energies)[:, None] / totals
        log_precision += np.where(entropy > np.log(perplexity), stride, -stride)
    chances = weights / totals
    return np.asarray((chances + chances.T) / (2 * len(chances)))
