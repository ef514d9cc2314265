"""Asking a model a suite's questions."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
from pydantic import Field

from wvbench.core import choices
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.tasks.analogy.methods import ONLY_C, methods
from wvbench.tasks.analogy.outcomes import MAIN_METHOD, METHODS, AnalogyOutcomes, SectionErrors, WrongAnswer
from wvbench.tasks.analogy.reading import Analogies
from wvbench.tasks.analogy.search import Search
from wvbench.tasks.needs import Available, Needs
from wvbench.tasks.task import TaskOptions

_WRONG_ANSWERS = 3


class AnalogyOptions(TaskOptions):
    unanswerable: choices.Keeping
    analogy_inputs: choices.AnalogyInputs
    analogy_answer: choices.AnalogyAnswer
    epsilon: float
    analogy_methods: tuple[Literal["3cosavg", "lrcos"], ...] = Field(default=(), exclude=True)
    """They add metrics, and leave the others as they are."""


@dataclass(frozen=True)
class Answers:
    items: AnalogyOutcomes
    predicted: dict[str, Array]
    """Each method's row for each question, or -1 where none was sought."""


class Questions:
    """A suite's questions with their words numbered, less those that the options remove."""

    def __init__(self, data: Analogies, lookup: Lookup, options: AnalogyOptions) -> None:
        numbers: dict[str, int] = {}

        def numbered(*words: str) -> list[int]:
            return [numbers.setdefault(word, len(numbers)) for word in words]

        self.pairs = np.array(
            [[pair.section, *numbered(pair.word, pair.answers[0])] for pair in data.pairs]
        ).T
        self.pair_answers = [numbered(*pair.answers) for pair in data.pairs]
        self.questions = np.array(data.questions).T
        words, (example, asked) = list(numbers), self.questions
        inputs = np.array([self.pairs[1, example], self.pairs[2, example], self.pairs[1, asked]])
        question, answer = _expanded(self.pair_answers, asked)

        if options.unanswerable == "remove" and options.analogy_inputs != "allow":
            spellings = list(map(lookup.fold, words)) if options.analogy_inputs == "exclude" else words
            spelling = np.unique(np.array(spellings, object), return_inverse=True)[1]
            is_no_input = (spelling[inputs][:, question] != spelling[answer]).all(axis=0)
            kept, question = np.unique(question[is_no_input], return_inverse=True)
            self.questions, inputs, answer = self.questions[:, kept], inputs[:, kept], answer[is_no_input]
        self.needs = Needs(words, inputs, np.array([question, answer]), options.analogy_answer == "any-case")


def _expanded(lists: list[list[int]], chosen: Array) -> tuple[Array, Array]:
    """Every entry of the chosen lists, beside its list's place in `chosen`."""
    lengths = np.array(list(map(len, lists)))
    place = np.repeat(np.arange(len(chosen)), lengths[chosen])
    within = np.arange(len(place)) - np.searchsorted(place, place)
    starts = lengths.cumsum() - lengths
    return place, np.fromiter(chain.from_iterable(lists), np.intp)[starts[chosen[place]] + within]


def excluded_rows(words: list[str], lookup: Lookup, setting: choices.AnalogyInputs) -> list[list[int]]:
    """For each word, the rows that cannot answer a question in which it is an input."""
    return [[] for _ in words] if setting == "allow" else lookup.rows_of(words, setting == "exclude")


def answer(data: Analogies, lookup: Lookup, pool: Lookup, options: AnalogyOptions) -> Answers:
    """`lookup` gives the vectors of the questions, and `pool` is searched for their answers."""
    asked = Questions(data, lookup, options)
    needs, found = asked.needs, lookup.find(asked.needs.words)
    answer_rows = pool.answer_rows(needs.words, needs.any_case)
    available = Available(found.covered, np.array(list(map(bool, answer_rows))))
    covered = needs.covered(available)

    names = [*METHODS, ONLY_C] if options.explain else list(METHODS)
    rows = np.full((len(names), len(covered)), -1)
    sought = needs.answerable(available) if lookup.protocol.uncovered == "mean" else covered
    if sought.any():
        used, local = np.unique(needs.inputs[:, sought], return_inverse=True)
        excluded = excluded_rows([needs.words[word] for word in used], pool, options.analogy_inputs)
        search = Search(pool.vectors.matrix, pool.is_word, found.vectors[used], excluded)
        known = methods(options.epsilon)
        rows[:, sought] = search.best(local.reshape(3, -1).T, [known[name] for name in names])

    stride = pool.size + 1  # so that an asked pair and a row, or -1, make one number
    right = [
        pair * stride + row
        for pair, answers in enumerate(asked.pair_answers)
        for word in answers
        for row in answer_rows[word]
    ]
    correct = dict(zip(names, np.isin(asked.questions[1] * stride + rows, right), strict=True))
    items = AnalogyOutcomes(
        words=needs.words,
        sources=found.sources,
        sections=list(data.sections),
        pairs=asked.pairs,
        questions=asked.questions,
        answerable=covered,
        correct={method: correct[method] for method in METHODS},
    )
    predicted = dict(zip(names, rows, strict=True))
    if options.explain:
        items.errors = _section_errors(items, predicted[MAIN_METHOD], correct[ONLY_C], pool)
    return Answers(items, predicted)


def _section_errors(
    items: AnalogyOutcomes, predicted: Array, only_c: Array, lookup: Lookup
) -> list[SectionErrors]:
    columns, correct = items.columns(), items.correct[MAIN_METHOD]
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
                question=tuple(columns[term][failed[rows.index(row)]] for term in "abcd"),
            )
            for row, times in Counter(rows).most_common(_WRONG_ANSWERS)
        ]
        sections.append(
            SectionErrors(name=name, score=correct[asked].mean(), nearest=only_c[asked].mean(), wrong=wrong)
        )
    return sections
