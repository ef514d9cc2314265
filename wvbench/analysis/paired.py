"""The difference between two models on the items that both cover."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.scores import believable

_CELLS_AT_ONCE = 2**22  # model pairs x items


@dataclass(frozen=True)
class Difference:
    lead: float | None
    """How much better the first model's score is, or None if the shared items give no score."""
    interval: stats.Interval | None
    p: float | None
    """None if too few items are shared."""
    shared: int

    @classmethod
    def of(cls, lead: float, error: float, shared: int, independent: int) -> Self:
        """From the lead's standard error, and how many of the shared items are independent."""
        if independent < stats.MIN_ITEMS or math.isnan(lead + error):
            return cls(stats.number(lead), None, None, shared)
        bounds = lead - stats.Z_95 * error, lead + stats.Z_95 * error
        interval = (
            believable(bounds, independent) if lead else bounds
        )  # equal outcomes differ by exactly zero
        return cls(lead, interval, stats.p_value(lead, error, independent), shared)

    def reversed(self) -> "Difference":
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return Difference(self.lead and -self.lead, interval, self.p, self.shared)


def differences(
    rivals: Sequence[tuple[Outcomes, Outcomes]], protocol: Protocol, direction: int = 1
) -> list[Difference]:
    """`direction` is the metric's: -1 if less is better."""
    models = [model for pair in rivals for model in pair]
    pairs = [(first, first + 1) for first in range(0, len(models), 2)]
    return Rivals(models).differences(pairs, protocol, direction)


class Rivals:
    """The outcomes of several models on one suite. Models are given by their numbers.

    Models that cover the same items form a group, for which the first of them stands. What depends only on
    a rival's coverage is worked out once for its group, so that many models take little longer than a few.
    """

    def __init__(self, models: Sequence[Outcomes]) -> None:
        self.models = models
        firsts: dict[bytes, int] = {}
        self.group = [
            firsts.setdefault(model.covered.tobytes(), number) for number, model in enumerate(models)
        ]

    def shared(self, first: int, second: int) -> Array:
        return np.asarray(self.models[first].covered & self.models[second].covered)

    def differences(
        self,
        pairs: Sequence[tuple[int, int]],
        protocol: Protocol,
        direction: int,
        advance: Callable[[float], None] = lambda share: None,
    ) -> list[Difference]:
        """`advance` is given each share of the work as it is done."""

        @cache
        def score(model: int, group: int) -> float:
            return self.models[model].score(self.shared(model, group))

        @cache
        def counts(group: int, other: int) -> tuple[int, int]:
            shared = self.shared(group, other)
            return int(shared.sum()), self.models[group].independent_items(shared)

        group = self.group
        return [
            Difference.of(
                direction * (score(first, group[second]) - score(second, group[first])),
                error,
                *counts(group[first], group[second]),
            )
            for (first, second), error in zip(pairs, self._errors(pairs, protocol, advance), strict=True)
        ]

    def _errors(
        self, pairs: Sequence[tuple[int, int]], protocol: Protocol, advance: Callable[[float], None]
    ) -> list[float]:
        """The standard error of each pair's difference, without resampling every pair.

        Let A be the first model of a's group and B that of b's. The difference a - b equals
        (a - B) - (A - B) + (A - b), and all four are on the same shared items. So it is enough to resample
        each model against each group: 200 models with one vocabulary need 400 differences, not 19,900.
        """
        if not pairs:
            return []
        rows: dict[tuple[int, int], int] = {}

        def rows_of(a: int, b: int) -> list[int]:
            group_a, group_b = self.group[a], self.group[b]
            return [
                rows.setdefault(term, len(rows)) for term in [(a, group_b), (group_a, group_b), (group_a, b)]
            ]

        terms = np.array([rows_of(*pair) for pair in pairs])
        rivals = [(self.models[first], self.models[second]) for first, second in rows]
        leads = np.empty((len(rivals), protocol.resamples), np.float32)
        step = max(1, _CELLS_AT_ONCE // max(len(self.models[0].covered), protocol.resamples))
        for start in range(0, len(rivals), step):
            batch = rivals[start : start + step]
            leads[start : start + step] = self.models[0].resampled_differences(batch, protocol)
            advance(len(batch) / len(rivals))
        errors = []
        for start in range(0, len(terms), step):
            one, between, other = leads[terms[start : start + step].T]
            errors += stats.standard_error(one - between + other).tolist()
        return errors
