"""The flags of every command that reads vectors."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wvbench.cli.flags import in_panel

if TYPE_CHECKING:
    from wvbench.core.vectors import Vectors


_option = in_panel("Reading vectors")


@dataclass(frozen=True)
class LoadFlags:
    """The keyword options of `wvbench.load`."""

    format: Annotated[
        str | None, _option("The format, when the content should not decide.", metavar="FORMAT")
    ] = None
    vocab: Annotated[Path | None, _option("The word list of a matrix without words.", metavar="FILE")] = None
    member: Annotated[
        str | None, _option("The file to read in an archive or hub repository.", metavar="NAME")
    ] = None
    tensor: Annotated[
        str | None, _option("The matrix or column to read, if several fit.", metavar="NAME")
    ] = None
    encoding: Annotated[
        str | None, _option("The encoding of the words, if it is not UTF-8.", metavar="NAME")
    ] = None
    layer: Annotated[
        int | None, _option("The layer of an encoder to take: 0 is its input, -1 its last.", metavar="N")
    ] = None

    def load(self, source: str | Path) -> "Vectors":
        from wvbench.formats import load

        return load(source, **asdict(self))
