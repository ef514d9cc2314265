"""Scores mean nothing side by side unless they come from the same settings and the same items."""

from collections.abc import Mapping, Sequence
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.results.result import Result
from wvbench.tasks.outcomes import UnreadOutcomes


def refuse_other_settings(settings: Mapping[str, Mapping[str, Any]]) -> None:
    """`settings` are by model."""
    first = next(iter(settings), "")
    for other, theirs in settings.items():
        differences = [
            f"{field} is {value} against {theirs.get(field)}"
            for field, value in (dict.fromkeys(theirs) | dict(settings[first])).items()
            if value != theirs.get(field)
        ]
        if differences:
            raise WvbenchError(
                f"{first} and {other} have different protocols and cannot be compared: "
                + "; ".join(differences)
            )


def refuse_incomparable(results: Sequence[Result]) -> None:
    refuse_other_settings({result.model.name: result.protocol.shared_settings() for result in results})
    for suite in dict.fromkeys(name for result in results for name in result.suites):
        by_model = {
            result.model.name: result[suite]
            for result in results
            if suite in result and result[suite].status != "unavailable"
        }
        first = next(iter(by_model), "")
        for name, scores in by_model.items():
            if scores.items is None or scores.data.sha256 is None:
                raise WvbenchError(f"{name}: its {suite} has no item outcomes; score it again")
            if isinstance(scores.items, UnreadOutcomes) and len(by_model) > 1:
                raise WvbenchError(
                    f"{name}: to compare its {suite}, install the plugin of the task {scores.data.task!r}"
                )
            if (digest := by_model[first].data.sha256) != scores.data.sha256:
                raise WvbenchError(
                    f"{first} and {name} were scored on different data for {suite} and "
                    f"cannot be compared: data.sha256 is {digest:.12} against {scores.data.sha256:.12}"
                )
        refuse_other_settings({name: scores.options for name, scores in by_model.items()})
