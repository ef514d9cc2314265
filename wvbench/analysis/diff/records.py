"""What a diff holds. Each record is also its JSON."""

from typing import Literal

from pydantic import ConfigDict, Field

from wvbench.tasks.scores import Record

NEIGHBOURS = 10

Group = Literal["lost", "added", "zeroed"]
Status = Literal["kept", "lost", "added", "zeroed", "absent"]


class Version(Record):
    name: str
    rows: int
    dim: int


class Trait(Record):
    """Something that the lost, added or zeroed words have in common."""

    kind: str
    description: str
    """It follows a share of words, as in "95% have a digit"."""
    share: float
    share_of_others: float
    examples: list[str] = []


class Band(Record):
    """The shared words in some of the old model's rows."""

    first_row: int
    last_row: int
    """Both count from 1."""
    words: int
    agreement: float
    """The median."""
    scrambled: float
    overlap: float
    searched: int
    """How many of the words the overlap is of."""
    most_changed: list[str]


class WordChange(Record):
    word: str
    status: Status
    agreement: float | None
    overlap: float | None
    before: list[str]
    after: list[str]
    """Its nearest words in each model."""


class Changes(Record):
    """What saved results cannot tell is None, or empty."""

    model_config = ConfigDict(frozen=True)

    old: Version
    new: Version
    estimated: bool = False
    """Whether the shares come from fingerprints, and not from every word."""
    shares: dict[Group, float] = {}
    """Of the old words for `lost` and `zeroed`, and of the new ones for `added`."""
    traits: dict[Group, list[Trait]] = {}
    compared: int = 0
    """The words whose agreement was measured: those with a vector in both models, or a sample of them."""
    agreement: float | None = None
    """The median."""
    scrambled: float | None = None
    overlap: float | None = None
    bands: list[Band] = []
    changed: list[WordChange] = []
    words: list[WordChange] = []
    """Those that the user asked about."""
    notes: list[str] = []
    added: list[str] | None = None
    lost: list[str] | None = None
    zeroed: list[str] | None = None
    agreements: dict[str, float] = Field(default_factory=dict, exclude=True)
    """Of every compared word."""
