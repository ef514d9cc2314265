"""One way to run many tasks: in this process, in local workers, or on a Dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from wvbench.errors import WvbenchError, needs_extra, one_line_warning
from wvbench.progress import progress
from wvbench.threads import thread_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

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
        if self.scheduler is None and len(tasks) <= 1:
            yield from enumerate(_attempt(work, task) for task in tasks)
            return
        with progress(label, len(tasks)) as advance:
            for outcome in self._outcomes(work, tasks):
                advance()
                yield outcome

    def _outcomes(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        if self.scheduler is None and self.jobs == 1:
            yield from enumerate(_attempt(work, task) for task in tasks)
            return
        with _cluster(self.scheduler) if self.scheduler else _Processes(min(self.jobs, len(tasks))) as pool:
            numbers = {pool.submit(_attempt, work, task): number for number, task in enumerate(tasks)}
            for future in as_completed(numbers):
                yield numbers[future], WvbenchError(_DIED) if _died(future) else future.result()


def _attempt(work: Callable[[Task], Outcome], task: Task) -> Outcome | WvbenchError:
    try:
        return work(task)
    except WvbenchError as error:
        return WvbenchError(str(error))  # without the traceback, whose frames hold a model's memory
    except MemoryError:
        return WvbenchError("there is not enough memory")


def _died(future: Future[Any]) -> bool:
    error = future.exception()
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"


class _Processes(Executor):
    """Local workers, each in a pool of its own, so that one that dies takes only its own task along."""

    def __init__(self, count: int) -> None:
        self._environment = dict.fromkeys(_THREAD_VARIABLES, str(max(1, thread_count() // count)))
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, Any] = {}

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return self._threads.submit(self._call, work, *arguments, **named)

    def _call(self, work: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        from loky import ProcessPoolExecutor

        thread = threading.get_ident()
        if thread not in self._pools:
            self._pools[thread] = ProcessPoolExecutor(1, initializer=_start_worker, env=self._environment)
        try:
            return self._pools[thread].submit(work, *arguments, **named).result()
        except BrokenExecutor:
            del self._pools[thread]
            raise

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for pool in list(self._pools.values()):
            pool.shutdown(kill_workers=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    warnings.showwarning = one_line_warning


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise WvbenchError(f"no Dask scheduler answers at {address} ({error})") from error
    with client:
        client.run(_one_thread_a_task)
        yield client.get_executor(pure=False)


def _one_thread_a_task() -> None:
    """Dask gives each task one core, unless the cluster's owner has set OMP_NUM_THREADS."""
    from threadpoolctl import threadpool_limits

    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS", "1"))
    threadpool_limits(thread_count())
