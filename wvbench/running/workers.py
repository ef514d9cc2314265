"""One way to run many jobs: in this process, in local workers, or on a Dask cluster."""

import os
import signal
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from wvbench.core.errors import WvbenchError, needs_extra, one_line_warning
from wvbench.core.progress import progress
from wvbench.core.threads import thread_count

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


class _Pool(NamedTuple):
    size: int
    """How many jobs are submitted at once."""
    new_executor: Callable[[], Executor]
    death: type[Exception]
    """What a job raises when its worker has died."""


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    scheduler: str | None = None
    """A Dask scheduler's address. Its workers must see the same files at the same paths."""

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise WvbenchError(f"jobs must be at least 1, not {self.jobs}")

    def run(
        self, work: Callable[[Job], Outcome], jobs: Sequence[Job], label: str
    ) -> Iterator[tuple[int, Outcome | WvbenchError]]:
        """Yield each job's number and outcome as it finishes. A job's bad input does not stop the rest."""
        attempts = [partial(_attempt, work, job) for job in jobs]
        if self.scheduler:
            on_one_core = [partial(_on_one_core, attempt) for attempt in attempts]
            finished = _as_finished(on_one_core, _cluster(self.scheduler, len(jobs)))
        elif len(jobs) <= 1:  # a lone job shows its own progress
            yield from enumerate(attempt() for attempt in attempts)
            return
        elif self.jobs > 1:
            finished = _as_finished(attempts, _processes(min(self.jobs, len(jobs))))
        else:
            finished = ((number, attempt()) for number, attempt in enumerate(attempts))
        with closing(finished), progress(label, len(jobs)) as advance:
            for outcome in finished:
                advance()
                yield outcome


def _attempt(work: Callable[[Job], Outcome], job: Job) -> Outcome | WvbenchError:
    try:
        return work(job)
    except WvbenchError as error:
        return WvbenchError(str(error))  # without the traceback, whose frames hold a model's memory
    except MemoryError:
        return WvbenchError("there is not enough memory")


def _as_finished(
    jobs: Sequence[Callable[[], Any]], opening: AbstractContextManager[_Pool]
) -> Generator[tuple[int, Any], None, None]:
    """Each running job has an executor of its own, so that a worker that dies takes no other job along."""
    waiting = enumerate(jobs)
    running: dict[Future[Any], tuple[int, Executor]] = {}

    def feed(executor: Executor) -> None:
        for number, job in islice(waiting, 1):
            running[executor.submit(job)] = number, executor

    with opening as pool:
        for _ in range(pool.size):
            feed(pool.new_executor())
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, executor = running.pop(future)
                died = isinstance(future.exception(), pool.death)
                feed(pool.new_executor() if died else executor)
                yield (
                    number,
                    WvbenchError("its worker died, perhaps for lack of memory") if died else future.result(),
                )


@contextmanager
def _processes(count: int) -> Iterator[_Pool]:
    from loky import ProcessPoolExecutor

    environment = dict.fromkeys(_THREAD_VARIABLES, str(max(1, thread_count() // count)))

    def new_executor() -> Any:
        executor = ProcessPoolExecutor(1, initializer=_start_worker, env=environment)
        started.push(lambda failure, *_: executor.shutdown(kill_workers=failure is not None))
        return executor

    with ExitStack() as started:
        yield _Pool(count, new_executor, BrokenExecutor)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    warnings.showwarning = one_line_warning


@contextmanager
def _cluster(address: str, count: int) -> Iterator[_Pool]:
    """Dask queues the jobs itself, and gives a dead worker's job to another before it gives up."""
    with needs_extra("dask", "--scheduler"):
        distributed = import_module("distributed")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WvbenchError(f"no Dask scheduler answers at {address} ({error})") from error
    with client:
        yield _Pool(count, partial(client.get_executor, pure=False), distributed.KilledWorker)


def _on_one_core(attempt: Callable[[], Outcome]) -> Outcome:
    """Dask gives each job one core, unless the cluster's owner has set OMP_NUM_THREADS."""
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS", "1"))
    threadpool_limits(thread_count())
    return attempt()
