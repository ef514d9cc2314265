"""What the library logs, such as how a suite file was read, as plain lines on stderr."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from wvbench.core.errors import printable


class _EachLineOnce(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := printable(record.getMessage())) not in self._printed:
            self._printed.add(line)
            print(line, file=sys.stderr)


@contextmanager
def printing_logs() -> Iterator[None]:
    log, handler = logging.getLogger("wvbench"), _EachLineOnce()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
