"""A threaded `map` for streams that do not fit in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from wvbench.threads import Job, Outcome


def map_ahead(work: Callable[[Job], Outcome], jobs: Iterable[Job], threads: int) -> Iterator[Outcome]:
    """The outcomes in order, with each thread at most one job ahead of the reader."""
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
