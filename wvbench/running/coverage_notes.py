"""What a score's coverage means, and what would raise it."""

from collections.abc import Collection

from wvbench.core.choices import flag
from wvbench.core.lookup import Lookup, key_options
from wvbench.tasks.scores import RELIABLE_COVERAGE, SuiteResult

POOR_COVERAGE = 0.5


def add_coverage_notes(suites: Collection[SuiteResult], lookup: Lookup) -> None:
    poor = [scores.items for scores in suites if scores.items and scores.coverage < POOR_COVERAGE]
    fix = key_options(lookup.keys, [word for items in poor for word in items.words]) if poor else {}
    for scores in suites:
        scores.notes += _notes(scores, fix)


def _notes(scores: SuiteResult, fix: dict[str, str]) -> list[str]:
    if scores.status == "unavailable":
        return []
    if not scores.total:
        return [f"all {scores.removed:,} items are identical pairs or unanswerable, and were removed"]
    notes = []
    if scores.status == "unreliable":
        notes.append(f"under {RELIABLE_COVERAGE:.0%} is covered, so the score is unreliable")
    if scores.coverage < POOR_COVERAGE and fix:
        flags = " ".join(flag(field, value) for field, value in fix.items())
        notes.append(f"the keys carry a prefix or a tag: pass {flags} to look words up without it")
    elif scores.coverage < POOR_COVERAGE:
        notes.append("likely causes are another domain or language, or too high a min_count")
    if scores.stored_coverage < min(RELIABLE_COVERAGE, scores.coverage):
        notes.append(f"only {scores.stored_coverage:.0%} is covered without composing words from subwords")
    return notes
