"""How each seed did on each test sentence."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.packing import Integers


class SentenceOutcomes(Outcomes):
    """A probe's test sentences. Its score is hits over trials, averaged over the seeds.

    For accuracy these are right and all labels; for F1, twice the true entities and predicted plus gold.
    """

    kind: str = "sentences"
    hits: Integers
    """Seeds x sentences."""
    trials: Integers

    @property
    def covered(self) -> Array:
        return np.ones(self.hits.shape[1], bool)  # uncovered tokens never remove a sentence

    def score(self, among: Array) -> float:
        return float(stats.ratio(self.hits[:, among].sum(axis=1), self.trials[:, among].sum(axis=1)).mean())

    @classmethod
    def resampled_scores(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        counts = np.array([[model.hits, model.trials] for model in models], np.float32)
        sums = stats.resampled_sums(counts.reshape(-1, counts.shape[-1]), protocol)
        hits, trials = sums.reshape(*counts.shape[:-1], -1).swapaxes(0, 1)
        return np.asarray(stats.ratio(hits, trials).mean(axis=1))

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        models = {id(model): model for pair in rivals for model in pair}
        scores = dict(zip(models, cls.resampled_scores(list(models.values()), protocol), strict=True))
        return np.array([scores[id(first)] - scores[id(second)] for first, second in rivals])

    @classmethod
    def resampled_above_chance(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        return np.asarray(cls.resampled_scores(models, protocol) - [[model.chance] for model in models])

    def columns(self) -> dict[str, Any]:
        return {"hits": self.hits.mean(axis=0), "trials": self.trials.mean(axis=0), "covered": self.covered}

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.hits.shape != self.trials.shape or self.hits.ndim != 2:
            raise ValueError("its columns differ in length")
        return self
