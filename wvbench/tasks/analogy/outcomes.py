"""Which questions were answered right, and a bootstrap that resamples their word pairs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from pydantic import Field

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.needs import Needs
from wvbench.tasks.outcomes import Outcomes, equal_places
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

    def scores(self, masks: Array) -> Array:
        right = self.correct[MAIN_METHOD] & self.covered
        counts = [(np.count_nonzero(right & mask), np.count_nonzero(mask)) for mask in masks]
        return stats.ratio(*np.transpose(counts))

    def independent_items(self, among: Array) -> int:
        left_out = self.questions.compress(~among, axis=1)  # usually few, and so quicker to count
        return int(np.count_nonzero(np.bincount(left_out.ravel(), minlength=len(self._uses)) < self._uses))

    @cached_property
    def _uses(self) -> Array:
        """How many questions each pair is in."""
        return np.bincount(self.questions.ravel(), minlength=self.pairs.shape[1])

    def resampled_sums(self, values: Array, protocol: Protocol) -> Iterator[Array]:
        """For each section, the sums of k x questions `values` in each resample."""
        counts = self._pair_counts(protocol)
        for section in range(len(self.sections)):
            chosen = np.flatnonzero(self.section == section)
            yield self._weighted_sums(values[:, chosen], chosen, counts)

    def _pair_counts(self, protocol: Protocol) -> Array:
        """Pairs x resamples. Questions that share a pair are dependent, so pairs are drawn, by section."""
        counts = np.zeros((self.pairs.shape[1], protocol.resamples), np.float32)
        for section in range(len(self.sections)):
            if len(pairs := np.flatnonzero(self._uses * (self.pairs[0] == section))):
                counts[pairs] = np.concatenate(list(stats.resample_counts(len(pairs), protocol, section))).T
        return counts

    def _weighted_sums(self, values: Array, chosen: Array, counts: Array) -> Array:
        """`values` is k x the `chosen` questions. A question weighs the product of its two pairs' counts."""
        sums = np.zeros((len(values), counts.shape[1]))
        for start in range(0, len(chosen), _QUESTIONS_AT_ONCE):
            part = slice(start, start + _QUESTIONS_AT_ONCE)
            example, asked = self.questions[:, chosen[part]]
            sums += values[:, part].astype(np.float32) @ (counts[example] * counts[asked])
        return sums

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        """A model's sums are taken once, and then lose the few questions that each rival lacks."""
        sides = [model for pair in rivals for model in pair]
        suite, counts = sides[0], sides[0]._pair_counts(protocol)
        places = equal_places(map(id, sides))
        model_at = np.empty(len(sides), np.intp)
        for number, own in enumerate(places):
            model_at[own] = number
        models = [sides[own[0]] for own in places]
        values = np.array([[model.correct[MAIN_METHOD] & model.covered, model.covered] for model in models])

        def sums(values: Array, chosen: Array) -> Array:
            flat = suite._weighted_sums(values.reshape(2 * len(values), -1), chosen, counts)
            return flat.reshape(len(values), 2, -1)

        whole, scores = sums(values, np.arange(len(suite.covered))), np.empty((len(sides), counts.shape[1]))
        for model, own in zip(models, places, strict=True):
            opposite, lacking = np.bitwise_xor(own, 1), np.flatnonzero(~model.covered)
            others = model_at[opposite]
            shared = whole[others] - sums(values[others].take(lacking, axis=2), lacking)
            scores[opposite] = stats.ratio(shared[:, 0], shared[:, 1])
        return scores[::2] - scores[1::2]

    @classmethod
    def resampled_above_chance(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        right = [model.correct[MAIN_METHOD] & model.covered for model in models]
        sums = np.asarray(sum(models[0].resampled_sums(np.array([*right, np.ones_like(right[0])]), protocol)))
        return stats.ratio(sums[:-1], sums[-1])

    def sections_without(self, among: Array) -> list[str]:
        lost = np.bincount(self.section[~among], minlength=len(self.sections)) == self._section_sizes
        return list(compress(self.sections, lost))

    @cached_property
    def _section_sizes(self) -> Array:
        return np.bincount(self.section, minlength=len(self.sections))

    def needs(self) -> Needs:
        """A result holds only the first answer of each question."""
        (a, b), (c, d) = (self.pairs[1:, pairs] for pairs in self.questions)
        return Needs(self.words, np.array([a, b, c]), np.array([np.arange(len(d)), d]))

    def columns(self) -> dict[str, Any]:
        words = np.array(self.words, object)[self.pairs[1:]]
        (a, b), (c, d) = (words[:, pairs] for pairs in self.questions)
        terms = {"section": np.array(self.sections, object)[self.section], "a": a, "b": b, "c": c, "d": d}
        return terms | {"covered": self.covered} | self.correct
