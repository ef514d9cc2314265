"""What the user can say about how vectors are read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.io.files import StrPath


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `load`, which explains each."""

    format: str | None = None
    vocab: StrPath | None = None
    member: str | None = None
    tensor: str | None = None
    encoding: str | None = None
    layer: int | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise WvbenchError(
                f"unknown encoding {self.encoding!r}: name one such as latin-1 or gbk"
            ) from None

    def decode(self, word: bytes) -> str:
        """Bytes that do not decode become U+FFFD, which `load` then reports."""
        return word.decode(self.encoding or "utf-8", errors="replace")

    def decode_all(self, words: Iterable[Any]) -> list[Any]:
        """For formats that hold either text or bytes."""
        return [self.decode(word) if type(word) is bytes else word for word in words]
