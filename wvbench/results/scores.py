"""One suite's scores, each with its coverage and status."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from wvbench.core.stats import Interval
from wvbench.results.items import Items

RELIABLE_COVERAGE = 0.7
COVERAGE_GAP = 0.02  # the least difference in coverage that matters

Status = Literal["ok", "unreliable", "unavailable"]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Score(Record):
    score: float | None
    interval: Interval | None
    coverage: float
    covered: int
    total: int
    status: Status

    @classmethod
    def of(cls, covered: int, total: int, **fields: Any) -> Self:
        """A score whose coverage and status follow from its counts."""
        coverage = covered / total if total else 0.0
        status: Status = "ok" if coverage >= RELIABLE_COVERAGE else "unreliable"
        return cls(coverage=coverage, covered=covered, total=total, status=status, **fields)

    @property
    def trusted(self) -> bool:
        """Whether the score may be ranked, or pass a gate."""
        return self.status == "ok" and self.score is not None


class Section(Score):
    group: str | None = None


class SuiteData(Record):
    """Which data a score is on."""

    title: str = ""
    task: str = ""
    sha256: str | None = None
    """Of the items as read, so that a file saved with other line ends is still the same data."""
    licence: str = ""
    citation: str = ""
    sample: bool = False
    """A format sample, whose score is no benchmark."""


class SuiteResult(Score):
    metric: str | None = None
    """Which of `metrics` is the score."""
    stored_coverage: float = 0.0
    """The share of items that were covered without composing any word."""
    removed: int = 0
    """Identical pairs or unanswerable questions, left out before coverage was counted."""
    metrics: dict[str, float | None] = {}
    intervals: dict[str, Interval | None] = {}
    groups: dict[str, Score] = {}
    sections: dict[str, Section] = {}
    notes: list[str] = []
    data: SuiteData = SuiteData()
    items: Items | None = None

    @classmethod
    def unavailable(cls, reason: str) -> Self:
        empty = {"score": None, "interval": None, "coverage": 0, "covered": 0, "total": 0}
        return cls.model_validate({**empty, "status": "unavailable", "notes": [reason]})

    def part(self, metric: str) -> Score:
        """The section or group that a metric such as `3cosmul.semantic` is on, or else the whole suite."""
        name = metric.partition(".")[2]
        return self.groups.get(name) or self.sections.get(name) or self

    def __repr__(self) -> str:
        return f"<SuiteResult {self.metric} {self.score}, coverage {self.coverage:.3f}, {self.status}>"

    __str__ = __repr__
