"""The whole vocabulary against the baseline's: words lost, rows zeroed and words scrambled."""

from collections.abc import Iterator
from dataclasses import replace

from wvbench.analysis.gate.checks import Check, CheckOrNotice, Subject, percent
from wvbench.analysis.gate.rules import Rules
from wvbench.core import stats
from wvbench.render import figures
from wvbench.results import ModelInfo
from wvbench.results.fingerprint import Drift, drift

VOCABULARY = "vocabulary"
ROW_COUNT = "row count"


def drift_between(old: ModelInfo, new: ModelInfo) -> Drift | None:
    if old.fingerprint and new.fingerprint and not _has_no_table(old) and not _has_no_table(new):
        return drift(old.fingerprint, new.fingerprint)
    return None


def _has_no_table(model: ModelInfo) -> bool:
    """As an encoder or a function has none."""
    return model.fingerprint is not None and not model.fingerprint.rows


def churn(moved: Drift | None) -> float:
    """The share of words that gave way to others, as in a retrain on newer text."""
    return min(moved.lost, moved.added) if moved else 0


def vocabulary_findings(
    old: ModelInfo, new: ModelInfo, moved: Drift | None, rules: Rules
) -> Iterator[CheckOrNotice]:
    for model in filter(_has_no_table, [new, old]):
        yield f"The vocabulary is not checked, as {model.name} has no table of words."
        return
    if rules.new_model:
        yield "This is declared a new model, so lost and scrambled words are not checked."
    elif moved is None:
        fall = max(0, 1 - new.rows / old.rows) if old.rows else 0
        check = _check(ROW_COUNT, "lost", fall, rules.max_lost, "fewer rows")
        yield replace(check, before=old.rows, after=new.rows)
    if moved is None or old.fingerprint is None or new.fingerprint is None:
        older = "The baseline" if old.fingerprint is None else "The model's result"
        yield (
            f"{older} has no fingerprint; saving it again with `wvbench evaluate --json` "
            "adds checks for lost, zeroed and scrambled words."
        )
        return

    if not rules.new_model:
        check = _check("words lost", "lost", moved.lost, rules.max_lost, "of the baseline's words are gone")
        yield replace(check, before=old.fingerprint.rows, after=new.fingerprint.rows)
    check = _check("rows zeroed", "zeroed", moved.zeroed, rules.max_zeroed, "of the rows became zero")
    yield replace(check, before=old.fingerprint.zero_rows, after=new.fingerprint.zero_rows)
    if rules.new_model:
        return
    if moved.scrambled is None:
        yield f"Scrambled words are not checked, as only {moved.compared} sampled words are shared."
        return
    what = f"of {moved.compared:,} sampled words lost their place"
    check = _check("words scrambled", "scrambled", moved.scrambled, rules.max_scrambled, what)
    if not check.passed and rules.max_scrambled and round(moved.scrambled * moved.compared) == 1:
        check = replace(check, passed=True, detail=f"one {what.replace('their', 'its')}, which may be chance")
    yield check
    if moved.untrained:
        yield (
            f"{figures.share(moved.untrained)} of the words are barely trained in both models and are not "
            "checked for scrambling; a higher min_count would leave them out of the model."
        )


def _check(rule: str, subject: Subject, share: float, limit: float, what: str) -> Check:
    passed = not stats.exceeds(share, limit)
    digits = 2 if 0 < share < 0.01 or 0 < abs(share - limit) < 0.001 else 1
    reason = f"{share:.{digits}%} {what}, {'within' if passed else 'over'} the limit of {percent(limit)}"
    return Check(VOCABULARY, rule, share, limit, passed, reason, subject, unit="count")
