"""Which questions were answered right, and a bootstrap that resamples their word pairs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.needs import Needs
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.packing import Flags, Integers
from wvbench.tasks.scores import Record

METHODS = ("3cosadd", "3cosmul")
MAIN_METHOD = METHODS[0]
_QUESTIONS_AT_ONCE = 256


class WrongAnswer(Record):
    word: str
    times: int
    question: tuple[str, str, str, str]
    """One of the questions that got it, with the right answer last."""


class SectionErrors(Record):
    name: str
    score: float
    nearest: float
    """The score of answering with the nearest neighbour of c."""
    wrong: list[WrongAnswer]


class AnalogyOutcomes(Outcomes):
    searches_vocabulary = True

    kind: str = "analogies"
    sections: list[str]
    pairs: Integers
    """3 x word pairs: the section, then the word and its first answer, into `words`."""
    questions: Integers
    """2 x questions: the example pair and the asked pair, into `pairs`."""
    answerable: Flags
    correct: dict[str, Flags]
    """By method."""
    errors: list[SectionErrors] = Field(default_factory=list, exclude=True)
    """Worked out only for a diagnosis."""

    @property
    def covered(self) -> Array:
        return self.answerable

    @cached_property
    def section(self) -> Array:
        """Each question's section, into `sections`."""
        return np.asarray(self.pairs[0, self.questions[0]])

    def score(self, among: Array) -> float:
        right = (self.correct[MAIN_METHOD] & self.covered)[among]
        return float(stats.ratio(np.count_nonzero(right), len(right)))

    def independent_items(self, among: Array) -> int:
        return int(np.count_nonzero(np.bincount(self.questions[:, among].ravel())))

    def resampled_sums(self, values: Array, protocol: Protocol) -> Iterator[Array]:
        """For each section, the sums of k x questions `values` in each resample.

        Questions that share a word pair are not independent. So pairs are drawn, within their section,
        and a question weighs the product of its two pairs' counts.
        """
        for section in range(len(self.sections)):
            chosen = np.flatnonzero(self.section == section)
            sums = np.zeros((len(values), protocol.resamples))
            if len(chosen):
                pairs, local = np.unique(self.questions[:, chosen], return_inverse=True)
                example, asked = local.reshape(2, -1)
                counts = np.concatenate(list(stats.resample_counts(len(pairs), protocol, section))).T.copy()
                for start in range(0, len(chosen), _QUESTIONS_AT_ONCE):
                    part = slice(start, start + _QUESTIONS_AT_ONCE)
                    weights = counts[example[part]] * counts[asked[part]]
                    sums += values[:, chosen[part]].astype(np.float32) @ weights
            yield sums

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        shared = np.array([first.covered & second.covered for first, second in rivals], np.int8)
        leads = np.array(
            [
                first.correct[MAIN_METHOD].astype(np.int8) - second.correct[MAIN_METHOD]
                for first, second in rivals
            ]
        )
        sums = rivals[0][0].resampled_sums(np.concatenate([leads * shared, shared]), protocol)
        return stats.ratio(*np.split(np.asarray(sum(sums)), 2))

    @classmethod
    def resampled_above_chance(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        right = [model.correct[MAIN_METHOD] & model.covered for model in models]
        sums = np.asarray(sum(models[0].resampled_sums(np.array([*right, np.ones_like(right[0])]), protocol)))
        return stats.ratio(sums[:-1], sums[-1])

    def sections_without(self, among: Array) -> list[str]:
        kept = np.bincount(self.section[among], minlength=len(self.sections))
        return [name for name, count in zip(self.sections, kept, strict=True) if not count]

    def needs(self) -> Needs:
        """A result holds only the first answer of each question."""
        (a, b), (c, d) = (self.pairs[1:, pairs] for pairs in self.questions)
        return Needs(self.words, np.array([a, b, c]), np.array([np.arange(len(d)), d]))

    def columns(self) -> dict[str, Any]:
        words = np.array(self.words, object)[self.pairs[1:]]
        (a, b), (c, d) = (words[:, pairs] for pairs in self.questions)
        terms = {"section": np.array(self.sections, object)[self.section], "a": a, "b": b, "c": c, "d": d}
        return terms | {"covered": self.covered} | self.correct
