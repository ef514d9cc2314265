"""Train and score every setting of a grid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reference_models.corpus.encoding import encode
from reference_models.settings import Preparation, Settings, split_options
from reference_models.sweep_folder import SweepFolder
from wvbench.analysis.sweep.ranking import Sweep, Trial, label
from wvbench.core.errors import WvbenchError, needs_extra, unknown
from wvbench.core.protocol import Protocol
from wvbench.core.threads import one_thread, thread_count
from wvbench.core.vectors import Vectors
from wvbench.io.corpus import CorpusLike, EncodedCorpus, paths_in
from wvbench.io.files import StrPath
from wvbench.io.outputs import is_within
from wvbench.results import Result
from wvbench.running import store
from wvbench.running.batch import score_missing
from wvbench.running.run import Heldout, Run, Suites
from wvbench.running.workers import Workers
from wvbench.tasks import registry
from wvbench.tasks.context.suite import HELDOUT, load_heldout
from wvbench.tasks.loading import LoadedSuite

MOST_RUNS = 10_000
USUAL_SELECTION = HELDOUT, "men"  # the suites with the most items, so the least noisy
_NEWER_SETTINGS = {"objective", "x_max"}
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
    heldout: Heldout = None,
    heldout_reading: Mapping[str, Any] | None = None,
    protocol: Protocol | str = "default",
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    **settings: Any,
) -> Sweep:
    """Train each combination in `grid` with several seeds, and choose the best on the `select` suites.

    Args:
        corpus: As for `train`.
        grid: For each setting of `train` that varies, its values.
        out: The folder for the results, the leaderboard and the chart. A rerun does only the rest.
        seeds: How many times each combination is trained.
        suites: Those to score. By default, the default suites.
        select: Those that choose the winner. By default the held-out text, or else MEN.
        heldout: Text that is not in the corpus. It is cleaned as the corpus is, and is the suite `heldout`.
        heldout_reading: Its `column`, `encoding`, `split` or `subset`, where they are not the corpus's.
        protocol: As for `wvbench.evaluate`.
        jobs: How many runs train at once. By default one for each core, or one on a GPU.
        scheduler: The address of a Dask scheduler, to train on its cluster.
        force: Use a folder that holds other files, and replace a foreign leaderboard or chart in it.
        settings: The options of `train` that stay fixed.
    """
    preparation, base = split_options(settings)
    points = _points(grid, base, seeds)
    workers = _workers(jobs, scheduler, base.device)
    texts = paths_in(corpus)
    if heldout is not None:
        heldout = _heldout_suite(heldout, texts, replace(preparation, **(heldout_reading or {})))
    run, selecting = _with_selecting(Run.of(suites, protocol, heldout=heldout), select)
    folder = SweepFolder(out)
    suite_files = [file for suite in run.loaded_suites for file in suite.files]
    folder.check([*texts, *suite_files, *filter(None, [preparation.user_dict])], force)

    with folder.claimed() as scratch:
        encoded = encode(corpus, scratch, preparation)
        folder.set_aside_others(encoded)
        origin = run.digest(encoded.facts["encoded_sha256"])
        trainings = []
        for point, seed in product(points, range(base.seed, base.seed + seeds)):
            varied, name = replace(base, **point, seed=seed), label({**point, "seed": seed})
            path = store.result_path(folder.results, name, run.protocol, _identity(varied))
            trainings.append(_Training(name, encoded, varied, origin, path))
        outcomes = dict(workers.run(partial(_train_and_score, run), trainings, "Sweeping"))

        problems = [
            f"{training.name}: {outcomes[number]}"
            for number, training in enumerate(trainings)
            if isinstance(outcomes[number], WvbenchError)
        ]
        trials = []
        for number, point in enumerate(points):
            of_seeds = [outcomes[number * seeds + seed] for seed in range(seeds)]
            trials.append(Trial(point, [result for result in of_seeds if isinstance(result, Result)], seeds))
        ranked = Sweep(trials, [suite.name for suite in run.loaded_suites], selecting, run.protocol, problems)
        folder.save(ranked)
    return ranked


def _workers(jobs: int | None, scheduler: str | None, device: str) -> Workers:
    """One run fills a GPU, and each further process would hold a CUDA context of its own on it."""
    if scheduler is None:  # what is missing is said once, and before the corpus is read
        with needs_extra("torch", "a sweep"):
            if find_spec("torch") is None:  # without the wait for an import
                raise ModuleNotFoundError(name="torch")
            if device != "cpu":
                from wvbench.core.devices import torch_device

                torch_device(device)
    usual = thread_count() if device == "cpu" else 1
    return Workers(usual if jobs is None else jobs, scheduler)


def _heldout_suite(
    text: CorpusLike | LoadedSuite, corpus: list[Path], preparation: Preparation
) -> LoadedSuite:
    """The text is cleaned as the corpus is, or its words would not be the models' words."""
    files = text.files if isinstance(text, LoadedSuite) else tuple(paths_in(text))
    for file, part in product(files, corpus):
        if is_within(file, part) or is_within(part, file):
            raise WvbenchError(f"{file}: the held-out text must not overlap the corpus")
    if isinstance(text, LoadedSuite):
        return text
    with TemporaryDirectory(prefix="wvbench-") as folder:
        return replace(load_heldout(encode(text, folder, preparation)), files=files)


def _with_selecting(run: Run, select: Suites) -> tuple[Run, list[str]]:
    """The run with the selecting suites among its own, and their names."""
    scored = {suite.name: suite for suite in run.loaded_suites}
    usual = next((name for name in USUAL_SELECTION if name in scored), next(iter(scored)))
    wanted = Run.of(select or usual, None).suites
    known = [scored.get(suite, suite) if isinstance(suite, str) else suite for suite in wanted]
    selecting = Run(known).loaded_suites
    for suite in selecting:
        if suite.problem:
            raise WvbenchError(f"{suite.name} cannot choose the winner: {suite.problem}")
        if not any(metric.direction for metric in registry.named(suite.about.task).metrics.values()):
            raise WvbenchError(
                f"{suite.name} cannot choose the winner, as no score on it is better than another"
            )
    run = replace(run, suites=[*scored.values(), *selecting], heldout=None).prepared()
    return run, [suite.name for suite in selecting]


def _identity(settings: Settings) -> dict[str, Any]:
    """Newer settings count only when they are set, so that a rerun replaces an earlier release's file."""
    usual = asdict(Settings())
    return {
        name: value
        for name, value in asdict(settings).items()
        if name not in _NEWER_SETTINGS or value != usual[name]
    }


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

    result, is_new = score_missing(store.read(training.path, training.origin), run, trained)
    result = result.renamed(training.name)
    if is_new:
        store.add(training.path, result, training.origin)
    return result
