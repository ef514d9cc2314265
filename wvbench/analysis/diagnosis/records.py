"""What a diagnosis holds. Each record is also its JSON."""

from typing import Any, Literal

from wvbench.io.files import StrPath
from wvbench.results import Record, Result, write_json

Cause = Literal["absent", "zero", "keys", "row-limit", "case", "joiner", "uncomposed", "several"]
CAUSES: dict[Cause, str] = {
    "absent": "absent",
    "zero": "a zero vector",
    "keys": "a prefix or tag on the keys",
    "row-limit": "beyond the row limit",
    "case": "another case",
    "joiner": "another phrase joiner",
    "uncomposed": "not composed from subwords",
    "several": "several causes at once",
}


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


class Mend(Record):
    """A change of protocol that finds missing words."""

    causes: list[Cause]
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


class Disagreement(Record):
    words: tuple[str, str]
    human: float
    cosine: float
    human_rank: int
    """From 1, for the closest of the covered pairs."""
    cosine_rank: int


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


class SuiteErrors(Record):
    sources: list[Part]
    """Items of stored words, and those with a composed one. Empty if nothing was composed."""
    bands: list[Part]
    disagreements: list[Disagreement]
    sections: list[SectionErrors]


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


class Agreement(Record):
    """Spearman's correlation with people over the pairs of stored words, and after each repair."""

    pairs: int
    score: float | None
    centred: float | None
    without_top_component: float | None
    shift: Shift | None


class Health(Record):
    rows: int
    zero_rows: int
    repeated_rows: int
    """Those equal to an earlier row, zeros aside."""
    commonest_row: int
    """How many rows hold the most repeated vector."""
    twinned_words: float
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
    agreement: Agreement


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


class Diagnosis(Record):
    """Why a model scores as it does. `findings` is empty for healthy vectors."""

    findings: list[Finding]
    missing: list[MissingWord]
    mends: list[Mend]
    corpus: CorpusCoverage | None
    errors: dict[str, SuiteErrors]
    leaning: Leaning | None
    health: Health
    result: Result

    @property
    def verdict(self) -> str:
        name, count = self.result.model.name, len(self.findings)
        return f"{name}: {count} finding{'s' * (count > 1)}." if count else f"{name}: nothing found."

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **self.model_dump(mode="json", by_alias=True)}

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def __repr__(self) -> str:
        from wvbench.render.diagnosis import findings_view
        from wvbench.render.terminal import as_text

        return as_text(findings_view(self))

    __str__ = __repr__
