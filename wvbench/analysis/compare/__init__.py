"""Leaderboards."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wvbench.analysis.compare.comparison import Comparison
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.running.batch import score_all
from wvbench.running.models import VectorsLike
from wvbench.running.naming import Models, gather
from wvbench.running.run import Heldout, Run, Suites
from wvbench.running.workers import Workers

__all__ = ["Comparison", "compare"]


def compare(
    inputs: Models,
    suites: Suites = None,
    protocol: Protocol | str | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    out: StrPath | None = None,
    heldout: Heldout = None,
    analogy_methods: str | Sequence[str] = (),
    finetune: bool = False,
    reference: VectorsLike | None = None,
    device: str = "cpu",
) -> Comparison:
    """Rank models.

    Args:
        inputs: Vectors, results, and files or folders of either. A dict gives them names.
        suites: As for `evaluate`. By default those of the saved results, or else the default suites.
        protocol: As for `evaluate`. It must agree with that of the saved results.
        jobs: How many models are scored at once, each in a process of its own.
        scheduler: The address of a Dask scheduler, to score them on its cluster.
        out: A folder in which each vector file's result is saved, and reused by later calls.
        heldout: As for `evaluate`.
        analogy_methods: As for `evaluate`.
        finetune: As for `evaluate`.
        reference: As for `evaluate`.
        device: As for `evaluate`.
    """
    run = Run.of(suites, protocol, reference, analogy_methods, heldout, finetune=finetune, device=device)
    run = replace(run, workers=Workers(jobs, scheduler), out=None if out is None else Path(out))
    return Comparison(score_all(gather(inputs, run.reading, outputs=[run.out]), run).complete().results)
