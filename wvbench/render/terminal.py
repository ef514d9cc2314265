"""Blocks in the terminal. Every cell is a rich `Text`, so that users' words are never read as markup."""

import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from wvbench.core.errors import printable
from wvbench.render.blocks import Block, Cell, Line, Table
from wvbench.render.columns import split

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text

_PIPED_WIDTH = 1000  # a log or a pipe has no edge to wrap at
_BOARD_WIDTH = 132  # but nobody reads a row of many suites across
_STYLES = {
    "heading": "bold",
    "score": "bold",
    "good": "green",
    "unreliable": "yellow",
    "bad": "red",
    "absent": "dim",
    "note": "dim",
}


class Viewable:
    """An outcome that prints as it does on the command line."""

    @abstractmethod
    def view(self) -> Iterable[Block]: ...

    def __repr__(self) -> str:
        return as_text(self.view())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from wvbench.render.html import as_html

        return as_html(self.view())


def show(blocks: Iterable[Block]) -> None:
    from rich.console import Console, Group

    on_screen = sys.stdout.isatty()
    console = Console(width=None if on_screen else _PIPED_WIDTH)
    console.print(Group(*_laid_out(blocks, console.width if on_screen else _BOARD_WIDTH)))


def as_text(blocks: Iterable[Block]) -> str:
    from rich.console import Console, Group

    console = Console(width=_PIPED_WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(Group(*_laid_out(blocks, _BOARD_WIDTH)))
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _laid_out(blocks: Iterable[Block], width: int) -> Iterator["RenderableType"]:
    from rich.padding import Padding

    for block in blocks:
        if isinstance(block, Line):
            text = _styled(Cell(block.text, kind=block.kind))
            yield Padding(text, (0, block.indent), expand=False) if block.indent else text
            continue
        if block.title:
            yield _styled(Cell(block.title, kind="heading"))
        for number, part in enumerate(split(block, width, _width) if "board" in block.kind else [block]):
            yield from [""] * bool(number)
            yield _grid(part)
        if block.note:
            yield _styled(Cell(block.note, kind="note"))


def _width(cell: Cell | str) -> int:
    from rich.cells import cell_len

    lines = [cell.removeprefix(">")] if isinstance(cell, str) else [cell.text, *cell.details]
    return 2 + max(cell_len(printable(line)) for line in lines)


def _grid(table: Table) -> "RenderableType":
    import rich.box
    import rich.table

    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in table.headers:
        is_number = header.startswith(">")
        grid.add_column(
            _styled(header.removeprefix(">")), justify="right" if is_number else "left", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*map(_styled, row))
    return grid


def _styled(cell: Cell | str) -> "Text":
    from rich.text import Text

    if isinstance(cell, str):
        return Text(printable(cell))
    style = " ".join(_STYLES[kind] for kind in cell.kind.split() if kind in _STYLES)
    details = [(f"\n{printable(detail)}", "dim") for detail in cell.details]
    return Text.assemble((printable(cell.text), style), *details)
