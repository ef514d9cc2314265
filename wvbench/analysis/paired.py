"""The difference between two models on the items that both cover."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.scores import believable

_CELLS_AT_ONCE = 2**23  # model pairs x items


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
        self.models, self.covered = models, np.array([model.covered for model in models])
        firsts: dict[bytes, int] = {}
        self.group = [firsts.setdefault(mask.tobytes(), number) for number, mask in enumerate(self.covered)]

    def shared(self, first: int, second: int) -> Array:
        return np.asarray(self.covered[first] & self.covered[second])

    def scores(self, pairs: Iterable[tuple[int, int]], join: np.ufunc) -> dict[int, dict[int, float]]:
        """By model and its rival's group, the score on the items that `join` makes of both coverages."""
        met = defaultdict(set)
        for first, second in pairs:
            met[first].add(self.group[second])
            met[second].add(self.group[first])

        def scores_of(model: int) -> dict[int, float]:
            masks = join(self.covered[model], self.covered[list(met[model])])
            return dict(zip(met[model], self.models[model].scores(masks).tolist(), strict=True))

        return dict(zip(met, map_in_threads(scores_of, met), strict=True))

    def differences(
        self,
        pairs: Sequence[tuple[int, int]],
        protocol: Protocol,
        direction: int,
        advance: Callable[[float], None] = lambda share: None,
    ) -> list[Difference]:
        """`advance` is given each share of the work as it is done."""

        group, score = self.group, self.scores(pairs, np.logical_and)

        @cache
        def counts(group: int, other: int) -> tuple[int, int]:
            shared = self.shared(group, other)
            return int(np.count_nonzero(shared)), self.models[group].independent_items(shared)

        return [
            Difference.of(
                direction * (score[first][group[second]] - score[second][group[first]]),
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
        leads = np.empty((len(rows), protocol.resamples), np.float32)
        step = max(1, _CELLS_AT_ONCE // max(len(self.models[0].covered), protocol.resamples))

        def square_of(term: tuple[int, int]) -> list[int]:
            """Sorted by this, a batch holds few models, each against many others."""
            groups = sorted(self.group[model] for model in term)
            return [group // math.isqrt(step) for group in groups] + groups

        def resample(batch: list[tuple[int, int]]) -> None:
            rivals = [(self.models[first], self.models[second]) for first, second in batch]
            leads[[rows[term] for term in batch]] = self.models[0].resampled_differences(rivals, protocol)
            advance(len(batch) / len(rows))

        ordered = sorted(rows, key=square_of)
        map_in_threads(resample, [ordered[start : start + step] for start in range(0, len(rows), step)])
        errors = []
        for start in range(0, len(terms), step):
            one, between, other = leads[terms[start : start + step].T]
            errors += stats.standard_error(one - between + other).tolist()
        return errors
