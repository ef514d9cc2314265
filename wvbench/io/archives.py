"""zip and tar files as folders whose members are streamed. Nothing is extracted under its own name."""

import io
import lzma
import struct
import tarfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from wvbench.core.errors import WvbenchError
from wvbench.io.limits import MAX_MEMBERS
from wvbench.io.source import HEAD_BYTES, DiskSource, Opener, Source

_BAD_STREAM = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
# What zipfile raises for a damaged name, offset, version or compression method.
_BAD_HEADER = (ValueError, OSError, OverflowError, NotImplementedError, struct.error)


def is_zip(source: Source) -> bool:
    return source.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_archive(source: Source) -> bool:
    return is_zip(source) or source.head[257:265] in (b"ustar\x0000", b"ustar  \x00")


def contents(archive: Source) -> Source:
    if archive.unpacked is None:
        folder = Source(archive.name)
        with _archive_errors():
            (_list_zip if is_zip(archive) else _list_tar)(archive, folder)
        archive.unpacked = folder
    return archive.unpacked


@contextmanager
def _archive_errors(*also: type[Exception]) -> Iterator[None]:
    errors: tuple[type[Exception], ...] = _BAD_STREAM + also
    try:
        yield
    except errors as error:
        raise WvbenchError(f"the archive is truncated or damaged ({error})") from error


def _add(folder: Source, number: int, path: str, opener: Opener, size: int) -> Source:
    if number >= MAX_MEMBERS:
        raise WvbenchError(f"the archive has more than {MAX_MEMBERS:,} members")
    parts = [part for part in PurePosixPath(path.replace("\\", "/")).parts if part not in ("/", "..")]
    member = Source(parts[-1] if parts else "unnamed", opener=opener, size=size)
    folder.add("/".join(parts), member)
    return member


def _list_zip(source: Source, folder: Source) -> None:
    file = source.random_access()
    weakref.finalize(folder, file.close)
    with _archive_errors(*_BAD_HEADER):
        archive = zipfile.ZipFile(file)

    @contextmanager
    def open_member(member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        if member.flag_bits & 1:
            raise WvbenchError("the archive is encrypted; unpack it first")
        with _archive_errors(*_BAD_HEADER):
            stream = archive.open(member)
        with _archive_errors(), stream:
            yield stream

    for number, member in enumerate(archive.infolist()):
        if not member.is_dir():
            added = _add(folder, number, member.filename, partial(open_member, member), member.file_size)
            added.stored_at = member.header_offset if member.compress_type == zipfile.ZIP_STORED else None


def _list_tar(source: Source, folder: Source) -> None:
    """A compressed tar has no index, so one pass lists it and keeps the start of every member."""

    @contextmanager
    def open_tar() -> Iterator[tarfile.TarFile]:
        with source.open() as stream:
            seekable = isinstance(source, DiskSource)
            with tarfile.open(fileobj=stream, mode="r:" if seekable else "r|", bufsize=64 << 10) as archive:
                yield archive

    @contextmanager
    def open_member(member: tarfile.TarInfo) -> Iterator[IO[bytes]]:
        with _archive_errors(), open_tar() as archive:
            yield archive.extractfile(member) or io.BytesIO()

    with open_tar() as archive:
        for number, member in enumerate(archive):
            if member.isfile():
                head = (archive.extractfile(member) or io.BytesIO()).read(HEAD_BYTES)
                opener = (
                    partial(io.BytesIO, head) if len(head) == member.size else partial(open_member, member)
                )
                _add(folder, number, member.name, opener, member.size).head = head
        if archive.fileobj:
            archive.fileobj.read(1 << 20)  # past the padding, where the compression's checksum is verified
