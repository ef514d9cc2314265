"""One way to run many tasks: in this process, in local workers, or on a Dask cluster."""

import os
import signal
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

from wvbench.core.errors import WvbenchError, needs_extra, one_line_warning
from wvbench.core.progress import progress
from wvbench.core.threads import thread_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Finished = Generator[tuple[int, Any], None, None]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
_DIED = "its worker died, perhaps for lack of memory"


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    scheduler: str | None = None
    """A Dask scheduler's address. Its workers must see the same files at the same paths."""

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise WvbenchError(f"jobs must be at least 1, not {self.jobs}")

    def run(
        self, work: Callable[[Task], Outcome], tasks: Sequence[Task], label: str
    ) -> Iterator[tuple[int, Outcome | WvbenchError]]:
        """Yield each task's number and outcome as it finishes. A task's bad input does not stop the rest."""
        attempt = partial(_attempt, work)
        if self.scheduler:
            finished = _on_cluster(attempt, tasks, self.scheduler)
        elif len(tasks) <= 1:  # a lone task shows its own progress
            yield from enumerate(map(attempt, tasks))
            return
        elif self.jobs > 1:
            finished = _in_processes(attempt, tasks, min(self.jobs, len(tasks)))
        else:
            finished = ((number, attempt(task)) for number, task in enumerate(tasks))
        with closing(finished), progress(label, len(tasks)) as advance:
            for outcome in finished:
                advance()
                yield outcome


def _attempt(work: Callable[[Task], Outcome], task: Task) -> Outcome | WvbenchError:
    try:
        return work(task)
    except WvbenchError as error:
        return WvbenchError(str(error))  # without the traceback, whose frames hold a model's memory
    except MemoryError:
        return WvbenchError("there is not enough memory")


def _in_processes(work: Callable[[Task], Any], tasks: Sequence[Task], count: int) -> Finished:
    """Each worker has a pool of its own, so that one that dies takes only its own task along."""
    from loky import ProcessPoolExecutor

    environment = dict.fromkeys(_THREAD_VARIABLES, str(max(1, thread_count() // count)))
    new_pool = partial(ProcessPoolExecutor, 1, initializer=_start_worker, env=environment)
    pools, waiting = [new_pool() for _ in range(count)], enumerate(tasks)
    running: dict[Future[Any], tuple[int, int]] = {}

    def feed(worker: int) -> None:
        for number, task in islice(waiting, 1):
            running[pools[worker].submit(work, task)] = number, worker

    try:
        for worker in range(count):
            feed(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, worker = running.pop(future)
                if died := isinstance(future.exception(), BrokenExecutor):
                    pools[worker] = new_pool()
                feed(worker)
                yield number, WvbenchError(_DIED) if died else future.result()
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=bool(running))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    warnings.showwarning = one_line_warning


def _on_cluster(work: Callable[[Task], Any], tasks: Sequence[Task], address: str) -> Finished:
    """Dask itself gives a dead worker's task to another."""
    with needs_extra("dask", "--scheduler"):
        distributed = import_module("distributed")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WvbenchError(f"no Dask scheduler answers at {address} ({error})") from error
    with client:
        # Wrapped, so that Dask does not look for its own keys inside a task's suite data.
        numbers = {
            client.submit(partial(_on_one_core, work, task), pure=False): n for n, task in enumerate(tasks)
        }
        for future in distributed.as_completed(numbers, loop=client.loop):
            died = isinstance(future.exception(), distributed.KilledWorker)
            yield numbers[future], WvbenchError(_DIED) if died else future.result()


def _on_one_core(work: Callable[[Task], Any], task: Task) -> Any:
    """Dask gives each task one core, unless the cluster's owner has set OMP_NUM_THREADS."""
    from threadpoolctl import threadpool_limits

    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS", "1"))
    threadpool_limits(thread_count())
    return work(task)
