"""Analogies: a is to b as c is to what?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Found, Lookup, Source
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.results import METHODS, AnalogyOutcomes, Score, Section, SuiteResult
from wvbench.tasks.analogy.reading import Analogies
from wvbench.tasks.analogy.search import Search, methods


@dataclass(frozen=True)
class Answers:
    items: AnalogyOutcomes
    predicted: dict[str, Array]
    """Each method's row for each question, or -1 where none was sought."""
    correct: dict[str, Array]
    removed: int


def score(data: Analogies, lookup: Lookup) -> SuiteResult:
    if not lookup.keys:
        return SuiteResult.unavailable("the model has no word list to search for answers")
    return summarise(answer(data, lookup), data, lookup.protocol)


def search_for(words: Sequence[str], found: Found, lookup: Lookup) -> Search:
    """The search in which `words` are the inputs."""
    setting = lookup.protocol.analogy_inputs
    excluded = (
        [[] for _ in words] if setting == "allow" else _rows(words, found, lookup, setting == "exclude")
    )
    return Search(lookup.vectors.matrix, lookup.is_word, found.vectors, excluded)


def answer(data: Analogies, lookup: Lookup, extra_methods: Sequence[str] = ()) -> Answers:
    protocol = lookup.protocol
    numbers: dict[str, int] = {}
    pairs = np.array(
        [
            (pair.section, *(numbers.setdefault(word, len(numbers)) for word in (pair.word, pair.answers[0])))
            for pair in data.pairs
        ]
    ).T
    answers = [[numbers.setdefault(word, len(numbers)) for word in pair.answers] for pair in data.pairs]
    words = list(numbers)
    found = lookup.find(words)
    right_rows = [
        [row for row in rows if lookup.is_word[row] and lookup.vectors.matrix[row].any()]
        for rows in _rows(words, found, lookup, protocol.analogy_answer == "any-case")
    ]

    questions = np.array(data.questions).T
    inputs = np.array([pairs[1, questions[0]], pairs[2, questions[0]], pairs[1, questions[1]]])
    if protocol.unanswerable == "remove" and protocol.analogy_inputs != "allow":
        same = list(map(lookup.fold, words)) if protocol.analogy_inputs == "exclude" else words
        spelling = np.unique(np.array(same, object), return_inverse=True)[1]
        kept = _has_other_answer(spelling[inputs], questions[1], [spelling[each] for each in answers])
        questions, inputs = questions[:, kept], inputs[:, kept]
        present = [spelling[[word for word in each if right_rows[word]]] for each in answers]
        has_answer = _has_other_answer(spelling[inputs], questions[1], present)
    else:
        has_answer = np.array([any(right_rows[word] for word in each) for each in answers])[questions[1]]
    covered = has_answer & found.covered[inputs].all(axis=0)

    names = [*METHODS, *extra_methods]
    predicted = np.full((len(names), len(covered)), -1)
    sought = has_answer if protocol.uncovered == "mean" else covered
    if sought.any():
        used, local = np.unique(inputs[:, sought], return_inverse=True)
        chosen = Found(found.rows[used], found.sources[used], found.vectors[used])
        search = search_for([words[word] for word in used], chosen, lookup)
        known = methods(protocol.epsilon)
        predicted[:, sought] = search.best(local.reshape(3, -1).T, [known[name] for name in names])

    stride = lookup.size + 1  # one number for an asked pair and a row, or -1
    right = [
        pair * stride + row for pair, each in enumerate(answers) for word in each for row in right_rows[word]
    ]
    correct = np.isin(questions[1] * stride + predicted, right)
    items = AnalogyOutcomes(
        words=words,
        sources=found.sources,
        sections=list(data.sections),
        pairs=pairs,
        questions=questions,
        answerable=covered,
        correct=correct[: len(METHODS)],
    )
    rows, outcomes = (dict(zip(names, values, strict=True)) for values in (predicted, correct))
    return Answers(items, rows, outcomes, removed=len(data.questions) - len(covered))


def _rows(words: Sequence[str], found: Found, lookup: Lookup, with_variants: bool) -> list[list[int]]:
    """Each word's own row, and those of its case variants if they are wanted."""
    variants = lookup.variants(words) if with_variants else [[] for _ in words]
    return [sorted({own, *rows} - {-1}) for own, rows in zip(found.rows.tolist(), variants, strict=True)]


def _has_other_answer(inputs: Array, asked: Array, answers: list[Array]) -> Array:
    """Whether each question has an answer that is none of its three inputs."""
    # Of four distinct answers, one is always free.
    first_four = np.array([[*dict.fromkeys(each.tolist()), -1, -1, -1, -1][:4] for each in answers]).T[
        :, asked
    ]
    return np.asarray(((first_four >= 0) & (first_four[:, None] != inputs).all(axis=1)).any(axis=0))


def summarise(answers: Answers, data: Analogies, protocol: Protocol) -> SuiteResult:
    items = answers.items
    covered, everything = items.covered, np.ones_like(items.covered)
    scored = covered | (protocol.uncovered != "drop")
    agreed = covered & np.equal(*(answers.predicted[method] for method in METHODS))
    fractions = {method: (answers.correct[method], scored) for method in METHODS}
    fractions |= {f"{method}_all": (answers.correct[method] & covered, everything) for method in METHODS}
    fractions["agreement"] = agreed, covered
    values = np.array([each for fraction in fractions.values() for each in fraction] + [covered, everything])
    # sections x values x (the data itself, then each resample)
    counts = np.array([values[:, items.section == index].sum(axis=1) for index in range(len(items.sections))])
    sums = np.dstack([counts, np.array(list(items.resampled_sums(values, protocol)))])

    metrics: dict[str, float | None] = {}
    intervals: dict[str, stats.Interval | None] = {}

    def measure(suffix: str, sections: list[bool], names: Sequence[str]) -> dict[str, Any]:
        """Record the metrics of some sections, and return the fields of their main score."""
        total = sums[sections].sum(axis=0)
        for index, name in enumerate(names):
            estimates = stats.ratio(total[2 * index], total[2 * index + 1])
            metrics[name + suffix], intervals[name + suffix] = (
                stats.number(estimates[0]),
                stats.interval(estimates[1:]),
            )
        main = METHODS[0] + suffix
        return {
            "covered": int(total[-2, 0]),
            "total": int(total[-1, 0]),
            "score": metrics[main],
            "interval": intervals[main],
        }

    overall = measure("", [True] * len(sums), list(fractions))
    groups = {
        group: Score.of(**measure(f".{group}", [each == group for each in data.sections.values()], METHODS))
        for group in dict.fromkeys(filter(None, data.sections.values()))
    }
    sections = {
        name: Section.of(
            **measure(f".{name}", [each == name for each in data.sections], METHODS), group=group
        )
        for name, group in data.sections.items()
        if len(data.sections) > 1 and name not in groups
    }
    stored_pair = items.sources[items.pairs[1:]] == Source.STORED
    stored = covered & stored_pair.all(axis=0)[items.questions[0]] & stored_pair[0, items.questions[1]]
    return SuiteResult.of(
        **overall,
        metric=METHODS[0],
        metrics=metrics,
        intervals=intervals,
        groups=groups,
        sections=sections,
        stored_coverage=stored.sum() / max(len(stored), 1),
        removed=answers.removed,
        items=items,
    )
