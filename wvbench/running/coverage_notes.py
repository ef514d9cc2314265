"""What a score's coverage means, and what would raise it."""

import re
from collections.abc import Collection, Iterator
from itertools import compress

from wvbench.catalog.suite import option
from wvbench.core.encoders import Encoder
from wvbench.core.lookup import Lookup, Origin, phrase_words
from wvbench.core.spelling import UNSPACED
from wvbench.running.coverage_fixes import as_flags, described, fixed, possible_fixes
from wvbench.tasks.scores import RELIABLE_COVERAGE, SuiteResult

POOR_COVERAGE = 0.5
_LEAST_GAIN = 0.2
"""A cause is named if its fix finds this share of the missing words."""
_UNSEGMENTED = re.compile(f"[{UNSPACED}]{{5,}}")


def add_coverage_notes(suites: Collection[SuiteResult], lookup: Lookup) -> None:
    for scores in suites:
        if scores.status != "unavailable":
            scores.notes += _notes(scores, lookup)


def _notes(scores: SuiteResult, lookup: Lookup) -> Iterator[str]:
    if not scores.total:
        yield f"all {scores.removed:,} items are identical pairs or unanswerable, and were removed"
        return
    if scores.status == "unreliable":
        yield f"under {RELIABLE_COVERAGE:.0%} is covered, so the score is unreliable"
        items = scores.items
        missing = list(compress(items.words, items.sources == Origin.MISSING)) if items else []
        causes = list(_causes(missing, lookup)) if missing else []
        yield from causes
        if not causes and scores.coverage < POOR_COVERAGE:
            yield "likely causes are another domain or language, or too high a min_count"
    if scores.stored_coverage < min(RELIABLE_COVERAGE, scores.coverage):
        yield f"only {scores.stored_coverage:.0%} is covered without composing words from subwords or phrases"


def _causes(missing: list[str], lookup: Lookup) -> Iterator[str]:
    """Try each fix on top of the earlier ones, and name those that find many of the missing words."""
    if isinstance(lookup.vectors, Encoder):  # every try would be further calls to the user's model
        if sum(map(bool, map(phrase_words, missing))) > len(missing) / 2 and not lookup.protocol.phrases:
            yield "most missing terms have several words: pass --phrases mean to average them"
        return
    least = _LEAST_GAIN * len(missing)
    fixes = possible_fixes(lookup, missing, least)
    # Composing finds any word, so it comes last, or it would hide the other causes.
    for cause in sorted(fixes, key=lambda cause: cause == "uncomposed"):
        alternatives = [fixes[cause]]
        if cause == "keys" and "joiner" in fixes:  # phrases behind a prefix or a tag may need both
            alternatives.append(fixes["keys"] | fixes["joiner"])
        for tried in alternatives:
            better = fixed(lookup, tried)
            if (is_found := better.find(missing).covered).sum() >= least:
                yield f"{described(cause, tried)}: pass {as_flags(tried)}"
                lookup, missing = better, list(compress(missing, ~is_found))
                break
    if _is_unsegmented(missing, lookup):
        yield f"the text is not cut into words: segment it, or for Chinese pass {option('tokenize=jieba')}"


def _is_unsegmented(missing: list[str], lookup: Lookup) -> bool:
    """Whether most of what is missing is long runs of a script without spaces, which hold known words."""
    runs = _UNSEGMENTED.findall(" ".join(missing))
    if sum(map(len, runs)) <= sum(map(len, missing)) / 2:
        return False
    parts = {
        run[start : start + size] for run in runs[:100] for start in range(len(run)) for size in (2, 3, 4)
    }
    return bool(lookup.find(sorted(parts)).covered.any())
