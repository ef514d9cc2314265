"""Where a model goes wrong on the items that it covers."""

from itertools import pairwise

import numpy as np

from wvbench.analysis.diagnosis.corpus import Corpus
from wvbench.analysis.diagnosis.records import Leaning, Part, SuiteErrors
from wvbench.core import stats
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.stats import Array
from wvbench.tasks.needs import Needs
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.registry import task_of
from wvbench.tasks.scores import SuiteResult

_EXAMPLES = 5
_SMALLEST_BAND = 20
_ROW_EDGES = (0, 3_000, 10_000, 30_000, 100_000)
_COUNT_EDGES = (0, 10, 100, 1_000, 10_000)
_USUAL_LEAD = 0.0, 0.2  # how far similarity is ahead of relatedness in common models


def suite_errors(suite: str, scores: SuiteResult, lookup: Lookup, corpus: Corpus | None) -> SuiteErrors:
    """A suite with too little coverage gets no bands and no mistakes, since the gaps explain its score."""
    sources, bands = [], []
    if scores.items and (needs := scores.items.needs()):
        sources = _by_origin(scores.items, needs)
        if scores.trusted:
            bands = (
                _by_count(scores.items, needs, corpus, lookup)
                if corpus
                else _by_row(scores.items, needs, lookup)
            )
    if scores.trusted and (mistakes := task_of(scores).mistakes(suite, scores, _EXAMPLES)):
        fields = {"sources": sources, "bands": bands, "table": mistakes.table}
        return SuiteErrors.model_validate(fields | dict(mistakes.records))
    return SuiteErrors(sources=sources, bands=bands)


def leaning(similar: SuiteResult, related: SuiteResult) -> Leaning | None:
    if not (similar.trusted and related.trusted):
        return None
    similarity, relatedness = similar.score or 0, related.score or 0
    if not max(similarity, relatedness) > 0.2:  # near chance, the gap says nothing of the window
        return None
    if similarity - relatedness < _USUAL_LEAD[0]:
        advice = "The vectors lean to topic (coffee, cup). For likeness (cup, mug), try a window of 2 to 5."
    elif similarity - relatedness > _USUAL_LEAD[1]:
        advice = "The vectors lean to likeness (cup, mug). For topic (coffee, cup), try a window of 10 or so."
    else:
        advice = (
            "Similarity is a little ahead, as is usual. A narrower window would favour likeness (cup, mug), "
            "and a wider one topic (coffee, cup)."
        )
    return Leaning(similarity=similarity, relatedness=relatedness, advice=advice)


def _part(name: str, items: Outcomes, among: Array) -> Part:
    among = among & items.covered
    return Part(name=name, items=among.sum(), score=stats.number(items.score(among)))


def _by_origin(items: Outcomes, needs: Needs) -> list[Part]:
    composed = np.asarray(needs.of_inputs(items.sources == Origin.COMPOSED, False).any(axis=0))
    parts = [_part("stored", items, ~composed), _part("composed", items, composed)]
    return parts if parts[1].items else []


def _of_words(needs: Needs, values: Array, padding: float) -> Array:
    """A value for each word, laid out as each item's inputs and then its first answer."""
    return np.vstack([needs.of_inputs(values, padding), np.append(values, padding)[needs.first_answers()]])


def _by_row(items: Outcomes, needs: Needs, lookup: Lookup) -> list[Part]:
    """Rows stand for frequency, unless the table is in alphabetical order."""
    sample = lookup.keys[:: max(1, len(lookup.keys) // 100)]
    if sum(first <= second for first, second in pairwise(sample)) > 0.9 * len(sample):
        return []
    rows = lookup.find(needs.words).rows
    names = [f"rows {low + 1:,} to {high:,}" for low, high in pairwise(_ROW_EDGES)]
    names.append(f"rows past {_ROW_EDGES[-1]:,}")
    band = np.digitize(_of_words(needs, rows, 0).max(axis=0), _ROW_EDGES) - 1
    return _bands(items, names, np.where((needs.of_inputs(rows, 0) >= 0).all(axis=0), band, -1))


def _by_count(items: Outcomes, needs: Needs, corpus: Corpus, lookup: Lookup) -> list[Part]:
    counts = _of_words(needs, corpus.counts_of(needs.words, lookup), np.inf).min(axis=0)
    names = [f"seen {low:,} to {high - 1:,} times" for low, high in pairwise(_COUNT_EDGES)]
    names.append(f"seen {_COUNT_EDGES[-1]:,} times or more")
    return _bands(items, names, np.digitize(counts, _COUNT_EDGES) - 1)[::-1]


def _bands(items: Outcomes, names: list[str], band: Array) -> list[Part]:
    parts = [_part(name, items, band == number) for number, name in enumerate(names)]
    return [part for part in parts if part.items >= _SMALLEST_BAND]
