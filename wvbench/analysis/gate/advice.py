"""Why a gate failed, and what to do next."""

import shlex

from wvbench.analysis.gate.checks import Check, Subject
from wvbench.render import figures
from wvbench.tasks.context.suite import HELDOUT

_EXPLAINS: dict[Subject, set[Subject]] = {
    "lost": {"lost", "coverage"},
    "zeroed": {"zeroed", "coverage"},
    "scrambled": {"scrambled", "drop", "bound"},
    "coverage": {"coverage"},
    "drop": {"drop"},
    "bound": {"bound"},
    "unchecked": {"unchecked"},
}
"""The failures that each cause accounts for, with the deepest causes first."""
_MANY_SCRAMBLED = 0.05  # fewer may be a mere symptom of a weaker model


def advice(checks: list[Check], model: str | None, baseline: str | None) -> list[str]:
    """Sentences on the causes and the next step. The last two arguments are paths of vectors or results."""
    failures = [check for check in checks if not check.passed]
    sentences, causes, unexplained = [], set(), failures
    for cause, effects in _EXPLAINS.items():
        if not (direct := [check for check in unexplained if _effect(check, failures) == cause]):
            continue
        is_slight = cause == "scrambled" and (direct[0].value or 0) < _MANY_SCRAMBLED
        explained = {cause} if is_slight else effects
        rest = [check for check in unexplained if _effect(check, failures) not in explained]
        count, unexplained = len(unexplained) - len(rest), rest
        explains = f", which explains {count} of the {len(failures)} failures" if len(failures) > 1 else ""
        need = f": {direct[0].detail}" if cause == "unchecked" else ""
        sentences.append(f"{_cause(cause, direct)}{explains}{need}.")
        causes.add(cause)

    new, old = shlex.quote(model or "NEW"), shlex.quote(baseline or "OLD")
    if any(check.is_change or check.unit == "count" for check in failures if check.subject != "unchecked"):
        sentences.append(f"Run `wvbench diff {old} {new}` to see what changed.")
    elif causes - {"unchecked"}:
        sentences.append(f"Run `wvbench diagnose {shlex.quote(model or 'VECTORS')}` to learn why.")
    if causes & {"lost", "scrambled"}:
        sentences.append(
            "If the change of model is deliberate, pass --new-model, and then save a new baseline."
        )
    return sentences


def _effect(check: Check, failures: list[Check]) -> Subject:
    """Missing words also lower the held-out score of the items that remain, whose context they were."""
    if (check.suite, check.subject) == (HELDOUT, "drop") and any(
        (other.suite, other.subject) == (HELDOUT, "coverage") and other.is_change for other in failures
    ):
        return "coverage"
    return check.subject


def _cause(cause: Subject, failures: list[Check]) -> str:
    first = failures[0]
    suites = figures.listed(list(dict.fromkeys(check.suite for check in failures)))
    share, before, after = first.value or 0, first.before or 0, first.after or 0
    match cause:
        case "lost" if after < before * (1 - share / 2):
            return f"The vocabulary fell from {before:,.0f} to {after:,.0f} words"
        case "lost":
            return f"Other words have replaced {share:.1%} of the baseline's"
        case "zeroed":
            return f"{share:.1%} of the rows became zero"
        case "scrambled":
            return f"{share:.1%} of the words lost their place (rows out of step, or barely trained)"
        case "coverage":
            return f"The model covers too little of {suites}"
        case "drop":
            return f"The model is worse than the baseline on {suites}"
        case "bound":
            return f"The model misses its limit on {suites}"
    return f"It was not possible to check {suites}"
