"""Each pair's cosine beside its rating, and the paired bootstrap of their correlation."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from wvbench.core import stats
from wvbench.core.lookup import Origin, fold
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.needs import Needs
from wvbench.tasks.outcomes import Outcomes, equal_places
from wvbench.tasks.packing import Doubles, Integers, Singles

LINEAR_FROM = 150  # shared pairs from which a first-order bootstrap matches the full one
_CACHED_NUMBERS = 2**16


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

    def scores(self, masks: Array) -> Array:
        return stats.spearman(self.human, self.cosine * self.covered, masks.astype(float))

    def score_at_worst(self, among: Array, worst: float) -> float:
        # A cosine of zero is the right answer for unrelated words, so dropping chosen pairs could still pay.
        # The uncovered pairs are therefore also tried wrong: ranked the opposite way to people.
        human, has = self.human[among], self.covered[among]
        standing = stats.ranks(human) / len(human)
        cosine, known = self.cosine[among], np.sort(self.cosine[self.covered])
        cosine[~has] = known[((1 - standing[~has]) * len(known)).astype(int)]
        return min(self.score(among), float(stats.spearman(human, cosine)))

    def influence(self, among: Array) -> Array:
        """How far each extra draw of each item moves the correlation on a mask, or on each row of masks."""
        return stats.spearman_influence(self.human, self.cosine, among.astype(np.float32))

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        shared = np.array([first.covered & second.covered for first, second in rivals])
        sizes, leads = shared.sum(axis=1), np.full((len(rivals), protocol.resamples), np.nan)
        large = np.flatnonzero(sizes >= LINEAR_FROM)
        if len(large):  # ranking every resample anew for thousands of model pairs would take many minutes
            first, second = (
                _influences([rivals[index][side] for index in large.tolist()], shared[large])
                for side in (0, 1)
            )
            leads[large] = stats.cluster_sums(first - second, rivals[0][0].clusters(), protocol)
        small = np.flatnonzero((sizes >= stats.MIN_PAIRS) & (sizes < LINEAR_FROM))
        for alike in equal_places(mask.tobytes() for mask in shared[small]):
            indices = small[alike]
            leads[indices] = _ranked_anew([rivals[index] for index in indices], shared[indices[0]], protocol)
        return leads

    @classmethod
    def resampled_above_chance(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        human, clusters = models[0].human, models[0].clusters()
        if len(human) < LINEAR_FROM:
            counts = np.concatenate(list(stats.cluster_counts(clusters, protocol)))
            return np.array([model._above_chance_when_drawn(counts) for model in models])
        gains = np.zeros((len(models) + 1, len(human)), np.float32)  # each item's part in the score
        for gain, model in zip(gains, models, strict=False):
            if (count := model.covered.sum()) >= stats.MIN_PAIRS:
                gain += model.covered * model.score(model.covered) + count * model.influence(model.covered)
        gains[-1] = 1
        sums = stats.cluster_sums(np.nan_to_num(gains), clusters, protocol)
        return np.asarray(sums[:-1] / sums[-1])

    def _above_chance_when_drawn(self, counts: Array) -> Array:
        known = counts[:, self.covered]
        correlations = stats.spearman(self.human[self.covered], self.cosine[self.covered], known)
        return np.asarray(np.nan_to_num(correlations) * known.sum(axis=1) / counts.sum(axis=1))

    def item_keys(self) -> list[Hashable] | None:
        """The same words with other ratings, as for similarity and for relatedness, are another item."""
        words = list(map(fold, self.words))
        return [
            (frozenset([words[first], words[second]]), round(rating, 2))
            for (first, second), rating in zip(self.pairs.T.tolist(), self.human.tolist(), strict=True)
        ]

    def needs(self) -> Needs:
        return Needs(self.words, self.pairs)

    def rated_pairs(self) -> tuple[Array, Array]:
        return self.pairs, self.human

    def columns(self) -> dict[str, Any]:
        first, second = np.array(self.words, object)[self.pairs]
        scores = {"human": self.human, "cosine": np.where(self.covered, self.cosine, np.nan)}
        return {"word1": first, "word2": second, **scores, "covered": self.covered}

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.cosine.shape != self.human.shape:
            raise ValueError("its columns differ in length")
        return self


def _influences(models: list[PairOutcomes], masks: Array) -> Array:
    """Each model's influence on its row of `masks`. A model that comes many times takes them together."""
    influences, step = np.empty(masks.shape, np.float32), max(1, _CACHED_NUMBERS // masks.shape[1])
    for places in equal_places(map(id, models)):
        for part in (places[start : start + step] for start in range(0, len(places), step)):
            influences[part] = models[places[0]].influence(masks[part])
    return influences


def _ranked_anew(rivals: list[tuple[PairOutcomes, PairOutcomes]], shared: Array, protocol: Protocol) -> Array:
    """The leads of rivals that all share the same few items."""
    human, clusters = rivals[0][0].human[shared], rivals[0][0].clusters()[shared]
    counts = np.concatenate(list(stats.cluster_counts(clusters, protocol)))
    models = {id(model): model for pair in rivals for model in pair}
    scores = {key: stats.spearman(human, model.cosine[shared], counts) for key, model in models.items()}
    return np.array([scores[id(first)] - scores[id(second)] for first, second in rivals])
