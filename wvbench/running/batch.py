"""Scoring many models, one in memory at a time in each worker."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from wvbench import __version__, formats
from wvbench.core.baselines import RANDOM, random_like
from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.core.vectors import Vectors
from wvbench.io.files import StrPath, sha256
from wvbench.results import Result
from wvbench.running import store
from wvbench.running.adapters import as_vectors
from wvbench.running.evaluation import ProbeOptions, evaluate
from wvbench.running.workers import Workers
from wvbench.tasks.loading import LoadedSuite


@dataclass(frozen=True)
class Input:
    name: str
    source: Any
    """A path, a name such as hf:org/name, vectors in memory, or a Result."""


@dataclass(frozen=True)
class Plan:
    """How every model of a run is read and scored."""

    suites: list[LoadedSuite]
    protocol: Protocol
    probes: ProbeOptions = field(default_factory=ProbeOptions)
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of `wvbench.load`."""
    extract: Callable[[Vectors, Protocol], Any] | None = None
    """Takes something small from each model while it is in memory."""

    def load(self, source: Any, like: Any = None) -> Vectors:
        """`like` is the model whose words and dimension random vectors take."""
        if _is_random(source):
            return random_like(formats.load(RANDOM) if like is None else self.load(like), self.protocol.seed)
        return formats.load(source, **self.reading) if is_named(source) else as_vectors(source)

    def score(self, vectors: Vectors, suites: list[LoadedSuite]) -> Result:
        return evaluate(vectors, suites, self.protocol, **vars(self.probes))

    def digest(self, *sources: Any) -> str:
        """Of all that decides a suite's scores, but for its data."""
        reference = self.probes.reference
        contents = [self._content(source, self.reading) for source in sources] + [
            self._content(reference, {})
        ]
        options = vars(self.protocol), self.probes.finetune, self.probes.device, self.reading
        return store.digest(contents, *options, __version__)

    def _content(self, source: Any, reading: Mapping[str, Any]) -> list[str]:
        if source is None or _is_random(source):
            return [str(source)]
        try:
            return [sha256(path) for path in formats.source_files(source, **reading)]
        except OSError as error:
            raise WvbenchError(f"{source}: {error.strerror}") from error


@dataclass(frozen=True)
class _Job:
    name: str
    source: Any
    like: Any
    plan: Plan
    path: Path | None


def is_named(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_random(source: Any) -> bool:
    return isinstance(source, str) and source == RANDOM


def compared_model(inputs: Sequence[Input]) -> Any:
    """The first input that is vectors, and not the random ones."""
    sources = (each.source for each in inputs)
    return next((each for each in sources if not isinstance(each, Result) and not _is_random(each)), None)


def score_all(
    inputs: Sequence[Input],
    plan: Plan,
    workers: Workers,
    out: Path | None = None,
    extracts: dict[str, Any] | None = None,
) -> Iterator[tuple[int, Result | WvbenchError]]:
    """Yield each input's number and result as it finishes. With `out`, results are saved there and reused.

    What the plan extracts from each model goes into `extracts`, under the model's name.
    """
    jobs = {}
    for number, each in enumerate(inputs):
        if isinstance(each.source, Result):
            yield number, each.source.renamed(each.name)
            continue
        like = compared_model(inputs) if _is_random(each.source) else None
        path = _result_path(each.source, plan, out) if out and is_named(each.source) else None
        source, like = (_absolute(it) if workers.scheduler else it for it in (each.source, like))
        jobs[number] = _Job(each.name, source, like, plan, path)

    numbers = list(jobs)
    for index, outcome in workers.run(_score, list(jobs.values()), "Scoring"):
        source = jobs[numbers[index]].source
        if isinstance(outcome, WvbenchError):
            unnamed = is_named(source) and str(source) not in str(outcome)
            yield numbers[index], WvbenchError(f"{source}: {outcome}") if unnamed else outcome
            continue
        result, extract = outcome
        if extracts is not None and extract is not None:
            extracts[result.model.name] = extract
        yield numbers[index], result


def _result_path(source: StrPath, plan: Plan, out: Path) -> Path:
    """A file is known by its place from the folder, so that the two can move together."""
    place = os.path.relpath(source, out) if Path(source).exists() else source
    return store.result_path(out, formats.model_name(source), place, plan.reading, vars(plan.protocol))


def _absolute(source: Any) -> Any:
    return Path(source).absolute() if is_named(source) and Path(source).exists() else source


def _score(job: _Job) -> tuple[Result, Any]:
    plan = job.plan
    vectors = cache(lambda: plan.load(job.source, job.like))
    if job.path is None:
        result = plan.score(vectors(), plan.suites).renamed(job.name)
    else:
        result = complete(job.path, plan.digest(job.source, job.like), job.name, plan, vectors)
    return result, plan.extract(vectors(), plan.protocol) if plan.extract else None


def complete(path: Path, origin: str, name: str, plan: Plan, vectors: Callable[[], Vectors]) -> Result:
    """The result saved at `path`, after scoring and saving whichever of the plan's suites it lacks."""
    saved = store.read(path)
    done = saved.suites if saved and saved.origin == origin else {}
    missing = [
        suite
        for suite in plan.suites
        if suite.name not in done
        or done[suite.name].data != suite.about
        or done[suite.name].status == "unavailable"
    ]
    if missing or saved is None:
        saved = plan.score(vectors(), missing).renamed(name)
        saved.suites, saved.origin = done | saved.suites, origin
        saved.save(path)
    return saved.only([suite.name for suite in plan.suites]).renamed(name)
