"""One way to run many jobs: in this process, in local workers, or on a Dask cluster."""

import logging
import os
import signal
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits

from wvbench import __version__
from wvbench.core.errors import WvbenchError, blaming_the_machine, needs_extra, one_line_warning
from wvbench.core.garbage import collect_rarely
from wvbench.core.progress import progress
from wvbench.core.signals import ending_cleanly
from wvbench.core.threads import thread_count

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
Finished = Generator[tuple[int, Any], None, None]

_SECONDS_TO_TIDY = 1
_DIED = "its worker died, perhaps for lack of memory"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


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
            finished = _on_cluster(attempts, self.scheduler)
        elif len(jobs) <= 1:  # a lone job shows its own progress
            yield from enumerate(attempt() for attempt in attempts)
            return
        elif self.jobs > 1:
            finished = _in_processes(attempts, min(self.jobs, len(jobs)))
        else:
            finished = ((number, attempt()) for number, attempt in enumerate(attempts))
        with closing(finished), progress(label, len(jobs)) as advance:
            for outcome in finished:
                advance()
                yield outcome


def _attempt(work: Callable[[Job], Outcome], job: Job) -> Outcome | WvbenchError:
    try:
        with blaming_the_machine():
            return work(job)
    except WvbenchError as error:
        return WvbenchError(str(error))  # without the traceback, whose frames hold a model's memory


class _Process:
    """A worker with an executor of its own, so that if it dies it takes no other job along."""

    def __init__(self, threads: int) -> None:
        from loky import ProcessPoolExecutor

        environment = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # or loky takes torch for a leak, and restarts
        self._executor = ProcessPoolExecutor(1, initializer=_start_worker, env=environment)
        self._pid = self._latest = self._executor.submit(os.getpid)

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        self._latest = self._executor.submit(_stoppable, job)
        return cast(Future[Any], self._latest)

    def close(self) -> None:
        """A job that is still running gets a moment to remove its drafts."""
        is_busy = not self._latest.done()
        try:
            if is_busy and self._pid.done() and not self._pid.exception():
                with suppress(OSError):
                    os.kill(self._pid.result(), signal.SIGTERM)
                wait([self._latest], _SECONDS_TO_TIDY)
        finally:
            self._executor.shutdown(kill_workers=is_busy)


def _in_processes(jobs: Sequence[Callable[[], Any]], count: int) -> Finished:
    waiting = enumerate(jobs)
    running: dict[Future[Any], tuple[int, _Process]] = {}

    def feed(process: _Process | None) -> None:
        """Give the next job, if there is one, to this process or a new one."""
        for number, job in islice(waiting, 1):
            if process is None:
                process = started.enter_context(closing(_Process(max(1, thread_count() // count))))
            running[process.submit(job)] = number, process

    with ExitStack() as started:
        for _ in range(count):
            feed(None)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, process = running.pop(future)
                died = isinstance(future.exception(), BrokenExecutor | SystemExit)
                feed(None if died else process)
                yield number, WvbenchError(_DIED) if died else future.result()


def _stoppable(job: Callable[[], Outcome]) -> Outcome:
    with ending_cleanly():
        return job()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    warnings.showwarning = one_line_warning
    collect_rarely()


def _on_cluster(jobs: Sequence[Callable[[], Any]], address: str) -> Finished:
    """Dask queues the jobs itself, and gives a dead worker's job to another before it gives up."""
    with needs_extra("dask", "--scheduler"):
        distributed = import_module("distributed")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WvbenchError(f"no Dask scheduler answers at {address} ({error})") from error
    with _without_logs("distributed.client", "distributed.batched", "tornado.application"), client:
        try:
            _check_installed(client, address)
            futures = {
                client.submit(_on_one_core, job, pure=False): number for number, job in enumerate(jobs)
            }
            for future in distributed.as_completed(futures, loop=client.loop):
                try:
                    yield futures[future], future.result()
                except distributed.KilledWorker:
                    yield futures[future], WvbenchError(_DIED)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise WvbenchError(f"the Dask scheduler at {address} closed before the work was done") from error


def _check_installed(client: Any, address: str) -> None:
    """The scheduler unpacks each job too, so it needs wvbench as much as the workers do."""

    def version() -> str | None:  # a local function travels whole, and so runs where wvbench is missing
        try:
            return str(import_module("wvbench").__version__)
        except ImportError:
            return None

    workers = client.run(version, on_error="ignore")
    found = {f"scheduler at {address}": client.run_on_scheduler(version)}
    found |= {f"worker at {worker}": theirs for worker, theirs in workers.items()}
    for machine, theirs in found.items():
        if theirs != __version__:
            raise WvbenchError(
                f"the Dask {machine} has {f'wvbench {theirs}' if theirs else 'no wvbench'}; "
                f"install wvbench {__version__} on the scheduler and on every worker"
            )


@contextmanager
def _without_logs(*names: str) -> Iterator[None]:
    """Dask logs a traceback for each request that is under way when either side closes."""
    with ExitStack() as silenced:
        for log in map(logging.getLogger, names):
            silenced.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        yield


def _on_one_core(attempt: Callable[[], Outcome]) -> Outcome:
    """Dask gives each job one core, unless the cluster's owner has set OMP_NUM_THREADS."""
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS", "1"))
    threadpool_limits(thread_count())
    return attempt()
