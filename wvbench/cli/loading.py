"""The flags of every command that reads vectors."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from wvbench.vectors import Vectors


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description, rich_help_panel="Reading vectors")


@dataclass(frozen=True)
class LoadFlags:
    """The keyword options of `wvbench.load`."""

    format: Annotated[str | None, _option("FORMAT", "The format, when the content should not decide.")] = None
    vocab: Annotated[Path | None, _option("FILE", "The word list of a matrix that has no words.")] = None
    member: Annotated[str | None, _option("NAME", "The file to read in an archive or hub repository.")] = None
    tensor: Annotated[str | None, _option("NAME", "The matrix or column to read, if several fit.")] = None

    def load(self, source: str | Path) -> "Vectors":
        from wvbench.formats import load

        return load(source, **asdict(self))
