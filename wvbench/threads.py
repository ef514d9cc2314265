"""How many threads this process may use, and a way to spread NumPy work over them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from threadpoolctl import threadpool_limits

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


def map_in_threads(work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> list[Outcome]:
    """Run the jobs on every core. BLAS gets one thread each, so element-wise steps run in parallel too."""
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, jobs))


def in_order(work: Callable[[Job], Outcome], blocks: Iterable[Job]) -> Iterator[Outcome]:
    """Like `map` on every core, but only a few blocks are in memory at a time."""
    threads = min(thread_count(), 8)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Outcome]] = deque()
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
