"""The outcome of a sweep: settings ranked by their scores over seeds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

import numpy as np

from wvbench.analysis.sweep.view import sweep_view
from wvbench.core.protocol import Protocol
from wvbench.render.blocks import Block
from wvbench.render.terminal import Viewable
from wvbench.results import Result
from wvbench.tasks.registry import scale_of

if TYPE_CHECKING:
    import pandas as pd


def label(settings: Mapping[str, Any]) -> str:
    return ",".join(f"{name}={value}" for name, value in settings.items())


@dataclass(frozen=True)
class Spread:
    """One setting's scores on one suite, over its seeds."""

    mean: float | None
    sd: float | None
    coverage: float
    trusted: bool


@dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]
    results: list[Result]
    """One for each seed that finished."""
    seeds: int

    def __str__(self) -> str:
        return label(self.settings)

    def on(self, suite: str) -> Spread:
        parts = [result[suite] for result in self.results]
        scores = [part.score for part in parts if part.score is not None]
        return Spread(
            fmean(scores) if scores else None,
            stdev(scores) if len(scores) > 1 else None,
            min((part.coverage for part in parts), default=0),
            sum(part.trusted for part in parts) == self.seeds,
        )


class Sweep(Viewable):
    """Trials, best first by their mean rank on the selecting suites."""

    def __init__(
        self,
        trials: list[Trial],
        suites: list[str],
        selecting: list[str],
        protocol: Protocol,
        problems: list[str],
    ) -> None:
        self.selecting, self.protocol, self.problems = selecting, protocol, problems
        self.suites = selecting + [suite for suite in suites if suite not in selecting]
        self.grid = {
            name: list(dict.fromkeys(trial.settings[name] for trial in trials)) for name in trials[0].settings
        }
        merits = np.array([_merits(trials, suite) for suite in selecting])
        ranks = np.where(np.isnan(merits), len(trials), 1 + (merits[:, None] > merits[..., None]).sum(axis=2))
        order = np.lexsort((np.isnan(merits).sum(axis=0), ranks.mean(axis=0)))
        self.trials = [trials[index] for index in order]
        self.mean_ranks = [float(rank) for rank in ranks.mean(axis=0)[order]]

    @property
    def winner(self) -> Trial | None:
        """None if no setting has a reliable score on a selecting suite."""
        best = self.trials[0]
        return best if any(best.on(suite).trusted for suite in self.selecting) else None

    @property
    def verdict(self) -> str:
        chosen_on = ", ".join(self.selecting)
        if self.winner is None:
            return f"No winner: no setting is reliable on {chosen_on}. Use more text, or another --select."
        verdict = f"Winner, chosen on {chosen_on}: {self.winner}."
        if len(self.trials) > 1 and not any(self._clearly_ahead(suite) for suite in self.selecting):
            verdict += " Its lead over the next setting may be no more than the luck of the seeds."
        return verdict

    def _clearly_ahead(self, suite: str) -> bool:
        first, second = (trial.on(suite) for trial in self.trials[:2])
        if not (first.trusted and second.trusted):
            return bool(first.trusted)
        if first.mean is None or second.mean is None or first.sd is None or second.sd is None:
            return False
        direction = scale_of(self.trials[0].results[0][suite]).direction
        return bool(
            direction * (first.mean - second.mean)
            > 2 * np.hypot(first.sd, second.sd) / self.trials[0].seeds ** 0.5
        )

    def rows(self) -> list[dict[str, Any]]:
        """One record for each setting and suite."""
        return [
            {**trial.settings, "mean_rank": rank, "suite": suite, "selects": suite in self.selecting}
            | vars(trial.on(suite))
            for trial, rank in zip(self.trials, self.mean_ranks, strict=True)
            for suite in self.suites
        ]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def view(self) -> Iterator[Block]:
        return sweep_view(self)


def _merits(trials: list[Trial], suite: str) -> list[float]:
    """Mean scores, with the items that only other settings cover as zero, so that gaps gain nothing."""
    trusted = [trial for trial in trials if trial.on(suite).trusted]
    outcomes = [[items for result in trial.results if (items := result[suite].items)] for trial in trusted]
    # One seed is one sample of the corpus, so its items are compared only with its own.
    covered = [np.any([items.covered for items in seed], axis=0) for seed in zip(*outcomes, strict=True)]
    merits = {
        id(trial): scale_of(trial.results[0][suite]).direction
        * fmean(items.score(among) for items, among in zip(seeds, covered, strict=True))
        for trial, seeds in zip(trusted, outcomes, strict=True)
    }
    return [merits.get(id(trial), np.nan) for trial in trials]
