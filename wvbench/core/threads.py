"""How many threads this process may use, and a way to spread NumPy work over them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_single = ContextVar("single", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Inside, `thread_count` is 1 for the calling thread."""
    token = _single.set(True)
    try:
        yield
    finally:
        _single.reset(token)


def thread_count() -> int:
    """The usable cores, or OMP_NUM_THREADS where it is set, as it is in parallel workers."""
    limit = "1" if _single.get() else os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    """Found once, since searching the loaded libraries takes milliseconds."""
    import_module("numpy")
    return ThreadpoolController().select(user_api="blas")


def map_in_threads(work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> list[Outcome]:
    """Run the jobs on every core. BLAS gets one thread each, so element-wise steps run in parallel too."""
    with _blas().limit(limits=1), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, jobs))


def map_ahead(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], most_threads: int = 8
) -> Iterator[Outcome]:
    """A threaded `map` for streams that do not fit in memory: only a few jobs run ahead of the reader."""
    threads = min(thread_count(), most_threads)
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) >= 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
