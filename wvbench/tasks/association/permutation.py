"""The permutation test of Caliskan, Bryson and Narayanan (2017)."""

import math

import numpy as np

from wvbench.core.stats import Array

MOST_SPLITS = 100_000
_MOST_DRAWN_WORDS = 2 * 10**7  # over all splits, so that long lists get fewer
_DRAWN_AT_ONCE = 2**17


def permutation_p(first: Array, second: Array, seed: int) -> float:
    """The share of the targets' re-splits with a gap at least as large: of all, or else of a sample."""
    if len(first) > len(second):  # the same test, with fewer words to choose
        first, second = -second, -first
    values, observed = np.r_[first, second], first.sum() - 1e-12
    if math.comb(len(values), len(first)) <= MOST_SPLITS:
        return float(np.mean(_subset_sums(values, len(first)) >= observed))
    random, step = np.random.default_rng(seed), _DRAWN_AT_ONCE // len(values)
    splits, as_large = min(MOST_SPLITS, _MOST_DRAWN_WORDS // len(values)), 0
    for start in range(0, splits, step):
        shuffled = random.permuted(np.tile(values, (min(step, splits - start), 1)), axis=1)
        as_large += int(np.count_nonzero(shuffled[:, : len(first)].sum(axis=1) >= observed))
    return (as_large + 1) / (splits + 1)  # the observed split counts too, so p is never 0


def _subset_sums(values: Array, size: int) -> Array:
    sums_by_size = [np.zeros(1)] + [np.zeros(0)] * size
    for value in values:
        for chosen in range(size, 0, -1):
            sums_by_size[chosen] = np.concatenate([sums_by_size[chosen], sums_by_size[chosen - 1] + value])
    return sums_by_size[size]
