"""From a file, folder or archive to the one model in it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from wvbench.core import quantising
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.vectors import Vectors
from wvbench.formats import names, registry
from wvbench.formats.faults import naming, not_vectors, report_spoilt_words
from wvbench.formats.options import Options
from wvbench.formats.tensors import listing
from wvbench.io import archives
from wvbench.io.compression import as_utf8, unwrap
from wvbench.io.limits import MAX_MEMBERS, MAX_NESTING
from wvbench.io.source import Source


class FoundModel(NamedTuple):
    """A model that was found in a folder or archive."""

    path: str
    source: Source
    format: str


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
    if options.encoding and format in (None, *registry.TEXT) and options.format != "word2vec-binary":
        source = as_utf8(source, options.encoding)
        format = registry.recognise(source)
    format = options.format or format
    if format is None or not (source.is_folder or source.head):
        raise not_vectors(source)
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
    report_spoilt_words(vectors, source.name, options.encoding)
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
        if not names.is_documentation(name)
        and not names.is_pickled_word_list(name, entries)
        and not any(owner in entries for owner in names.sidecar_owners(name))
    ]


def models_in(folder: Source, prefix: str = "") -> Iterator[FoundModel]:
    for entry in candidates(folder):
        if format := classify(entry):
            yield FoundModel(prefix + entry.name, entry, format)
        elif entry.is_folder and prefix.count("/") < MAX_NESTING:
            yield from models_in(entry, f"{prefix}{entry.name}/")


def _read_inside(folder: Source, options: Options, depth: int) -> Vectors:
    def read_member(path: str, member: Source, inner: str | None = None) -> Vectors:
        with naming(path):
            return read(member, replace(options, member=inner), depth + 1)

    if options.member:
        return read_member(*_named_member(folder, options.member))
    if registry.recognise(folder):
        return read(folder, options, depth + 1)
    models = list(islice(models_in(folder), MAX_MEMBERS))
    if not models:  # let a file that was meant as vectors say what is wrong with it
        files = [(path, file) for path, file in folder.walk() if not names.is_documentation(file.name)]
        meant = [(path, file) for path, file in files if names.suggests_vectors(file.name)] or files
        if len(meant) != 1:
            raise WvbenchError("it holds no word vectors in a known format")
        return read_member(*meant[0])
    models = [model for model in models if model.format == options.format] or models
    paths = listing([model.path for model in models])
    ambiguous = WvbenchError(f"it holds several tables ({paths}): choose one with --member")
    # One model may come in several formats. Two files in the same format are taken for two models.
    formats = [model.format for model in models]
    if len(set(formats)) < len(models):
        raise ambiguous
    best, *others = sorted(models, key=lambda model: [*registry.BUILT_IN, *formats].index(model.format))
    vectors = read_member(best.path, best.source)
    if not all(_same_table(vectors, read_member(other.path, other.source)) for other in others):
        raise ambiguous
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
    ours, theirs = first.matrix[:count], second.matrix[:count]
    return all(
        np.allclose(ours[rows], theirs[rows], rtol=1e-3, atol=1e-4) for rows in quantising.blocks(*ours.shape)
    )
