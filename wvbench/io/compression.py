"""gzip, bzip2, xz and zstd, recognised by their first bytes and streamed, and text in other encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from wvbench.core.errors import WvbenchError
from wvbench.core.threads import thread_count
from wvbench.io.limits import MAX_NESTING
from wvbench.io.source import Source


class _ParallelBzip2(io.RawIOBase):
    """Many times faster than the standard library's decoder, whose errors it imitates. It must seek."""

    def __init__(self, file: IO[bytes]) -> None:
        import indexed_bzip2

        self._stream = indexed_bzip2.open(file, parallelization=thread_count())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except (RuntimeError, ValueError) as error:
            raise (EOFError if "End of file" in str(error) else OSError)(
                str(error).partition("\n")[0]
            ) from error

    def close(self) -> None:
        self._stream.close()
        super().close()


def _open_bzip2(stream: IO[bytes]) -> Any:
    is_on_disk = isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable()
    return io.BufferedReader(_ParallelBzip2(stream)) if is_on_disk else bz2.open(stream)


def _open_zstd(stream: IO[bytes]) -> Any:
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(stream, "zstd"))


def _create_zstd(stream: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedOutputStream(stream, "zstd")


_DECODERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": _open_bzip2,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _open_zstd,  # pzstd starts with a frame to skip
}
ENCODERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb", preset=1),
    ".zst": _create_zstd,
}


def unwrap(source: Source) -> Source:
    """The same file with every layer of compression taken off."""
    for _ in range(MAX_NESTING):
        decoders = [decoder for magic, decoder in _DECODERS.items() if re.match(magic, source.head)]
        if not decoders:
            return source
        source = _decoded(source, decoders[0])
    raise WvbenchError(f"it is compressed {MAX_NESTING} times or more")


def as_utf8(source: Source, encoding: str | None) -> Source:
    """A text file in the encoding that the user named, as UTF-8."""
    if encoding is None or codecs.lookup(encoding).name == "utf-8":
        return source

    @contextmanager
    def opener() -> Iterator[IO[bytes]]:
        import pyarrow

        try:
            with source.open() as raw:
                stream = pyarrow.transcoding_input_stream(pyarrow.PythonFile(raw, "r"), encoding, "utf-8")
                yield io.BufferedReader(stream)
        except UnicodeError as error:
            raise WvbenchError(f"it is not {encoding} text ({error})") from error

    return Source(source.name, source.parent, opener)


def _decoded(packed: Source, decoder: Callable[[IO[bytes]], Any]) -> Source:
    @contextmanager
    def opener() -> Iterator[IO[bytes]]:
        try:
            with packed.open() as raw, decoder(raw) as stream:
                yield stream
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the stream's
                raise
            cut = isinstance(error, EOFError) or "truncated" in str(error).lower()
            state = "truncated" if cut else f"damaged ({error})"
            raise WvbenchError(f"the compressed file is {state}") from error

    return Source(packed.name, packed.parent, opener)
