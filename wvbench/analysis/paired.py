"""The difference between two models on the items that both cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wvbench.core import stats
from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.results import Outcomes, Result

_CELLS_AT_ONCE = 2**24  # model pairs x items


@dataclass(frozen=True)
class Difference:
    lead: float | None
    """The first model's score minus the second's, or None if too few items are shared."""
    interval: stats.Interval | None
    p: float
    shared: int


def differences(rivals: Sequence[tuple[Outcomes, Outcomes]], protocol: Protocol) -> list[Difference]:
    if not rivals:
        return []
    kind: Any = type(rivals[0][0])
    step = max(1, _CELLS_AT_ONCE // max(len(rivals[0][0].covered), protocol.resamples))
    found = []
    for start in range(0, len(rivals), step):
        batch = rivals[start : start + step]
        for (first, second), leads in zip(batch, kind.resampled_differences(batch, protocol), strict=True):
            shared = first.covered & second.covered
            lead, error = first.score(shared) - second.score(shared), stats.standard_error(leads)
            reach = stats.number(stats.Z_95 * error + 0 * lead)
            interval = None if reach is None else (lead - reach, lead + reach)
            found.append(
                Difference(stats.number(lead), interval, stats.p_value(lead, error), int(shared.sum()))
            )
    return found


def refuse_other_data(results: Sequence[Result]) -> None:
    """Scores on one suite's name mean nothing side by side unless they are on the same items."""
    seen: dict[str, tuple[str, str]] = {}
    for result in results:
        for suite, scores in result.suites.items():
            if scores.status == "unavailable":
                continue
            if scores.items is None or scores.data.sha256 is None:
                raise WvbenchError(f"{result.model.name}: its {suite} has no item outcomes; score it again")
            other, digest = seen.setdefault(suite, (result.model.name, scores.data.sha256))
            if digest != scores.data.sha256:
                raise WvbenchError(
                    f"{other} and {result.model.name} were scored on different data for {suite} and "
                    f"cannot be compared: data.sha256 is {digest[:12]} against {scores.data.sha256[:12]}"
                )
