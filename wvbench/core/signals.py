"""Ending cleanly when told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind the program as Ctrl-C does, which ends its workers and removes its drafts."""

    def end(number: int, frame: object) -> None:
        for caught in handled:  # a second signal must not cut the tidying short
            signal.signal(caught, signal.SIG_IGN)
        raise SystemExit(128 + number)

    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    handled = [number for number in endings if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
