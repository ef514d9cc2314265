"""Each item's outcome: all that comparing and gating need to know of a suite."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from wvbench.core import stats
from wvbench.core.lookup import fold
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.needs import NO_WORD, Needs
from wvbench.tasks.packing import Codes


class Outcomes(BaseModel):
    """A subclass adds its own columns, and gives `covered`, `score` and `columns`."""

    model_config = ConfigDict(allow_inf_nan=False)

    searches_vocabulary: ClassVar[bool] = False
    """Whether answers are picked from all of a model's words, so that fewer words make it easier."""

    kind: str = ""
    words: list[str] = []
    sources: Codes = Field(default_factory=lambda: np.zeros(0, np.uint8))
    """For each of `words`: 0 missing, 1 stored, 2 composed."""
    chance: float = 0.0
    """The main score of guessing. It belongs to the suite, and not to the model."""

    @property
    @abstractmethod
    def covered(self) -> Array: ...

    @abstractmethod
    def score(self, among: Array) -> float:
        """The main score on some items, given as a mask or by number. Uncovered ones count as wrong."""

    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """The items as the columns of a table."""

    def scores(self, masks: Array) -> Array:
        """`score` on each row of masks."""
        return np.array([self.score(mask) for mask in masks])

    def clusters(self) -> Array:
        """A number from 0 for each item. Dependent items share one, and are drawn together."""
        return np.arange(len(self.covered))

    def independent_items(self, among: Array) -> int:
        """How many things a resample of these items draws from."""
        return int(np.count_nonzero(np.bincount(self.clusters()[among])))

    def resamples(self, protocol: Protocol) -> Iterator[Array]:
        """The item numbers of each bootstrap resample. They are the same for every model."""
        clusters = self.clusters()
        for counts in stats.resample_counts(clusters.max() + 1, protocol):
            for drawn in counts.astype(np.intp):
                yield np.repeat(np.arange(len(clusters)), drawn[clusters])

    @classmethod
    def resampled_differences(cls, rivals: Sequence[tuple[Self, Self]], protocol: Protocol) -> Array:
        """For each two models, the first's lead on the shared items in each resample, up to a constant."""
        leads = np.empty((len(rivals), protocol.resamples))
        for resample, drawn in enumerate(rivals[0][0].resamples(protocol)):
            for pair, (first, second) in enumerate(rivals):
                shared = drawn[first.covered[drawn] & second.covered[drawn]]
                leads[pair, resample] = first.score(shared) - second.score(shared)
        return leads

    def above_chance(self, among: Array) -> float:
        """The main score less `chance` on some items, of which the uncovered ones count at chance."""
        drawn = np.arange(len(self.covered))[among]
        known = drawn[self.covered[drawn]]
        if not len(known):
            return 0.0
        return float(np.nan_to_num(self.score(known) - self.chance)) * len(known) / len(drawn)

    @classmethod
    def resampled_above_chance(cls, models: Sequence[Self], protocol: Protocol) -> Array:
        """`above_chance` as models x resamples. Every model gets the same resamples, so they are paired."""
        resamples = models[0].resamples(protocol)
        return np.array([[model.above_chance(drawn) for model in models] for drawn in resamples]).T

    def score_at_worst(self, among: Array, worst: float) -> float:
        """The main score on a mask of items, of which the uncovered ones get the metric's `worst` value."""
        known = among & self.covered
        return worst + (self.score(known) - worst) * float(known.sum() / among.sum())

    def item_keys(self) -> list[Hashable] | None:
        """What each item asks, by which one suite is found to be part of another."""
        needs = self.needs()
        if needs is None or len(needs.inputs) < 2:  # one word alone does not say what is asked of it
            return None
        words = list(map(fold, needs.words))
        return [tuple(words[word] for word in item if word != NO_WORD) for item in needs.inputs.T.tolist()]

    def sections_without(self, among: Array) -> list[str]:
        """The sections that have none of these items."""
        return []

    def needs(self) -> Needs | None:
        """The words that each item needs, as far as a saved result knows them."""
        return None

    def rated_pairs(self) -> tuple[Array, Array] | None:
        """Pairs of `words` (2 x items) and people's ratings, on which a diagnosis can try fixes."""
        return None

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        try:
            shapes = {getattr(column, "shape", (len(column),)) for column in self.columns().values()}
        except IndexError as error:
            raise ValueError("its columns refer to words or pairs that it lacks") from error
        if len(shapes) > 1 or len(self.words) != len(self.sources):
            raise ValueError("its columns differ in length")
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcomes) and self.model_dump() == other.model_dump()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.covered):,} items>"


class UnreadOutcomes(Outcomes):
    """The items of a task whose plugin is not installed. They are kept as they were saved."""

    model_config = ConfigDict(extra="allow")

    @property
    def covered(self) -> Array:
        return np.zeros(0, bool)

    def score(self, among: Array) -> float:
        return np.nan

    def columns(self) -> dict[str, Any]:
        return {}


def equal_places(keys: Iterable[Hashable]) -> list[list[int]]:
    """The places of each distinct key."""
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return list(places.values())
