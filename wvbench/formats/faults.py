"""Errors that say which file is at fault, and what it is if not vectors."""

from collections.abc import Iterator
from contextlib import contextmanager

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.vectors import TokenComposer, Vectors
from wvbench.formats.lines import BOM, trailing_numbers
from wvbench.io.source import HEAD_BYTES, Source

_MOST_SPOILT = 0.01
_MISTAKEN_FILES = {
    (b"version https://git-lfs",): "it is a Git LFS pointer, not the vectors; fetch them with git lfs pull",
    (b"<!doctype", b"<html", b"<head"): "it is an HTML page, not vectors; the download probably failed",
    (b"<?xml",): "it is an XML page, not vectors; the download probably failed",
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16 text; pass --encoding utf-16",
}


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Start the message of every fault in the block with the name of a file, or of a place in it."""
    try:
        yield
    except WvbenchError as error:
        raise WvbenchError(f"{name}: {error}") from error
    except OSError as error:
        raise WvbenchError(f"{name}: {error.strerror or error}") from error


def report_spoilt_words(vectors: Vectors, file_name: str, encoding: str | None) -> None:
    """word2vec cuts long words inside a character, so a few may be invalid. Many mean another encoding."""
    words = vectors.words + vectors.repeated
    if "\ufffd" in "".join(words) and not isinstance(vectors.composer, TokenComposer):
        spoilt = [word for word in words if "\ufffd" in word]
        problem = f"{len(spoilt):,} of its {len(words):,} words are not {encoding or 'UTF-8'}"
        if encoding is None and len(spoilt) > max(2, _MOST_SPOILT * len(words)):
            raise WvbenchError(f"{problem}, such as {spoilt[0][:40]!r}: name their encoding with --encoding")
        warn(f"{file_name}: {problem}, and were read as in {spoilt[0][:40]!r}; see --encoding")
    if repeated := vectors.repeated:
        warn(f"{file_name}: left out {len(repeated):,} rows that repeat a word, such as {repeated[0][:40]!r}")


def not_vectors(source: Source) -> WvbenchError:
    """The error for a file that no format claims."""
    start = source.head.removeprefix(BOM).lstrip()
    if not start:
        return WvbenchError("the file is empty")
    for signs, message in _MISTAKEN_FILES.items():
        if start[:30].lower().startswith(signs):
            return WvbenchError(message)
    if b"\0" in start:
        return WvbenchError("it is not word vectors in any known format; see docs/formats.md")
    if len(source.head) == HEAD_BYTES and b"\n" not in start:
        return WvbenchError(f"it is not word vectors: line 1 has no numbers in {HEAD_BYTES >> 10} KiB")
    lines = list(enumerate(source.head.removeprefix(BOM).split(b"\n"), 1))
    faulty = [(number, line) for number, line in lines if line.strip() and trailing_numbers(line) < 2]
    number, line = (faulty or lines)[0]
    shown = line.decode(errors="replace").strip()[:60]
    return WvbenchError(f"it is not word vectors: line {number} is {shown!r}, not a word and its values")
