"""Standard output and error that survive a closed pipe or a full disk."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from wvbench.core.errors import WvbenchError

_READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)  # the last is Windows's closed pipe


class _SafeStream:
    """A stream that notes its first failure and then drops its output, so that the command can finish."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()  # it is None if the command starts with it closed
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._noting_failure():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._noting_failure():
            self._stream.flush()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            # Python flushes once more as it exits, which must not fail again.
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def safe_stderr() -> Iterator[None]:
    with redirect_stderr(cast(TextIO, _SafeStream(sys.stderr))):
        yield


@contextmanager
def safe_stdout() -> Iterator[None]:
    """A reader that stops early changes nothing. Any other failure is an error when the work is done."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a word that the console cannot show is no crash
    stdout = _SafeStream(sys.stdout)
    try:
        with redirect_stdout(cast(TextIO, stdout)):
            yield
    finally:
        stdout.flush()
        if stdout.failure and stdout.failure.errno not in _READER_GONE:
            raise WvbenchError(f"standard output cannot be written: {stdout.failure.strerror}")
