"""Train and score every setting of a grid."""

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from reference_models.corpus.encoding import encode
from reference_models.settings import Settings, split_options
from wvbench.analysis.sweep.ranking import Sweep, Trial, label
from wvbench.core.errors import WvbenchError, needs_extra, unknown
from wvbench.core.protocol import Protocol
from wvbench.core.threads import one_thread, thread_count
from wvbench.core.vectors import Vectors
from wvbench.io.corpus import CorpusLike, EncodedCorpus, paths_in
from wvbench.io.files import StrPath
from wvbench.results import Result
from wvbench.running.batch import score_missing
from wvbench.running.run import Run, Suites
from wvbench.running.store import result_path
from wvbench.running.workers import Workers
from wvbench.tasks.loading import load_suites

MOST_RUNS = 10_000
USUAL_SELECTION = "men"  # the largest default similarity suite, so the least noisy
_NOT_SWEPT = {"seed", "fraction", "device"}


@dataclass(frozen=True)
class _Training:
    name: str
    corpus: EncodedCorpus
    settings: Settings
    origin: str
    path: Path


def sweep(
    corpus: CorpusLike,
    grid: Mapping[str, Sequence[Any]],
    out: StrPath,
    *,
    seeds: int = 3,
    suites: Suites = None,
    select: Suites = None,
    protocol: Protocol | str = "default",
    jobs: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Sweep:
    """Train each combination in `grid` with several seeds, and choose the best on the `select` suites.

    Args:
        corpus: As for `train`.
        grid: For each setting of `train` that varies, its values.
        out: The folder in which results are kept, so that a rerun does only the rest.
        seeds: How many times each combination is trained.
        suites: Those to score. By default, the default suites.
        select: Those that choose the winner. By default, MEN.
        protocol: As for `wvbench.evaluate`.
        jobs: How many runs train at once. By default, one for each core.
        scheduler: The address of a Dask scheduler, to train on its cluster.
        settings: The options of `train` that stay fixed.
    """
    preparation, base = split_options(settings)
    points = _points(grid, base, seeds)
    if scheduler is None and find_spec("torch") is None:  # said once, and without the wait for an import
        with needs_extra("torch", "a sweep"):
            raise ModuleNotFoundError(name="torch")
    workers = Workers(thread_count() if jobs is None else jobs, scheduler)
    selecting = load_suites(select) if select else []
    loaded = load_suites([*load_suites(suites), *selecting])
    names = [suite.name for suite in loaded]
    chosen = [suite.name for suite in selecting] or [
        USUAL_SELECTION if USUAL_SELECTION in names else names[0]
    ]
    for suite in loaded:
        if suite.name in chosen and suite.problem:
            raise WvbenchError(f"{suite.name} cannot choose the winner: {suite.problem}")
    run, out = Run.of(loaded, protocol).prepared(), Path(out).absolute()
    if any(out.resolve().is_relative_to(path.resolve()) for path in paths_in(corpus)):
        raise WvbenchError(f"{out}: the results would become part of the corpus; save them elsewhere")

    scratch = out / ".encoded-corpus"
    try:
        encoded = encode(corpus, scratch, preparation)
        origin = run.digest(encoded.facts["encoded_sha256"])
        trainings = []
        for point, seed in product(points, range(base.seed, base.seed + seeds)):
            own, name = replace(base, **point, seed=seed), label({**point, "seed": seed})
            path = result_path(out / "results", name, run.protocol, asdict(own))
            trainings.append(_Training(name, encoded, own, origin, path))
        outcomes = dict(workers.run(partial(_train_and_score, run), trainings, "Sweeping"))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)

    ordered = [outcomes[number] for number in range(len(trainings))]
    problems = [
        f"{training.name}: {outcome}"
        for training, outcome in zip(trainings, ordered, strict=True)
        if isinstance(outcome, WvbenchError)
    ]
    trials = [
        Trial(
            point,
            [result for result in ordered[number * seeds :][:seeds] if isinstance(result, Result)],
            seeds,
        )
        for number, point in enumerate(points)
    ]
    return Sweep(trials, names, chosen, run.protocol, problems)


def _points(grid: Mapping[str, Sequence[Any]], base: Settings, seeds: int) -> list[dict[str, Any]]:
    """Every combination, each checked before any is trained."""
    if not grid or not all(grid.values()) or seeds < 1:
        raise WvbenchError("a sweep needs at least one seed, and a grid such as --grid window=2,5,10")
    known = [field.name for field in fields(Settings) if field.name not in _NOT_SWEPT]
    for name in grid.keys() - known:
        raise unknown("grid setting", name, known)
    values = [list({repr(value): value for value in listed}.values()) for listed in grid.values()]
    if (count := math.prod(map(len, values)) * seeds) > MOST_RUNS:
        raise WvbenchError(f"the grid makes {count:,} runs, and the limit is {MOST_RUNS:,}")
    checked = [replace(base, **dict(zip(grid, point, strict=True))) for point in product(*values)]
    return [{name: getattr(settings, name) for name in grid} for settings in checked]


def _train_and_score(run: Run, training: _Training) -> Result:
    def trained() -> Vectors:
        with needs_extra("torch", "a sweep"):
            from reference_models.training import train

        # The vectors depend on the thread count, so with one thread they do not depend on the workers.
        with one_thread():
            return train(training.corpus, **asdict(training.settings))

    return score_missing(training.path, training.origin, training.name, run, trained)
