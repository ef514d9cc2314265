"""Scoring many models, one in memory at a time in each worker."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.catalog import DEFAULT_SUITES, built_in
from wvbench.core.errors import BatchError, WvbenchError, warn
from wvbench.core.lookup import Lookup
from wvbench.core.vectors import Vectors
from wvbench.results import Result
from wvbench.results.comparability import refuse_other_settings
from wvbench.running import store
from wvbench.running.evaluation import score
from wvbench.running.models import Model
from wvbench.running.run import Run
from wvbench.tasks.loading import LoadedSuite, resolve


@dataclass
class Batch:
    results: list[Result] = field(default_factory=list)
    """In the order of the models."""
    extracts: dict[str, Any] = field(default_factory=dict)
    """What the run's `extract` took from each model that is vectors, by the model's name."""
    problems: list[WvbenchError] = field(default_factory=list)

    def complete(self) -> "Batch":
        """Itself, if no model was bad."""
        if self.problems:
            raise BatchError(self.problems)
        return self


def score_all(models: Sequence[Model], run: Run, on_result: Callable[[Result], None] | None = None) -> Batch:
    """Score the models that are vectors, and take saved results as they are. A bad model stops no other."""
    settings = {model.name: model.saved.protocol.shared_settings() for model in models if model.saved}
    scores_vectors = len(settings) < len(models)
    if scores_vectors or run.given_protocol:
        settings["this run"] = run.protocol.shared_settings()
    refuse_other_settings(settings)
    names = suite_names(models, run)
    if scores_vectors:
        run = _for_vectors(models, run)
    else:
        for name in [name for name in names if name not in _saved_suites(models)]:
            warn(f"{name} is in none of the saved results; it needs the vectors")

    batch, results = Batch(), {}
    for model, outcome in _outcomes(models, run):
        if isinstance(outcome, WvbenchError):
            is_named = model.address is None or model.address in str(outcome)
            batch.problems.append(outcome if is_named else WvbenchError(f"{model.address}: {outcome}"))
            continue
        result, extract = outcome
        results[model.name] = (result.only(names) if names else result).renamed(model.name)
        if extract is not None:
            batch.extracts[model.name] = extract
        if on_result:
            on_result(results[model.name])
    batch.results = [results[model.name] for model in models if model.name in results]
    return batch


def suite_names(models: Sequence[Model], run: Run) -> list[str]:
    """The names of the run's suites, found without reading their data. A saved result may know a name too."""
    saved, names = _saved_suites(models), []
    for wanted in run.suites:
        if isinstance(wanted, LoadedSuite):
            names.append(wanted.name)
        elif wanted in saved:
            names.append(str(wanted))
        else:
            names += [suite.name for suite in resolve(wanted, run.suite_options)]
    return list(dict.fromkeys(names))


def _saved_suites(models: Sequence[Model]) -> list[str]:
    return list(dict.fromkeys(name for model in models if model.saved for name in model.saved.suites))


def _for_vectors(models: Sequence[Model], run: Run) -> Run:
    saved = _saved_suites(models)
    wanted = run.suites_or(saved or DEFAULT_SUITES)
    # A user's suite that is named only as a saved result knows it cannot be read, and stays missing.
    readable = [suite for suite in wanted if suite not in saved or suite in built_in()]
    if not readable:
        raise WvbenchError(f"to score vectors on the suite {wanted[0]!r}, pass its file with --suite")
    if "vocab" in run.reading and sum(not model.saved for model in models) > 1:
        raise WvbenchError(
            "--vocab would give every matrix the same word order; put each one's list beside it instead"
        )
    return replace(run, suites=readable).prepared()


def _outcomes(models: Sequence[Model], run: Run) -> Iterator[tuple[Model, tuple[Result, Any] | WvbenchError]]:
    """Each model with its result and extract, as it finishes."""
    yield from ((model, (model.saved, None)) for model in models if model.saved)
    unscored = [model for model in models if not model.saved]
    compared = next((model for model in unscored if not model.is_random), None)
    ready = [replace(model, like=compared) if model.is_random else model for model in unscored]
    jobs = [
        (model.absolute() if run.workers.scheduler else model, _result_path(model, run)) for model in ready
    ]
    for number, outcome in run.workers.run(partial(_score_model, run), jobs, "Scoring"):
        yield unscored[number], outcome


def _result_path(model: Model, run: Run) -> Path | None:
    """A file is known by its place from the folder, so that the two can move together."""
    if run.out is None or model.address is None:
        return None
    place = model.address
    if Path(place).exists():
        with suppress(ValueError):  # on another drive, it has no such place
            place = os.path.relpath(place, run.out)
    return store.result_path(run.out, formats.model_name(model.address), run.protocol, place, run.reading)


def _score_model(run: Run, job: tuple[Model, Path | None]) -> tuple[Result, Any]:
    model, path = job
    load = cache(partial(model.load, run.protocol.seed))
    if path is None:
        result = score(Lookup(load(), run.protocol), run)
    else:
        result = score_missing(path, run.digest(model.identity()), model.name, run, load)
    return result, run.extract(load(), run.protocol) if run.extract else None


def score_missing(path: Path, origin: str, name: str, run: Run, load: Callable[[], Vectors]) -> Result:
    """The result saved at `path`, after scoring and saving whichever of the run's suites it lacks."""
    saved = store.read(path)
    done = saved.suites if saved and saved.origin == origin else {}
    missing = [
        suite
        for suite in run.loaded_suites
        if suite.name not in done
        or done[suite.name].data != suite.about
        or done[suite.name].status == "unavailable"
    ]
    if missing or saved is None:
        saved = score(Lookup(load(), run.protocol), replace(run, suites=missing)).renamed(name)
        saved.suites, saved.origin = done | saved.suites, origin
        saved.save(path)
    return saved.only([suite.name for suite in run.loaded_suites]).renamed(name)
