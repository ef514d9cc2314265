"""The difference between two models on the items that both cover."""

from collections.abc import Sequence
from dataclasses import dataclass

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.tasks.outcomes import Outcomes

_CELLS_AT_ONCE = 2**24  # model pairs x items


@dataclass(frozen=True)
class Difference:
    lead: float | None
    """How much better the first model's score is, or None if too few items are shared."""
    interval: stats.Interval | None
    p: float
    shared: int


def differences(
    rivals: Sequence[tuple[Outcomes, Outcomes]], protocol: Protocol, direction: int = 1
) -> list[Difference]:
    """`direction` is the metric's: -1 if less is better."""
    if not rivals:
        return []
    kind = type(rivals[0][0])
    step = max(1, _CELLS_AT_ONCE // max(len(rivals[0][0].covered), protocol.resamples))
    found = []
    for start in range(0, len(rivals), step):
        batch = rivals[start : start + step]
        for (first, second), leads in zip(batch, kind.resampled_differences(batch, protocol), strict=True):
            shared = first.covered & second.covered
            lead, error = (
                direction * (first.score(shared) - second.score(shared)),
                stats.standard_error(leads),
            )
            reach = stats.number(stats.Z_95 * error + 0 * lead)
            interval = None if reach is None else (lead - reach, lead + reach)
            found.append(
                Difference(stats.number(lead), interval, stats.p_value(lead, error), int(shared.sum()))
            )
    return found
