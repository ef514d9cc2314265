"""What a gate found."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from wvbench.analysis.gate.checks import Check
from wvbench.io.files import StrPath, write_json
from wvbench.render.blocks import Block, Cell, Line, Table, signature
from wvbench.render.terminal import Viewable
from wvbench.results import Result


@dataclass(frozen=True, repr=False)
class GateReport(Viewable):
    """True if the gate passed."""

    result: Result
    baseline: Result | None
    checks: list[Check]
    extracts: dict[str, Any] = field(default_factory=dict)
    """What the run took from the vectors for a report."""
    advice: list[str] = field(default_factory=list)
    """If the gate failed, sentences on the cause and the next step."""
    notices: list[str] = field(default_factory=list)
    """What was not checked, and whatever else the verdict should be read with."""
    seconds: float = 0

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> str:
        against = f" against {self.baseline.model.name}" if self.baseline else ""
        outcome = "passed" if self.passed else "failed"
        count = f"{sum(check.passed == self.passed for check in self.checks)} of {len(self.checks)}"
        return f"Gate {outcome}: {self.result.model.name}{against} {outcome} {count} checks."

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "advice": self.advice,
            "notices": self.notices,
            "protocol": self.result.protocol.signature,
            "checks": list(map(asdict, self.checks)),
        }

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def _failures_first(self) -> list[Check]:
        return sorted(self.checks, key=lambda check: check.passed)

    def table(self) -> Table:
        """The checks, failures first, with the notices as its note."""
        rows: list[list[Cell | str]] = [
            [Cell(check.cells[0], kind="good" if check.passed else "bad"), *check.cells[1:]]
            for check in self._failures_first()
        ]
        headers = ["verdict", "suite", "rule", ">baseline", ">candidate", "reason"]
        if self.baseline is None:
            headers, rows = [*headers[:3], ">value", "reason"], [row[:3] + row[4:] for row in rows]
        return Table("", headers, rows, " ".join(self.notices))

    def view(self) -> Iterator[Block]:
        if self.advice:
            yield from (Line(sentence, "heading") for sentence in self.advice)
            yield Line()
        yield from (Line(str(check)) for check in self._failures_first())
        yield from (Line(f"note: {notice}") for notice in self.notices)
        yield from (signature(self.result.protocol), Line(self.verdict, "heading"))
