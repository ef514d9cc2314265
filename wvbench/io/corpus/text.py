"""A corpus as a stream of text."""

import codecs
import hashlib
import io
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.io.addresses import HUB
from wvbench.io.compression import unwrap
from wvbench.io.corpus import records
from wvbench.io.corpus.encoded import EncodedCorpus
from wvbench.io.files import StrPath
from wvbench.io.source import DiskSource

CorpusLike = StrPath | Iterable[Any]
"""A path, "hf:org/name" or a list of those; else a `datasets` data set, or an iterable of token lists."""

BLOCK_SIZE = 2**23
_BLOCK_ENDS = "\n", " ", "\t", "。"  # in order of preference


@dataclass
class CorpusText:
    """The text of a corpus, read in bounded memory. Bad input raises a `WvbenchError` that names the file.

    Args:
        corpus: Text files (plain or compressed), folders, files of records, data sets or token lists.
        encoding: The encoding of the text files.
        column: The column that holds the text, in records and data sets.
        split: The split of a data set.
        subset: The configuration of a data set on the Hugging Face hub.
        allow_nul: Whether a text file may hold NUL characters. They usually mean that it is not text.
    """

    corpus: CorpusLike
    _: KW_ONLY
    encoding: str = "utf-8"
    column: str = "text"
    split: str = "train"
    subset: str | None = None
    allow_nul: bool = False

    def __post_init__(self) -> None:
        self._parts = _parts(self.corpus)
        first, *others = map(_name, self._parts)
        self.name = f"{first} and {len(others)} more" if others else first
        self._digest = hashlib.sha256()

    @property
    def sha256(self) -> str:
        """The hash of the text read so far, after decompression."""
        return self._digest.hexdigest()

    def blocks(self) -> Iterator[str]:
        """Blocks of whole lines. A line that fills a block, as in text8, is cut between two words."""
        self._digest = hashlib.sha256()
        with progress("Reading the corpus", None) as advance:
            characters = 0
            for block in _in_blocks(piece for part in self._parts for piece in self._read(part)):
                characters += len(block)
                advance(detail=f"{characters / 1e6:,.0f}M characters")
                yield block

    def lines(self) -> Iterator[list[str]]:
        """The tokens of each line that has any. A line that fills a block comes in several parts."""
        for block in self.blocks():
            yield from filter(None, map(str.split, block.split("\n")))

    def _read(self, part: Any) -> Iterator[str]:
        if not isinstance(part, Path) or records.is_data_set(part):
            documents = records.data_set_texts(part, self.column, self.split, self.subset)
            yield from self._hashed(_as_lines(documents, _name(part)))
        elif EncodedCorpus.found_at(part):
            yield from self._hashed(EncodedCorpus(part).text())
        elif part.is_dir():
            for path in sorted(part.iterdir()):
                is_real_folder = path.is_dir() and not path.is_symlink()  # a link may lead back up the tree
                if not path.name.startswith(".") and (path.is_file() or is_real_folder):
                    yield from self._read(path)
        else:
            try:
                yield from self._spreadsheet(part) if records.is_spreadsheet(part) else self._decode(part)
            except (OSError, WvbenchError) as error:
                raise WvbenchError(f"{part}: {getattr(error, 'strerror', None) or error}") from error

    def _spreadsheet(self, path: Path) -> Iterator[str]:
        codec = _codec(self.encoding)
        with unwrap(DiskSource(path)).open() as stream, io.TextIOWrapper(stream, codec) as file:
            try:
                yield from self._hashed(_as_lines(records.spreadsheet_texts(file, self.column), path.name))
            except UnicodeError as error:
                raise self._undecodable("it") from error

    def _decode(self, path: Path) -> Iterator[str]:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(_codec(self.encoding))(), True)
        line, at_end = 1, False
        with unwrap(DiskSource(path)).open() as stream:
            while not at_end:
                data = stream.read(BLOCK_SIZE)
                self._digest.update(data)
                at_end = not data
                try:
                    piece = decoder.decode(data, final=at_end)
                except UnicodeError as error:
                    line += data.count(b"\n", 0, getattr(error, "start", 0))
                    raise self._undecodable(f"line {line}") from error
                if "\0" in piece and not self.allow_nul:
                    line += piece.count("\n", 0, piece.index("\0"))
                    raise WvbenchError(
                        f"line {line} holds a NUL character, as archives and UTF-16 files do; "
                        "unpack it or save it as UTF-8 (in training, --strip-controls drops NULs)"
                    )
                line += piece.count("\n")
                yield piece
        yield "\n"

    def _undecodable(self, place: str) -> WvbenchError:
        return WvbenchError(f"{place} is not {self.encoding} text; save it as UTF-8 or name its encoding")

    def _hashed(self, pieces: Iterable[str]) -> Iterator[str]:
        for piece in pieces:
            self._digest.update(piece.encode())
            yield piece


def paths_in(corpus: CorpusLike) -> list[Path]:
    """The files and folders that a corpus names."""
    return [part for part in _parts(corpus) if isinstance(part, Path)]


def _parts(corpus: CorpusLike) -> list[Any]:
    """Each path as a `Path` and each hub address as a string. Anything else is one part."""
    names: Any = corpus if isinstance(corpus, Sequence) and not isinstance(corpus, str) else [corpus]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        return [corpus]
    return [name if str(name).startswith(HUB) else _existing(Path(name)) for name in names]


def _existing(path: Path) -> Path:
    if not os.access(path, os.F_OK):
        raise WvbenchError(f"{path}: no such file or folder")
    if not (path.is_file() or path.is_dir()):
        raise WvbenchError(f"{path}: a pipe cannot be a corpus; save its text to a file first")
    return path


def _name(part: object) -> str:
    if isinstance(part, Path):
        return Path(os.path.normpath(part.absolute())).name
    return part if isinstance(part, str) else type(part).__name__


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)  # refuses unknown names, and codecs such as "hex" that do not give text
    except LookupError as error:
        raise WvbenchError(f"unknown encoding {encoding!r}") from error
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _as_lines(documents: Iterable[Any], name: str) -> Iterator[str]:
    """Each document ends a line. A missing one is empty, and a list of tokens is one line."""
    for number, document in enumerate(documents, 1):
        try:
            text = document if isinstance(document, str) else _joined(() if document is None else document)
            text.encode()  # refuses lone surrogates
        except (TypeError, UnicodeError) as error:
            raise WvbenchError(f"{name}: row {number} is neither text nor a list of words or ids") from error
        yield text.replace("\r", "\n").replace("\0", " ") + "\n"


def _joined(tokens: Iterable[Any]) -> str:
    """Whole numbers, such as the ids of products, are tokens too."""
    if isinstance(tokens, bytes):
        raise TypeError("bytes are no list of ids")
    tokens = list(tokens)
    try:
        return " ".join(tokens)
    except TypeError:
        return " ".join(token if isinstance(token, str) else str(operator.index(token)) for token in tokens)


def _in_blocks(pieces: Iterable[str]) -> Iterator[str]:
    waiting: list[str] = []
    size = 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= BLOCK_SIZE:
            text = "".join(waiting)
            end = next((text.rindex(mark) + 1 for mark in _BLOCK_ENDS if mark in text), len(text))
            yield text[:end]
            waiting, size = [text[end:]], len(text) - end
    yield "".join(waiting)
