"""Tables as plain data, which the terminal, HTML and Markdown each lay out in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cell:
    text: str
    details: Sequence[str] = ()
    """Smaller lines under the text."""
    kind: str = ""
    """Classes of the style sheet."""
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
