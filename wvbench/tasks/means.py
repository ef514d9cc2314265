"""The outcomes of a task whose score is a mean over its items, as an accuracy is."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict

from wvbench.core import stats
from wvbench.core.lookup import Origin
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.needs import Needs
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.packing import Flags, Integers, Singles
from wvbench.tasks.scores import SuiteResult


class MeanOutcomes(Outcomes):
    """These can be compared and gated even where the task's plugin is not installed."""

    model_config = ConfigDict(extra="allow")  # to keep the further columns of such a plugin

    kind: str = "means"
    values: Singles
    """Each item's own score."""
    is_covered: Flags
    inputs: Integers | None = None
    """The words of each item: inputs x items, into `words`, padded with -1."""
    cluster: Integers | None = None
    """As `Outcomes.clusters` gives them, if the items are not independent."""

    @property
    def covered(self) -> Array:
        return self.is_covered

    def score(self, among: Array) -> float:
        values = np.where(self.covered, self.values, self.chance)[among]
        return float(stats.ratio(values.sum(dtype=float), len(values)))

    def clusters(self) -> Array:
        return super().clusters() if self.cluster is None else self.cluster

    def resampled_means(self, values: Array, among: Array, protocol: Protocol) -> Array:
        """For each row of `values`, its mean over that row of `among` in each resample."""
        sums = np.concatenate([np.where(among, values, 0), among], dtype=np.float32)
        return stats.ratio(*np.split(stats.cluster_sums(sums, self.clusters(), protocol), 2))

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        leads = np.array([first.values - second.values for first, second in rivals])
        shared = np.array([first.covered & second.covered for first, second in rivals])
        return rivals[0][0].resampled_means(leads, shared, protocol)

    @classmethod
    def resampled_above_chance(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        gains = np.array([np.where(model.covered, model.values - model.chance, 0) for model in models])
        return models[0].resampled_means(gains, np.ones(gains.shape, bool), protocol)

    def needs(self) -> Needs | None:
        return None if self.inputs is None else Needs(self.words, self.inputs)

    def columns(self) -> dict[str, Any]:
        words: Any = [] if self.inputs is None else np.array([*self.words, ""], object)[self.inputs]
        named = {f"word{number}": column for number, column in enumerate(words, 1)}
        return named | {"value": self.values, "covered": self.covered}

    def summary(self, metric: str, protocol: Protocol, **others: Array) -> SuiteResult:
        """The suite's scores, with `values` as `metric`. `others` are further metrics, given alike."""
        scored = self.covered | (protocol.uncovered != "drop")
        main = np.where(self.covered | (protocol.uncovered == "mean"), self.values, self.chance)
        names, values = [metric, *others], np.array([main, *others.values()], float)
        means = stats.ratio(values[:, scored].sum(axis=1), scored.sum())
        resampled = self.resampled_means(values, np.broadcast_to(scored, values.shape), protocol)
        metrics = dict(zip(names, map(stats.number, means), strict=True))
        intervals = dict(zip(names, map(stats.interval, resampled), strict=True))
        stored = self.covered
        if needs := self.needs():
            stored = stored & needs.of_inputs(self.sources != Origin.COMPOSED, True).all(axis=0)
        return SuiteResult.of(
            int(self.covered.sum()),
            len(stored),
            score=metrics[metric],
            interval=intervals[metric],
            metric=metric,
            metrics=metrics,
            intervals=intervals,
            stored_coverage=stored.mean(),
            items=self,
        )
