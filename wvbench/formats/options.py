"""What the user can say about how vectors are read."""

from dataclasses import dataclass

from wvbench.io.files import StrPath


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `load`, which explains each."""

    format: str | None = None
    vocab: StrPath | None = None
    member: str | None = None
    tensor: str | None = None
