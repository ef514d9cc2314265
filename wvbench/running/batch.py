"""Scoring many models, one in memory at a time in each worker."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.catalog import DEFAULT_SUITES, built_in
from wvbench.core.errors import BatchError, WvbenchError, warn
from wvbench.core.lookup import Lookup
from wvbench.core.vectors import Vectors
from wvbench.io.files import is_stream
from wvbench.io.outputs import Output, check_outputs
from wvbench.results import Result
from wvbench.results.comparability import refuse_other_settings
from wvbench.running import store
from wvbench.running.evaluation import score
from wvbench.running.models import Model
from wvbench.running.run import Run
from wvbench.tasks.context.suite import HELDOUT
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
    if run.out:
        heldout = run.heldout.files if run.heldout else ()
        check_outputs([Output(run.out, store.FOLDER)], heldout)
    settings = {model.name: model.saved.protocol.shared_settings() for model in models if model.saved}
    scores_vectors = len(settings) < len(models)
    if scores_vectors or run.given_protocol:
        settings["this run"] = run.protocol.shared_settings()
    refuse_other_settings(settings)
    names = suite_names(models, run)
    if scores_vectors:
        run = _for_vectors(models, run)
    else:
        _warn_of_unscored(models, names, run.heldout)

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


def _warn_of_unscored(models: Sequence[Model], names: list[str], heldout: LoadedSuite | None) -> None:
    """Saved results cannot be scored on anything new."""
    for name in dict.fromkeys([*names, HELDOUT] if heldout else names):
        if name not in _saved_suites(models):
            warn(f"{name} is in none of the saved results; it needs the vectors")
    for saved in (model.saved for model in models if model.saved and HELDOUT in model.saved):
        if heldout and saved[HELDOUT].data.sha256 != heldout.about.sha256:
            warn(f"{saved.model.name} was scored on other held-out text; this text needs its vectors")


def _saved_suites(models: Sequence[Model]) -> list[str]:
    return list(dict.fromkeys(name for model in models if model.saved for name in model.saved.suites))


def _for_vectors(models: Sequence[Model], run: Run) -> Run:
    saved = _saved_suites(models)
    wanted = run.suites_or(saved or DEFAULT_SUITES)
    # A user's suite that is named only as a saved result knows it cannot be read, and stays missing.
    readable = [suite for suite in wanted if suite not in saved or suite in built_in()]
    if not readable:
        option = "--heldout" if wanted[0] == HELDOUT else "--suite"
        raise WvbenchError(f"to score vectors on the suite {wanted[0]!r}, pass its file with {option}")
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
    if run.workers.scheduler:
        extras = {name: extra.absolute() for name, extra in run.extras.items() if isinstance(extra, Model)}
        run = replace(run, extras={**run.extras, **extras})
    ready = [replace(model, like=compared) if model.is_random else model for model in unscored]
    jobs = [
        (model.absolute() if run.workers.scheduler else model, _result_path(model, run)) for model in ready
    ]
    for number, outcome in run.workers.run(partial(_score_model, run), jobs, "Scoring"):
        yield unscored[number], outcome


def _result_path(model: Model, run: Run) -> Path | None:
    """A file is known by its place from the folder, so that the two can move together."""
    if run.out is None or model.address is None or is_stream(Path(model.address)):
        return None
    place = model.address
    if Path(place).exists():
        try:
            place = os.path.relpath(place, run.out)
        except ValueError:  # on Windows, no relative path leads to another drive
            place = str(Path(place).resolve())
    return store.result_path(run.out, formats.model_name(model.address), run.protocol, place, run.reading)


def _score_model(run: Run, job: tuple[Model, Path | None]) -> tuple[Result, Any]:
    model, path = job
    load = cache(partial(model.load, run.protocol.seed))
    result = _score_and_save(model, path, run, load) if path else None
    if result is None:
        result = score(Lookup(load(), run.protocol), run)
    return result, run.extract(load(), run.protocol) if run.extract else None


def _score_and_save(model: Model, path: Path, run: Run, load: Callable[[], Vectors]) -> Result | None:
    """None if a file changed after its digest was taken, as the scores may then be of other bytes."""
    read = [model, *(extra for extra in run.extras.values() if isinstance(extra, Model))]
    before = list(map(Model.stamps, read))
    origin = run.digest(model.identity())
    result, is_new = score_missing(store.read(path, origin), run, load)
    if is_new and list(map(Model.stamps, read)) != before:
        warn(f"{model.address}: its files changed while it was scored, so its result is not saved")
        return None
    if is_new:
        store.add(path, result.renamed(model.name), origin)
    return result.model_copy(update={"origin": origin})


def score_missing(saved: Result | None, run: Run, load: Callable[[], Vectors]) -> tuple[Result, bool]:
    """The result on the run's suites, with the saved scores that still hold, and whether any are new."""
    done = saved.suites if saved else {}
    missing = [
        suite
        for suite in run.loaded_suites
        if suite.name not in done
        or done[suite.name].data != suite.about
        or done[suite.name].status == "unavailable"
    ]
    if missing or saved is None:
        saved = score(Lookup(load(), run.protocol), replace(run, suites=missing))
        saved.suites = done | saved.suites
    return saved.only([suite.name for suite in run.loaded_suites]), bool(missing)
