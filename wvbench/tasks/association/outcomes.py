"""Each target word's association."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.packing import Doubles, Flags, Integers

_LEAST_SPREAD = 1e-6  # less is the rounding of float32 vectors


class TargetOutcomes(Outcomes):
    """An item is a target word in one test."""

    kind: str = "targets"
    tests: list[str]
    test: Integers
    word: Integers
    in_first: Flags
    """Whether it is in the first list of targets."""
    association: Doubles
    """Its mean cosine to the first attributes, minus that to the second."""
    is_covered: Flags

    @property
    def covered(self) -> Array:
        return self.is_covered

    def effect_sizes(self, among: Array) -> Array:
        """For each test, the gap between its lists' means, over the sample standard deviation across both.

        A missing word has no association, so it is left out.
        """
        drawn = np.arange(len(self.test))[among]
        drawn = drawn[self.covered[drawn]]
        test, values, in_first = self.test[drawn], self.association[drawn], self.in_first[drawn]

        def total(weights: Array | None) -> Array:
            return np.bincount(test, weights, minlength=len(self.tests))

        def mean(members: Array) -> Array:
            return stats.ratio(total(values * members), total(members))

        deviations = values - stats.ratio(total(values), total(None))[test]
        spread = np.sqrt(stats.ratio(total(deviations**2), total(None) - 1))
        return stats.ratio(mean(in_first) - mean(~in_first), spread * (spread > _LEAST_SPREAD))

    def score(self, among: Array) -> float:
        sizes = self.effect_sizes(among)
        return float(stats.ratio(np.nansum(sizes), np.isfinite(sizes).sum()))

    def resamples(self, protocol: Protocol) -> Iterator[Array]:
        """Each list is drawn from by itself, and keeps its length."""
        _, starts, lengths = np.unique(2 * self.test + ~self.in_first, return_index=True, return_counts=True)
        random = np.random.default_rng(protocol.seed)
        for _ in range(protocol.resamples):
            yield np.repeat(starts, lengths) + random.integers(np.repeat(lengths, lengths))

    def columns(self) -> dict[str, Any]:
        return {
            "test": np.array(self.tests, object)[self.test],
            "word": np.array(self.words, object)[self.word],
            "targets": np.where(self.in_first, 1, 2),
            "association": np.where(self.covered, self.association, np.nan),
            "covered": self.covered,
        }
