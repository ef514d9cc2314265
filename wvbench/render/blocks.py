"""What is shown, as plain data, which the terminal, HTML and Markdown each lay out in their own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from wvbench.core.protocol import Protocol


@dataclass(frozen=True)
class Cell:
    text: str
    details: Sequence[str] = ()
    """Smaller lines under the text."""
    kind: str = ""
    """Classes of the style sheet, such as `name`, `score`, `good`, `bad`, `unreliable` and `absent`."""
    order: float | None = None
    """What the cell is sorted by. Cells without it come last."""
    shade: float | None = None
    """From 0 to 1, for a heat map."""
    hover: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({'; '.join(self.details)})" if self.details else self.text


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    """One that starts with `>` is set flush right."""
    rows: Sequence[Sequence[Cell | str]] = field(default_factory=list)
    note: str = ""
    kind: str = ""
    """Classes of the style sheet. `folded` hides the table until it is opened."""


@dataclass(frozen=True)
class Line:
    """A line of text. An empty one leaves a gap."""

    text: str = ""
    kind: str = ""
    """As for a cell, or `heading` or `note`."""
    indent: int = 0


Block = Table | Line


@dataclass(frozen=True)
class Scatter:
    """A dot for each item."""

    x_label: str
    y_label: str
    x: Sequence[float]
    y: Sequence[float]
    hover: Sequence[str]
    y_range: tuple[float, float] | None = None


def signature(protocol: Protocol) -> Line:
    return Line(f"protocol: {protocol.signature}", "note")


def stacked(tables: Iterable[Table]) -> list[Table]:
    """The tables that have rows, with those of the same title and headers joined into one."""
    joined: dict[tuple[str, ...], Table] = {}
    for table in tables:
        earlier = joined.get(key := (table.title, *table.headers))
        joined[key] = replace(earlier, rows=[*earlier.rows, *table.rows]) if earlier else table
    return [table for table in joined.values() if table.rows]
