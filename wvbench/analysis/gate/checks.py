"""One rule's outcome, and how every output words it."""

from dataclasses import dataclass, field
from typing import Literal

from wvbench.render import figures
from wvbench.tasks.scores import Score, SuiteResult

Subject = Literal["lost", "zeroed", "scrambled", "coverage", "drop", "bound", "unchecked"]
"""What a failure shows. `unchecked` is a rule that could not be applied."""
Unit = Literal["score", "share", "count"]


@dataclass(frozen=True)
class Check:
    suite: str
    rule: str
    value: float | None
    """What is held against the limit: a score, a change from the baseline, or a share of the vocabulary."""
    limit: float
    passed: bool
    detail: str
    """The reason for the verdict, in words."""
    subject: Subject
    before: float | None = None
    after: float | None = None
    unit: Unit = "score"
    """Of `before` and `after`."""
    is_change: bool = False
    lost_words: list[str] = field(default_factory=list)

    @property
    def cells(self) -> list[str]:
        """The verdict, suite, rule, figures before and after, and reason."""
        before, after = (written(figure, self.unit) for figure in (self.before, self.after))
        return ["PASS" if self.passed else "FAIL", self.suite, self.rule, before, after, self.detail]

    def __str__(self) -> str:
        verdict, suite, rule, before, after, detail = self.cells
        shown = " -> ".join(figure for figure in (before, after) if figure != figures.NONE)
        return f"{verdict}  {suite} {rule}: {shown}{', ' if shown else ''}{detail}"


CheckOrNotice = Check | str
"""A string is a notice of something that was not checked, or that the user should know."""


def written(figure: float | None, unit: Unit) -> str:
    if figure is None or unit == "score":
        return figures.score(figure)
    return figures.share(figure) if unit == "share" else f"{figure:,.0f}"


def percent(limit: float) -> str:
    """A limit with the digits that it was given."""
    return f"{100 * limit:g}%"


def why_untrusted(part: Score | None) -> str:
    if part is None:
        return "missing"
    if part.status == "unavailable" and isinstance(part, SuiteResult):
        return f"unavailable: {'; '.join(part.notes)}"
    if part.status == "unreliable":
        return f"unreliable: only {figures.share(part.coverage)} is covered"
    return "without a score" if part.score is None else ""
