"""Each item's outcome, for each kind of task, and how such items are scored and resampled."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from wvbench.core import stats
from wvbench.core.lookup import Source
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.results.columns import Codes, Doubles, Flags, Integers, Singles

METHODS = ("3cosadd", "3cosmul")
LINEAR_FROM = 150  # shared pairs from which a first-order bootstrap matches the full one
_QUESTIONS_AT_ONCE = 256


class Outcomes(BaseModel):
    """What comparing and gating need to know of a suite's items."""

    words: list[str]
    sources: Codes
    """For each of `words`: 0 missing, 1 stored, 2 composed."""

    @property
    @abstractmethod
    def covered(self) -> Array: ...

    @abstractmethod
    def score(self, among: Array) -> float:
        """The main score on some of the items. Uncovered ones count as zero or wrong."""

    @classmethod
    @abstractmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        """For each two models, the first's lead on the shared items in each resample, up to a constant."""

    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """The items as the columns of a table."""

    def leads_despite_gaps(self, rival: Self) -> bool:
        """Whether this model is ahead with the items that it lacks scored as zero or wrong."""
        either = self.covered | rival.covered
        return self.score(either) > rival.score(either)

    def sections_without(self, among: Array) -> list[str]:
        """The sections that have none of these items."""
        return []

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        try:
            lengths = {len(column) for column in self.columns().values()}
        except IndexError as error:
            raise ValueError("its columns refer to words or pairs that it lacks") from error
        if len(lengths) > 1 or len(self.words) != len(self.sources):
            raise ValueError("its columns differ in length")
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcomes) and self.model_dump() == other.model_dump()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.covered):,} items>"


class PairOutcomes(Outcomes):
    kind: Literal["pairs"] = "pairs"
    pairs: Integers
    """2 x items, into `words`."""
    human: Doubles
    cosine: Singles

    @cached_property
    def covered(self) -> Array:
        return np.asarray((self.sources[self.pairs] != Source.MISSING).all(axis=0))

    def score(self, among: Array) -> float:
        return float(stats.spearman(self.human[among], (self.cosine * self.covered)[among]))

    def leads_despite_gaps(self, rival: Self) -> bool:
        # A cosine of zero is the right answer for unrelated words, so dropping chosen pairs could still pay.
        # The model must also be ahead with those pairs wrong: ranked the opposite way to people.
        either = self.covered | rival.covered
        human, has = self.human[either], self.covered[either]
        standing = stats.Ranking(human).below(np.ones(len(human))) / len(human)
        cosine, own = self.cosine[either], np.sort(self.cosine[self.covered])
        cosine[~has] = own[((1 - standing[~has]) * len(own)).astype(int)]
        return super().leads_despite_gaps(rival) and bool(stats.spearman(human, cosine) > rival.score(either))

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        human = rivals[0][0].human
        leads = np.full((len(rivals), protocol.resamples), np.nan)
        influences = {}
        for index, (first, second) in enumerate(rivals):
            shared = first.covered & second.covered
            truth, one, other = human[shared], first.cosine[shared], second.cosine[shared]
            if len(truth) >= LINEAR_FROM:
                # Ranking every resample anew for thousands of model pairs would take many minutes.
                influence = influences[index] = np.zeros(len(human), np.float32)
                influence[shared] = stats.spearman_influence(truth, one) - stats.spearman_influence(
                    truth, other
                )
            elif len(truth) >= stats.MIN_PAIRS:
                counts = np.concatenate(list(stats.resample_counts(len(truth), protocol)))
                leads[index] = stats.spearman(truth, one, counts) - stats.spearman(truth, other, counts)
        if influences:
            leads[list(influences)] = stats.resampled_sums(np.array(list(influences.values())), protocol)
        return leads

    def columns(self) -> dict[str, Any]:
        first, second = np.array(self.words, object)[self.pairs]
        scores = {"human": self.human, "cosine": np.where(self.covered, self.cosine, np.nan)}
        return {"word1": first, "word2": second, **scores, "covered": self.covered}


class AnalogyOutcomes(Outcomes):
    kind: Literal["analogies"] = "analogies"
    sections: list[str]
    pairs: Integers
    """3 x word pairs: the section, then the word and its first answer, into `words`."""
    questions: Integers
    """2 x questions: the example pair and the asked pair, into `pairs`."""
    answerable: Flags
    correct: Flags
    """METHODS x questions."""

    @property
    def covered(self) -> Array:
        return self.answerable

    @cached_property
    def section(self) -> Array:
        """Each question's section, into `sections`."""
        return np.asarray(self.pairs[0, self.questions[0]])

    def score(self, among: Array) -> float:
        right = self.correct[0] & self.covered & among
        return float(stats.ratio(np.count_nonzero(right), np.count_nonzero(among)))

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
        leads = np.array([first.correct[0].astype(np.int8) - second.correct[0] for first, second in rivals])
        sums = rivals[0][0].resampled_sums(np.concatenate([leads * shared, shared]), protocol)
        return stats.ratio(*np.split(np.asarray(sum(sums)), 2))

    def sections_without(self, among: Array) -> list[str]:
        kept = np.bincount(self.section[among], minlength=len(self.sections))
        return [name for name, count in zip(self.sections, kept, strict=True) if not count]

    def columns(self) -> dict[str, Any]:
        words = np.array(self.words, object)[self.pairs[1:]]
        (a, b), (c, d) = (words[:, pairs] for pairs in self.questions)
        terms = {"section": np.array(self.sections, object)[self.section], "a": a, "b": b, "c": c, "d": d}
        return terms | {"covered": self.covered} | dict(zip(METHODS, self.correct, strict=True))


class SentenceOutcomes(Outcomes):
    """A probe's test sentences. Its score is hits over trials, averaged over the seeds.

    For accuracy these are right and all labels; for F1, twice the true entities and predicted plus gold.
    """

    kind: Literal["sentences"] = "sentences"
    hits: Integers
    """Seeds x sentences."""
    trials: Integers

    @property
    def covered(self) -> Array:
        return np.ones(self.hits.shape[1], bool)  # uncovered tokens never remove a sentence

    def score(self, among: Array) -> float:
        return float(stats.ratio(self.hits[:, among].sum(axis=1), self.trials[:, among].sum(axis=1)).mean())

    @classmethod
    def resampled_scores(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        counts = np.array([[model.hits, model.trials] for model in models], np.float32)
        sums = stats.resampled_sums(counts.reshape(-1, counts.shape[-1]), protocol)
        hits, trials = sums.reshape(*counts.shape[:-1], -1).swapaxes(0, 1)
        return np.asarray(stats.ratio(hits, trials).mean(axis=1))

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        models = {id(model): model for pair in rivals for model in pair}
        scores = dict(zip(models, cls.resampled_scores(list(models.values()), protocol), strict=True))
        return np.array([scores[id(first)] - scores[id(second)] for first, second in rivals])

    def columns(self) -> dict[str, Any]:
        return {"hits": self.hits.mean(axis=0), "trials": self.trials.mean(axis=0), "covered": self.covered}


Items = Annotated[PairOutcomes | AnalogyOutcomes | SentenceOutcomes, Field(discriminator="kind")]
