"""Progress bars on stderr, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

_showing = Lock()


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount=1, detail="")`, which any thread may call. Only the outermost bar is drawn."""
    if not sys.stderr.isatty() or not _showing.acquire(blocking=False):
        yield lambda amount=1, detail="": None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
    )
    try:
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total, detail="")
            yield lambda amount=1, detail="": bar.update(task, advance=amount, detail=detail)
    finally:
        _showing.release()
