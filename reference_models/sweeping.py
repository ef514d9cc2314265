"""Train and score every setting of a grid."""

import math
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from reference_models.corpus.encoding import encode
from reference_models.settings import Settings, split_options
from wvbench.analysis.sweeps import Sweep, Trial, label
from wvbench.core.errors import WvbenchError, needs_extra, unknown
from wvbench.core.protocol import Protocol, as_protocol
from wvbench.core.threads import one_thread, thread_count
from wvbench.core.vectors import Vectors
from wvbench.io.corpus import CorpusLike, EncodedCorpus, paths_in
from wvbench.io.files import StrPath
from wvbench.results import Result
from wvbench.running.batch import Plan, complete
from wvbench.running.store import digest, result_path
from wvbench.running.workers import Workers
from wvbench.tasks.loading import SuiteLike, load_suites

MOST_RUNS = 10_000
USUAL_SELECTION = "men"  # the largest default similarity suite, so the least noisy
_NOT_SWEPT = {"seed", "fraction", "device"}


@dataclass(frozen=True)
class _Run:
    name: str
    corpus: EncodedCorpus
    settings: Settings
    plan: Plan
    origin: str
    path: Path


def sweep(
    corpus: CorpusLike,
    grid: Mapping[str, Sequence[Any]],
    out: StrPath,
    *,
    seeds: int = 3,
    suites: SuiteLike | Iterable[SuiteLike] | None = None,
    select: SuiteLike | Iterable[SuiteLike] | None = None,
    protocol: Protocol | str = "default",
    jobs: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Sweep:
    """Train each combination in `grid` with several seeds, and choose the best on the `select` suites.

    `settings` are the fixed options of `train`. Results are kept in `out`, and a rerun does only the rest.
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
    plan, out = Plan(loaded, as_protocol(protocol)), Path(out).absolute()
    if any(out.resolve().is_relative_to(path.resolve()) for path in paths_in(corpus)):
        raise WvbenchError(f"{out}: the results would become part of the corpus; save them elsewhere")

    scratch = out / ".encoded-corpus"
    try:
        encoded = encode(corpus, scratch, preparation)
        origin = digest(encoded.facts["encoded_sha256"], plan.digest())
        runs = []
        for point, seed in product(points, range(base.seed, base.seed + seeds)):
            each, name = replace(base, **point, seed=seed), label({**point, "seed": seed})
            path = result_path(out / "results", name, asdict(each), vars(plan.protocol))
            runs.append(_Run(name, encoded, each, plan, origin, path))
        outcomes = dict(workers.run(_train_and_score, runs, "Sweeping"))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)

    ordered = [outcomes[number] for number in range(len(runs))]
    problems = [
        f"{run.name}: {it}" for run, it in zip(runs, ordered, strict=True) if isinstance(it, WvbenchError)
    ]
    trials = [
        Trial(point, [it for it in ordered[number * seeds :][:seeds] if isinstance(it, Result)], seeds)
        for number, point in enumerate(points)
    ]
    return Sweep(trials, names, chosen, plan.protocol, problems)


def _points(grid: Mapping[str, Sequence[Any]], base: Settings, seeds: int) -> list[dict[str, Any]]:
    """Every combination, each checked before any is trained."""
    if not grid or not all(grid.values()) or seeds < 1:
        raise WvbenchError("a sweep needs at least one seed, and a grid such as --grid window=2,5,10")
    known = [field.name for field in fields(Settings) if field.name not in _NOT_SWEPT]
    for name in grid.keys() - known:
        raise unknown("grid setting", name, known)
    values = [list({repr(value): value for value in each}.values()) for each in grid.values()]
    if (count := math.prod(map(len, values)) * seeds) > MOST_RUNS:
        raise WvbenchError(f"the grid makes {count:,} runs, and the limit is {MOST_RUNS:,}")
    checked = [replace(base, **dict(zip(grid, point, strict=True))) for point in product(*values)]
    return [{name: getattr(each, name) for name in grid} for each in checked]


def _train_and_score(run: _Run) -> Result:
    def trained() -> Vectors:
        with needs_extra("torch", "a sweep"):
            from reference_models.training import train

        # The vectors depend on the thread count, so with one thread they do not depend on the workers.
        with one_thread():
            return train(run.corpus, **asdict(run.settings))

    return complete(run.path, run.origin, run.name, run.plan, trained)
