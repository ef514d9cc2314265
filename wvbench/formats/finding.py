"""From a file, folder or archive to the one model in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np

from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.vectors import Vectors
from wvbench.formats import names, registry
from wvbench.formats.lines import trailing_numbers
from wvbench.formats.tensors import listing
from wvbench.formats.writing import row_blocks
from wvbench.io import archives
from wvbench.io.compression import unwrap
from wvbench.io.limits import MAX_MEMBERS, MAX_NESTING
from wvbench.io.source import HEAD_BYTES, Options, Source

_IMPOSTORS = {
    (b"version https://git-lfs",): "it is a Git LFS pointer, not the vectors; fetch them with git lfs pull",
    (b"<!doctype", b"<html", b"<head"): "it is an HTML page, not vectors; the download probably failed",
    (b"<?xml",): "it is an XML page, not vectors; the download probably failed",
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16 text; save it as UTF-8",
}


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Start the message of every fault in the block with the file's name."""
    try:
        yield
    except WvbenchError as error:
        raise WvbenchError(f"{name}: {error}") from error
    except OSError as error:
        raise WvbenchError(f"{name}: {error.strerror or error}") from error


def read(source: Source, options: Options, depth: int = 0) -> Vectors:
    """The vectors in a file or folder, named after the member if the options chose one."""
    if depth > MAX_NESTING:
        raise WvbenchError(f"archives are nested more than {MAX_NESTING} deep")
    source = unwrap(source)
    format = registry.recognise(source)
    if source.is_folder and (not format or (options.member and source.find(options.member))):
        return _read_inside(source, options, depth)
    if not format and archives.is_archive(source):
        return _read_inside(archives.contents(source), options, depth)
    format = options.format or format
    if format is None or not (source.is_folder or source.head):
        raise WvbenchError(what_instead(source))
    reader = registry.named(format)
    try:
        vectors = reader.read(source, options)
    except WvbenchError:
        raise
    except MemoryError as error:
        raise WvbenchError(f"it claims more than fits in memory ({error})") from error
    except Exception as error:  # a damaged file can make a format's library raise anything
        detail = str(error).strip().partition("\n")[0][:200]
        raise WvbenchError(f"it cannot be read as {format} ({type(error).__name__}: {detail})") from error
    vectors.name = names.stem(source.name)
    return vectors


def classify(source: Source) -> str | None:
    """The source's format, "archive", or None. A file that is too broken to tell is "damaged"."""
    if source.is_remote:  # looking would mean fetching
        return "remote" if names.suggests_vectors(source.name) else None
    try:
        source = unwrap(source)
        could_hold_model = archives.is_archive(source) and names.suggests_vectors(source.name)  # not a .xlsx
        return registry.recognise(source) or ("archive" if could_hold_model else None)
    except (WvbenchError, OSError):
        return "damaged"


def candidates(folder: Source) -> list[Source]:
    """A folder's entries, without those that only accompany another."""
    entries = folder.entries
    return [
        entry
        for name, entry in entries.items()
        if not names.is_paper(name) and not any(owner in entries for owner in names.sidecar_owners(name))
    ]


def models_in(folder: Source, depth: int = 0) -> Iterator[tuple[str, Source, str]]:
    """The path, source and format of each model at any depth."""
    for entry in candidates(folder):
        if format := classify(entry):
            yield entry.name, entry, format
        elif entry.is_folder and depth < MAX_NESTING:
            for path, source, format in models_in(entry, depth + 1):
                yield f"{entry.name}/{path}", source, format


def _read_inside(folder: Source, options: Options, depth: int) -> Vectors:
    def read_member(path: str, member: Source, inner: str | None = None) -> Vectors:
        with blaming(path):
            return read(member, replace(options, member=inner), depth + 1)

    if options.member:
        return read_member(*_named_member(folder, options.member))
    if registry.recognise(folder):
        return read(folder, options, depth + 1)
    models = list(islice(models_in(folder), MAX_MEMBERS))
    if not models:  # let a file that was meant as vectors say what is wrong with it
        files = [(path, file) for path, file in folder.walk() if not names.is_paper(file.name)]
        meant = [each for each in files if names.suggests_vectors(each[1].name)] or files
        if len(meant) != 1:
            raise WvbenchError("it holds no word vectors in a known format")
        return read_member(*meant[0])
    models = [model for model in models if model[2] == options.format] or models
    paths = [path for path, _, _ in models]
    choice = WvbenchError(f"it holds several tables ({listing(paths)}): choose one with --member")
    # One model may come in several encodings. Two files in the same encoding are taken for two models.
    if len({format for _, _, format in models}) < len(models):
        raise choice
    order = [*registry.BUILT_IN, *(format for _, _, format in models)]
    best, *others = sorted(models, key=lambda model: order.index(model[2]))
    vectors = read_member(*best[:2])
    if not all(_same_table(vectors, read_member(*other[:2])) for other in others):
        raise choice
    vectors.name = names.stem(folder.name)
    return vectors


def _named_member(folder: Source, wanted: str) -> tuple[str, Source, str | None]:
    """The member with this path or file name. A path may go on into an archive inside."""
    if found := folder.find(wanted):
        return wanted, found, None
    files = dict(folder.walk())
    for path, file in files.items():
        if wanted.startswith(f"{path}/"):
            return path, file, wanted.removeprefix(f"{path}/")
    paths = [path for path in files if wanted in (files[path].name, names.stem(files[path].name))]
    if not paths:
        raise unknown("member", wanted, list(files)[:100])
    if len(paths) > 1:
        raise WvbenchError(f"{wanted!r} could be any of {listing(paths)}: give --member the whole path")
    return paths[0], files[paths[0]], None


def _same_table(first: Vectors, second: Vectors) -> bool:
    """Whether they agree as closely as values printed with four decimals can."""
    count = min(len(first), len(second))
    extra = first.words[count:] + second.words[count:]  # GloVe adds <unk> to its text, and not to its binary
    if first.words[:count] != second.words[:count] or extra not in ([], ["<unk>"]) or first.dim != second.dim:
        return False
    blocks = row_blocks(first.matrix[:count])
    return all(np.allclose(first.matrix[:count][at], second.matrix[:count][at], 1e-3, 1e-4) for at in blocks)


def what_instead(source: Source) -> str:
    start = source.head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        return "the file is empty"
    for signs, message in _IMPOSTORS.items():
        if start[:30].lower().startswith(signs):
            return message
    if b"\0" in start:
        return "it is not word vectors in any known format; see docs/formats.md"
    if len(source.head) == HEAD_BYTES and b"\n" not in start:
        return (
            f"it is not word vectors: line 1 is too long, with no numbers in its first {HEAD_BYTES >> 10} KiB"
        )
    lines = source.head.decode("utf-8-sig", errors="replace").split("\n")
    odd = (pair for pair in enumerate(lines, 1) if pair[1].strip() and trailing_numbers(pair[1].encode()) < 2)
    number, line = next(odd, (1, lines[0]))
    return f"it is not word vectors: line {number} is {line.strip()[:60]!r}, not a word and its values"
