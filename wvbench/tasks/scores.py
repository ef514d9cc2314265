"""One suite's scores, each with its coverage and status."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, SerializeAsAny

from wvbench.catalog.about import SuiteData
from wvbench.core.stats import MIN_ITEMS, Interval
from wvbench.render import figures
from wvbench.render.blocks import Cell
from wvbench.tasks.outcomes import Outcomes

RELIABLE_COVERAGE = 0.7
COVERAGE_GAP = 0.02  # the least difference in coverage that matters
_CERTAIN_FROM = 100  # items from which an interval of zero width, as when all are right, is near the truth

Status = Literal["ok", "unreliable", "unavailable"]
SCORE_HEADERS = [">95% interval", ">coverage", ">items", "status"]
"""What follows the score in `Score.cells`."""
_STATUS_KINDS = {"ok": "good", "unreliable": "unreliable", "unavailable": "bad"}


def believable(interval: Interval | None, items: int) -> Interval | None:
    """The interval, unless it rests on too few independent `items` to mean what it seems to."""
    if interval is None or items < (_CERTAIN_FROM if interval[0] == interval[1] else MIN_ITEMS):
        return None
    return interval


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
        """A score whose coverage and status follow from its counts. Too few items give no interval."""
        items = fields.get("items")
        count = items.independent_items(items.covered) if items else covered
        fields["interval"] = believable(fields["interval"], count)
        if intervals := fields.get("intervals"):
            fields["intervals"] = {name: believable(bounds, count) for name, bounds in intervals.items()}
        coverage = covered / total if total else 0.0
        status: Status = "ok" if coverage >= RELIABLE_COVERAGE else "unreliable"
        return cls(coverage=coverage, covered=covered, total=total, status=status, **fields)

    @property
    def trusted(self) -> bool:
        """Whether the score may be ranked, or pass a gate."""
        return self.status == "ok" and self.score is not None

    def cells(self) -> list[Cell | str]:
        mark = "*" if self.status == "unreliable" else ""
        return [
            Cell(figures.score(self.score) + mark, kind="score" if self.trusted else "absent"),
            figures.interval(self.interval),
            figures.share(self.coverage),
            f"{self.covered:,}/{self.total:,}",
            Cell(self.status, kind=_STATUS_KINDS[self.status]),
        ]


class Section(Score):
    group: str | None = None


class Metric(Record):
    """What a figure means."""

    label: str
    low: float = 0
    high: float = 1
    direction: Literal[1, 0, -1] = 1
    """1 if more is better and -1 if less is. With 0, neither is, and models are not ranked by it."""
    margin: float = 0.02
    """The loss that a gate lets pass by default."""

    @property
    def best(self) -> float:
        return self.low if self.direction < 0 else self.high

    @property
    def worst(self) -> float:
        return self.high if self.direction < 0 else self.low


class SuiteResult(Score):
    metric: str | None = None
    """Which of `metrics` is the score."""
    scale: Metric | None = None
    """What that metric means. It is saved so that the result can be read without the task's plugin."""
    options: dict[str, Any] = {}
    """The task's own options. Two results compare only if these are equal."""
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
    items: SerializeAsAny[Outcomes] | None = None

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
