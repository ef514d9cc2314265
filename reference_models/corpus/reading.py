"""Any kind of corpus as a stream of blocks of text."""

import codecs
import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from reference_models.corpus import columns
from reference_models.settings import Preparation
from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.io.compression import unwrap
from wvbench.io.files import StrPath
from wvbench.io.source import DiskSource

Source = StrPath | Iterable[Any]
"""A path, "hf:org/name" or a list of those; else a `datasets` data set, or an iterable of token lists."""

BLOCK_SIZE = 2**23
_LAST_BREAKS = "\n", " ", "\t", "。"


class Text:
    """Iterates over blocks that end with a line, or where one line fills a block, between two words."""

    def __init__(self, corpus: Source, preparation: Preparation) -> None:
        self.preparation = preparation
        self.parts = _parts(corpus)
        names = [_name(part) for part in self.parts]
        self.name = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        self._digest = hashlib.sha256()

    @property
    def sha256(self) -> str:
        """The hash of the text read so far: after decompression, and before cleaning."""
        return self._digest.hexdigest()

    def __iter__(self) -> Iterator[str]:
        with progress("Reading the corpus", None) as advance:
            characters = 0
            for block in _whole_words(piece for part in self.parts for piece in self._read(part)):
                characters += len(block)
                advance(detail=f"{characters / 1e6:,.0f}M characters")
                yield block

    def _read(self, part: Any) -> Iterator[str]:
        if not isinstance(part, Path):
            yield from self._join(columns.documents(part, self.preparation), _name(part))
        elif columns.is_table(part):
            yield from self._join(columns.documents(part, self.preparation), str(part))
        elif part.is_dir():
            for path in sorted(part.iterdir()):
                if not path.name.startswith(".") and (path.is_file() or _is_real_folder(path)):
                    yield from self._read(path)
        else:
            try:
                yield from self._decode(part)
            except OSError as error:
                raise WvbenchError(f"{part}: {error.strerror or error}") from error
            except WvbenchError as error:
                raise WvbenchError(f"{part}: {error}") from error

    def _decode(self, path: Path) -> Iterator[str]:
        encoding, line = self.preparation.encoding, 1
        decoder = io.IncrementalNewlineDecoder(_decoder(encoding), translate=True)
        with unwrap(DiskSource(path)).open() as stream:
            at_end = False
            while not at_end:
                data = stream.read(BLOCK_SIZE)
                self._digest.update(data)
                at_end = not data
                try:
                    piece = decoder.decode(data, final=at_end)
                except UnicodeError as error:
                    line += data.count(b"\n", 0, getattr(error, "start", 0))
                    raise WvbenchError(f"line {line} is not {encoding} text; set its --encoding") from error
                self._refuse_nul(piece, line)
                line += piece.count("\n")
                yield piece
        yield "\n"

    def _refuse_nul(self, piece: str, line: int) -> None:
        if "\0" in piece and not self.preparation.strip_controls:
            line += piece.count("\n", 0, piece.index("\0"))
            raise WvbenchError(
                f"line {line} holds a NUL character, as archives and UTF-16 files do; "
                "unpack it, set its --encoding, or use --strip-controls"
            )

    def _join(self, documents: Iterable[Any], name: str) -> Iterator[str]:
        """Each document ends a line. A missing one is skipped, and a list of tokens is one line."""
        for number, document in enumerate(documents, 1):
            try:
                text = (
                    document if isinstance(document, str) else " ".join(() if document is None else document)
                )
                piece = text.replace("\r", "\n").replace("\0", " ") + "\n"
                self._digest.update(piece.encode())
            except (TypeError, UnicodeError) as error:
                raise WvbenchError(f"{name}: row {number} is neither text nor a list of words") from error
            yield piece


def paths_in(corpus: object) -> list[Path]:
    """The files and folders that a corpus names."""
    return [part for part in _parts(corpus) if isinstance(part, Path)]


def _parts(corpus: object) -> list[Any]:
    listed = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    if not (
        isinstance(listed, Sequence) and listed and all(isinstance(x, str | os.PathLike) for x in listed)
    ):
        return [corpus]
    parts = [each if str(each).startswith(columns.HUB_PREFIX) else Path(each) for each in listed]
    for part in parts:
        if isinstance(part, Path) and not os.access(part, os.F_OK):
            raise WvbenchError(f"{part}: no such file or folder")
        if isinstance(part, Path) and not (part.is_file() or part.is_dir()):
            raise WvbenchError(f"{part}: a pipe cannot be a corpus; save its text to a file first")
    return parts


def _name(part: Any) -> str:
    if isinstance(part, Path):
        return Path(os.path.normpath(part.absolute())).name
    return part if isinstance(part, str) else type(part).__name__


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()  # a link may lead back up the tree


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # refuses unknown names, and codecs such as "hex" that do not give text
    except LookupError as error:
        raise WvbenchError(f"unknown encoding {encoding!r}") from error
    name = re.sub("^utf-8$", "utf-8-sig", codecs.lookup(encoding).name)
    return codecs.getincrementaldecoder(name)()


def _whole_words(pieces: Iterable[str]) -> Iterator[str]:
    waiting: list[str] = []
    size = 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= BLOCK_SIZE:
            text = "".join(waiting)
            end = next((at for mark in _LAST_BREAKS if (at := text.rfind(mark) + 1)), len(text))
            yield text[:end]
            waiting, size = [text[end:]], len(text) - end
    yield "".join(waiting)
