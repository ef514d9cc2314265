"""Where a model goes wrong on the items that it covers."""

from collections import Counter
from itertools import pairwise

import numpy as np

from wvbench.analysis.diagnosis.corpus import Corpus
from wvbench.analysis.diagnosis.needs import Needs
from wvbench.analysis.diagnosis.records import (
    Disagreement,
    Leaning,
    Part,
    SectionErrors,
    SuiteErrors,
    WrongAnswer,
)
from wvbench.core import stats
from wvbench.core.lookup import Lookup, Source
from wvbench.core.stats import Array
from wvbench.results import METHODS, RELIABLE_COVERAGE, AnalogyOutcomes, PairOutcomes
from wvbench.tasks.analogy.scoring import Answers

NEAREST = "nearest"
_DISAGREEMENTS = 10
_WRONG_ANSWERS = 3
_SMALLEST_BAND = 20
_ROW_EDGES = (0, 3_000, 10_000, 30_000, 100_000)
_COUNT_EDGES = (0, 10, 100, 1_000, 10_000)
_USUAL_LEAD = 0.0, 0.2  # how far similarity is ahead of relatedness in common models


def suite_errors(needs: Needs, answers: Answers | None, lookup: Lookup, corpus: Corpus | None) -> SuiteErrors:
    items = needs.items
    if items.covered.mean() < RELIABLE_COVERAGE:  # then coverage is the story
        return SuiteErrors(sources=_by_source(needs), bands=[], disagreements=[], sections=[])
    return SuiteErrors(
        sources=_by_source(needs),
        bands=_by_count(needs, corpus, lookup) if corpus else _by_row(needs, lookup),
        disagreements=_disagreements(items) if isinstance(items, PairOutcomes) else [],
        sections=_section_errors(needs, answers, lookup) if answers else [],
    )


def leaning(similar: PairOutcomes, related: PairOutcomes) -> Leaning | None:
    similarity, relatedness = (each.score(each.covered) for each in (similar, related))
    if min(similar.covered.mean(), related.covered.mean()) < RELIABLE_COVERAGE:
        return None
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


def _part(name: str, needs: Needs, among: Array) -> Part:
    among = among & needs.items.covered
    return Part(name=name, items=among.sum(), score=stats.number(needs.items.score(among)))


def _by_source(needs: Needs) -> list[Part]:
    composed = (needs.items.sources[needs.inputs] == Source.COMPOSED).any(axis=0)
    parts = [_part("stored", needs, ~composed), _part("composed", needs, composed)]
    return parts if parts[1].items else []


def _words_of(needs: Needs) -> Array:
    """Each item's inputs, and then its first answer."""
    items = needs.items
    return (
        np.r_[needs.inputs, Needs.of(items).answers] if isinstance(items, AnalogyOutcomes) else needs.inputs
    )


def _by_row(needs: Needs, lookup: Lookup) -> list[Part]:
    """Rows stand for frequency, unless the table is in alphabetical order."""
    sample = lookup.keys[:: max(1, len(lookup.keys) // 100)]
    if sum(first <= second for first, second in pairwise(sample)) > 0.9 * len(sample):
        return []
    rows = lookup.find(needs.items.words).rows
    among = (rows[needs.inputs] >= 0).all(axis=0)
    names = [f"rows {low + 1:,} to {high:,}" for low, high in pairwise(_ROW_EDGES)]
    names.append(f"rows past {_ROW_EDGES[-1]:,}")
    band = np.digitize(rows[_words_of(needs)].max(axis=0), _ROW_EDGES) - 1
    return _bands(needs, names, np.where(among, band, -1))


def _by_count(needs: Needs, corpus: Corpus, lookup: Lookup) -> list[Part]:
    counts = corpus.counts_of(needs.items.words, lookup)[_words_of(needs)].min(axis=0)
    names = [f"seen {low:,} to {high - 1:,} times" for low, high in pairwise(_COUNT_EDGES)]
    names.append(f"seen {_COUNT_EDGES[-1]:,} times or more")
    return _bands(needs, names, np.digitize(counts, _COUNT_EDGES) - 1)[::-1]


def _bands(needs: Needs, names: list[str], band: Array) -> list[Part]:
    parts = [_part(name, needs, band == number) for number, name in enumerate(names)]
    return [part for part in parts if part.items >= _SMALLEST_BAND]


def _disagreements(items: PairOutcomes) -> list[Disagreement]:
    covered = np.flatnonzero(items.covered)
    human, cosine = items.human[covered], items.cosine[covered]
    ranks = np.array([stats.Ranking(-values).below(np.ones(len(covered))) for values in (human, cosine)])
    gaps = np.abs(ranks[0] - ranks[1])
    return [
        Disagreement(
            words=tuple(items.words[word] for word in items.pairs[:, covered[pair]]),
            human=human[pair],
            cosine=cosine[pair],
            human_rank=int(ranks[0, pair] + 0.5),
            cosine_rank=int(ranks[1, pair] + 0.5),
        )
        for pair in np.argsort(-gaps, kind="stable")[:_DISAGREEMENTS]
        if gaps[pair]
    ]


def _section_errors(needs: Needs, answers: Answers, lookup: Lookup) -> list[SectionErrors]:
    items, questions = answers.items, _words_of(needs)
    predicted, correct = answers.predicted[METHODS[0]], answers.correct[METHODS[0]]
    sections = []
    for number, name in enumerate(items.sections):
        asked = items.covered & (items.section == number)
        if not asked.any():
            continue
        failed = np.flatnonzero(asked & ~correct & (predicted >= 0))
        rows = predicted[failed].tolist()
        wrong = [
            WrongAnswer(
                word=lookup.word(row),
                times=times,
                question=tuple(items.words[word] for word in questions[:, failed[rows.index(row)]]),
            )
            for row, times in Counter(rows).most_common(_WRONG_ANSWERS)
        ]
        nearest = answers.correct[NEAREST][asked].mean()
        sections.append(SectionErrors(name=name, score=correct[asked].mean(), nearest=nearest, wrong=wrong))
    return sections
