"""What a score's coverage means, and what would raise it."""

import dataclasses
import re
from collections.abc import Collection, Iterator
from itertools import compress
from typing import Any

from wvbench.catalog.suite import option
from wvbench.core.choices import flag
from wvbench.core.encoders import Encoder
from wvbench.core.lookup import Lookup, Origin, phrase_words
from wvbench.core.spelling import JOINERS, UNSPACED, key_options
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
    for cause, alternatives in _fixes(missing, lookup):
        for changes in alternatives:
            fixed = Lookup(lookup.vectors, dataclasses.replace(lookup.protocol, **changes))
            if (is_found := fixed.find(missing).covered).sum() >= least:
                flags = " ".join(flag(field, value) for field, value in changes.items())
                yield f"{cause}: pass {flags}"
                lookup, missing = fixed, list(compress(missing, ~is_found))
                break
    if _is_unsegmented(missing, lookup):
        yield f"the text is not cut into words: segment it, or for Chinese pass {option('tokenize=jieba')}"


def _fixes(missing: list[str], lookup: Lookup) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each cause that is possible here, with the changes to the protocol that might fix it."""
    if lookup.size < len(lookup.vectors):
        yield "words lie past the row limit", [{"row_limit": 0}]
    if lookup.protocol.case == "exact":
        yield "words are stored in another case", [{"case": "exact-first"}]
    phrases = list(filter(phrase_words, missing))
    spellings = ["_".join(phrase_words(phrase)) for phrase in phrases]
    if changes := key_options(lookup.keys, missing) or (spellings and key_options(lookup.keys, spellings)):
        joined = [changes | {"joiner": "_"}] * bool(spellings)
        yield "the keys carry a prefix or a tag", [changes, *joined]
    if len(phrases) >= _LEAST_GAIN * len(missing):
        yield "phrases are stored with another joiner", [{"joiner": joiner} for joiner in JOINERS]
        yield "terms of several words have no vector, but their words do", [{"phrases": "mean"}]
    if lookup.vectors.composer and lookup.protocol.unseen == "uncovered":
        yield "the model can compose the missing words", [{"unseen": "compose"}]


def _is_unsegmented(missing: list[str], lookup: Lookup) -> bool:
    """Whether most of what is missing is long runs of a script without spaces, which hold known words."""
    runs = _UNSEGMENTED.findall(" ".join(missing))
    if sum(map(len, runs)) <= sum(map(len, missing)) / 2:
        return False
    parts = {
        run[start : start + size] for run in runs[:100] for start in range(len(run)) for size in (2, 3, 4)
    }
    return bool(lookup.find(sorted(parts)).covered.any())
