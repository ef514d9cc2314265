"""Each pair's cosine beside its rating, and the paired bootstrap of their correlation."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Origin
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.needs import Needs
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.packing import Doubles, Integers, Singles

LINEAR_FROM = 150  # shared pairs from which a first-order bootstrap matches the full one


class PairOutcomes(Outcomes):
    kind: str = "pairs"
    pairs: Integers
    """2 x items, into `words`."""
    human: Doubles
    cosine: Singles

    @cached_property
    def covered(self) -> Array:
        return np.asarray((self.sources[self.pairs] != Origin.MISSING).all(axis=0))

    def score(self, among: Array) -> float:
        return float(stats.spearman(self.human[among], (self.cosine * self.covered)[among]))

    def lead_despite_gaps(self, rival: Self) -> float:
        # A cosine of zero is the right answer for unrelated words, so dropping chosen pairs could still pay.
        # The model must also be ahead with those pairs wrong: ranked the opposite way to people.
        either = self.covered | rival.covered
        human, has = self.human[either], self.covered[either]
        standing = stats.ranks(human) / len(human)
        cosine, own = self.cosine[either], np.sort(self.cosine[self.covered])
        cosine[~has] = own[((1 - standing[~has]) * len(own)).astype(int)]
        return min(
            super().lead_despite_gaps(rival), float(stats.spearman(human, cosine)) - rival.score(either)
        )

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        human = rivals[0][0].human
        leads = np.full((len(rivals), protocol.resamples), np.nan)
        influences = {}
        for index, (first, second) in enumerate(rivals):
            shared = first.covered & second.covered
            truth, one, other = human[shared], first.cosine[shared], second.cosine[shared]
            if len(truth) >= LINEAR_FROM:
                # Ranking every resample anew for thousands of model pairs would take many minutes.
                influence = influences[index] = np.zeros(len(human), np.float32)
                influence[shared] = stats.spearman_influence(truth, one) - stats.spearman_influence(
                    truth, other
                )
            elif len(truth) >= stats.MIN_PAIRS:
                counts = np.concatenate(list(stats.resample_counts(len(truth), protocol)))
                leads[index] = stats.spearman(truth, one, counts) - stats.spearman(truth, other, counts)
        if influences:
            leads[list(influences)] = stats.resampled_sums(np.array(list(influences.values())), protocol)
        return leads

    def needs(self) -> Needs:
        return Needs(self.words, self.pairs)

    def rated_pairs(self) -> tuple[Array, Array]:
        return self.pairs, self.human

    def columns(self) -> dict[str, Any]:
        first, second = np.array(self.words, object)[self.pairs]
        scores = {"human": self.human, "cosine": np.where(self.covered, self.cosine, np.nan)}
        return {"word1": first, "word2": second, **scores, "covered": self.covered}
