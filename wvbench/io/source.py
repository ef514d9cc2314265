"""Files and folders that read alike whether they lie on disk, in an archive or on a model hub."""

import json
import mmap
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from wvbench.core.errors import WvbenchError
from wvbench.io.limits import MAX_NESTING

HEAD_BYTES = 128 << 10
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Source:
    """A file, whose bytes `opener` streams, or without one a folder of `entries`."""

    is_remote = False
    path: Path | None = None
    """Where these very bytes lie on disk, if they do."""
    stored_at: int | None = None
    """Where a zip member that is not compressed has its header in the archive."""
    unpacked: "Source | None" = None
    """An archive's members, once they have been listed."""

    def __init__(
        self,
        name: str,
        parent: "Source | None" = None,
        opener: Opener | None = None,
        size: int | None = None,
    ) -> None:
        self.name = name
        self._parent = parent
        self._opener = opener
        self.size = size
        """The length in bytes, where it is known without reading."""

    @property
    def is_folder(self) -> bool:
        return self._opener is None

    @property
    def parent(self) -> "Source":
        return self._parent or Source("")

    @cached_property
    def entries(self) -> "dict[str, Source]":
        return {}

    def find(self, *paths: str) -> "Source | None":
        """The first of the relative paths that exists in this folder."""
        for path in paths:
            found: Source | None = self
            for part in PurePosixPath(path).parts:
                found = found and found.entries.get(part)
            if found:
                return found
        return None

    def need(self, *paths: str) -> "Source":
        if found := self.find(*paths):
            return found
        raise WvbenchError(f"the file {paths[0]}, which belongs with it, is missing")

    def add(self, path: str, file: "Source") -> None:
        """Put a file into this folder, under a relative path."""
        folder = self
        for part in PurePosixPath(path).parts[:-1]:
            folder = folder.entries.setdefault(part, Source(part, folder))
        file._parent = folder
        folder.entries[file.name] = file

    def walk(self, depth: int = 0) -> "Iterator[tuple[str, Source]]":
        """Every file below this folder that is not hidden, with its relative path."""
        for name, entry in self.entries.items():
            if name.startswith(".") or depth > MAX_NESTING:
                continue
            if entry.is_folder:
                yield from ((f"{name}/{path}", file) for path, file in entry.walk(depth + 1))
            else:
                yield name, entry

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self._opener is None:
            raise WvbenchError("it is a folder, but this format is one file")
        return self._opener()

    @cached_property
    def head(self) -> bytes:
        """The first 128 KiB; nothing for a folder."""
        if self.is_folder:
            return b""
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def json(self) -> Any:
        try:
            return json.loads(self.read())
        except ValueError as error:
            raise WvbenchError(f"{self.name} is not valid JSON: {error}") from error

    @contextmanager
    def local(self) -> Iterator[Path]:
        """A real path, for readers that must seek. A packed file is unpacked to a temporary one."""
        with tempfile.TemporaryDirectory(prefix="wvbench-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "unpacked")
            with self.open() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy, 1 << 20)
            yield path

    def random_access(self) -> IO[bytes]:
        """A real file, which the caller closes. A packed file is unpacked to one that the system deletes.

        Windows cannot delete a file while it is open or mapped, so a file from `local` would stay behind.
        """
        if self.path:
            return self.path.open("rb")
        copy = tempfile.TemporaryFile(prefix="wvbench-")  # noqa: SIM115
        with self.open() as stream:
            shutil.copyfileobj(stream, copy, 1 << 20)
        copy.seek(0)
        return copy

    def map(self) -> mmap.mmap:
        """The bytes as a read-only memory map, which stays valid after the source is gone."""
        with self.random_access() as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class DiskSource(Source):
    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_dir():
            super().__init__(path.name or path.resolve().name)
        else:
            size = path.stat().st_size if path.is_file() else None
            super().__init__(path.name, opener=lambda: path.open("rb"), size=size)

    @cached_property
    def parent(self) -> Source:
        return DiskSource(self.path.absolute().parent)

    @cached_property
    def entries(self) -> dict[str, Source]:
        paths = sorted(self.path.iterdir()) if self.is_folder else []
        return {path.name: DiskSource(path) for path in paths if path.is_file() or path.is_dir()}

    @contextmanager
    def local(self) -> Iterator[Path]:
        yield self.path
