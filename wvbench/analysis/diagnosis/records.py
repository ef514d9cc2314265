"""What a diagnosis holds. Each record is also its JSON."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from wvbench.render.blocks import Table
from wvbench.results import Result
from wvbench.running.coverage_fixes import FixableCause
from wvbench.tasks.scores import Record

Cause = FixableCause | Literal["absent", "zero", "several"]


class Finding(Record):
    kind: str
    title: str
    evidence: str
    remedy: str
    weight: float
    """Roughly the share of the items that it touches. Findings are listed by it."""


class MissingWord(Record):
    word: str
    cause: Cause
    items: int
    """The items that it leaves uncovered, alone or with other missing words."""
    suites: dict[str, int]
    corpus_count: int | None = None


class Fix(Record):
    """A change of protocol that finds missing words."""

    causes: list[FixableCause]
    changes: dict[str, Any]
    flags: str
    coverage: dict[str, float]
    example: tuple[str, str]
    """A missing word, and the key that it would get."""


class Part(Record):
    """The score on some of a suite's covered items."""

    name: str
    items: int
    score: float | None


class SuiteErrors(Record):
    model_config = ConfigDict(extra="allow")

    sources: list[Part]
    """Items of stored words, and those with a composed one. Empty if nothing was composed."""
    bands: list[Part]
    disagreements: list[Any] = Field(default_factory=list)
    sections: list[Any] = Field(default_factory=list)
    table: Table | None = Field(default=None, exclude=True)
    """The task's worst mistakes. Its records fill the two lists above, or keys of its own."""


class Leaning(Record):
    """Spearman's correlation on the two halves of WordSim-353."""

    similarity: float
    relatedness: float
    advice: str


class Shift(Record):
    offset: int
    """A word's own vector lies this many rows below it."""
    from_row: int
    """From 1. Roughly where the shift begins."""
    repaired: float
    """The correlation with people once it is undone."""


class Correlation(Record):
    """Spearman's correlation with people over the pairs of stored words, and after each repair."""

    pairs: int
    score: float | None
    centred: float | None
    without_top_component: float | None
    shift: Shift | None


class Variants(Record):
    """How often a word in these rows is closer to its stem or lower-case form than to an unrelated word."""

    first_row: int
    last_row: int
    pairs: int
    closer: float
    """Chance is 0.5."""
    example: tuple[str, str]


class Health(Record):
    rows: int
    zero_rows: int
    repeated_rows: int
    """Those equal to an earlier row, zeros aside."""
    commonest_row: int
    """How many rows hold the most repeated vector."""
    duplicate_words: float
    """The share of the suites' stored words whose vector equals that of another of them."""
    norms: dict[str, float]
    mean_share: float
    """Of the rows' variance about the origin, once they have length 1: the cosine of two random words."""
    flat_mean: bool
    """Whether the mean is nearly one number in every column, as adding a constant makes it."""
    component_shares: list[float]
    """Of the variance about the mean, for the top principal components."""
    structureless: bool
    """Whether no direction stands out more than in random numbers."""
    at_chance: bool
    correlation: Correlation
    variants: list[Variants]


class CorpusCoverage(Record):
    name: str
    tokens: int
    types: int
    token_coverage: float
    type_coverage: float
    composed_tokens: float
    """The share of tokens that are covered only by composing them."""
    trimmed_token_coverage: float
    """Token coverage with the punctuation around each token taken off."""
    missing: list[tuple[str, int]]
    coverage_by_min_count: dict[int, dict[str, float]]
    """Each suite's coverage if the absent words that the corpus has this often were added."""


class Measurements(Record):
    missing: list[MissingWord]
    mends: list[Fix]
    """The fixes. The key keeps the name under which programs read it."""
    corpus: CorpusCoverage | None
    errors: dict[str, SuiteErrors]
    leaning: Leaning | None
    health: Health
    result: Result
