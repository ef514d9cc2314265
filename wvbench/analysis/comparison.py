"""Leaderboards: who beats whom, two at a time, and the ranks that follow."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from wvbench.analysis.paired import Difference, differences, refuse_other_data
from wvbench.core import stats
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.protocol import Protocol, as_protocol
from wvbench.io.files import StrPath
from wvbench.results import COVERAGE_GAP, RELIABLE_COVERAGE, Outcomes, Result, write_json
from wvbench.running.evaluation import ProbeOptions
from wvbench.running.inputs import Scoring, as_list, gather, refuse_other_protocols
from wvbench.running.workers import Workers
from wvbench.tasks.loading import SuiteLike

if TYPE_CHECKING:
    import pandas as pd

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Duel:
    """Two models on the items of one suite that both cover. `first` is level or ahead there."""

    suite: str
    first: str
    second: str
    difference: float | None
    interval: stats.Interval | None
    p: float
    """After Holm's correction within the suite."""
    shared: float
    """The share of the suite's items that both cover."""
    verdict: Literal["win", "tie", "undecided"]
    """Undecided: `first` covers less, and is not ahead once the items that it lacks count against it."""
    lost_sections: list[str]

    @property
    def leads(self) -> bool:
        """Whether `first` is ahead, if only by chance."""
        return bool(self.difference) and self.verdict != "undecided"

    @property
    def cautions(self) -> list[str]:
        cautions = []
        if self.verdict == "undecided":
            cautions.append(f"{self.first} covers less, and is not ahead once the items it lacks count")
        if self.shared < RELIABLE_COVERAGE:
            cautions.append(f"they share under {RELIABLE_COVERAGE:.0%} of the items")
        if self.lost_sections:
            cautions.append(f"they share nothing of {', '.join(self.lost_sections)}")
        return cautions


class Comparison:
    """Models in their overall order, best first."""

    def __init__(self, results: Sequence[Result]) -> None:
        if not results:
            raise WvbenchError("there are no models to compare")
        named = {result.model.name: result for result in results}
        refuse_other_protocols({name: result.protocol for name, result in named.items()})
        refuse_other_data(results)
        self.protocol: Protocol = results[0].protocol
        self.suites = list(dict.fromkeys(suite for result in results for suite in result.suites))
        if not self.suites:
            raise WvbenchError("none of the results has any of the suites")
        self.duels = {suite: _duels(suite, results, self.protocol) for suite in self.suites}
        self.ranks = {suite: _ranks(suite, results, duels) for suite, duels in self.duels.items()}
        """By suite and model. Unreliable and missing scores have none."""
        samples = {name for each in results for name, scores in each.suites.items() if scores.data.sample}
        self.counted = [suite for suite in self.suites if suite not in samples] or self.suites
        """The suites behind the overall order. Format samples count only where there is nothing else."""
        self.mean_ranks = {
            name: fmean(self.ranks[suite].get(name, len(named)) for suite in self.counted) for name in named
        }

        # Models of equal mean rank share a place. The order in which they are listed must not reward gaps.
        every = [duel for suite in self.counted for duel in self.duels[suite]]
        leads = Counter(duel.first for duel in every if duel.leads)
        coverage = {name: sum(each.coverage for each in named[name].suites.values()) for name in named}
        order = sorted(
            named, key=lambda name: (self.mean_ranks[name], -round(coverage[name], 1), -leads[name])
        )
        self.results = {name: named[name] for name in order}

    @property
    def models(self) -> list[str]:
        return list(self.results)

    def place(self, model: str) -> int:
        return 1 + sum(rank < self.mean_ranks[model] for rank in self.mean_ranks.values())

    @property
    def verdict(self) -> str:
        """Who wins, and whether the gap is real, in a sentence or two."""
        if not any(self.ranks.values()):
            return "No model has a reliable score on any suite, so none is ranked."
        best, *others = self.models
        if not others:
            return f"{best} is the only model, so there is nothing to rank it against."
        second = others[0]
        between = [
            d for suite in self.counted for d in self.duels[suite] if {d.first, d.second} == {best, second}
        ]
        wins = {
            name: [d.suite for d in between if d.verdict == "win" and d.first == name]
            for name in (best, second)
        }
        level = [name for name in self.models if self.place(name) == 1]
        lead = f"{best} ranks first." if len(level) == 1 else f"{_listed(level)} share first place."
        gaps = [
            f"{name} beats {other} on {_listed(wins[name])}"
            for name, other in [(best, second), (second, best)]
            if wins[name]
        ]
        forfeits = [suite for suite, ranks in self.ranks.items() if best in ranks and second not in ranks]
        if gaps:
            lead += f" {', and '.join(gaps)}, by more than chance."
        elif between:
            lead += f" No suite shows a real gap between {best} and {second}."
        return lead + (f" {second} has no reliable score on {_listed(forfeits)}." if forfeits else "")

    def rows(self) -> list[dict[str, Any]]:
        """One record for each model and suite."""
        rows = []
        for name, result in self.results.items():
            own = {row["suite"]: row for row in result.rows()}
            for suite in self.suites:
                row = own.get(suite, {"model": name, "suite": suite, "status": "missing"})
                standing = {"mean_rank": self.mean_ranks[name], "place": self.place(name)}
                rows.append(row | {"rank": self.ranks[suite].get(name)} | standing)
        return rows

    def to_frame(self, pairs: bool = False) -> "pd.DataFrame":
        """One row for each model and suite; or with `pairs`, for each suite and two models."""
        import pandas as pd

        if pairs:
            return pd.DataFrame([vars(duel) for duels in self.duels.values() for duel in duels])
        return pd.DataFrame(self.rows()).astype({"rank": "Int64"})

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "protocol": self.protocol.to_dict(),
            "order": self.models,
            "mean_ranks": {name: self.mean_ranks[name] for name in self.models},
            "scores": self.rows(),
            "pairs": [vars(duel) for duels in self.duels.values() for duel in duels],
        }

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def to_text(self, kind: str) -> str:
        """The leaderboard as a "csv", "markdown" or "latex" table."""
        from wvbench.render.exports import LEADERBOARDS

        if kind not in LEADERBOARDS:
            raise unknown("kind of table", kind, LEADERBOARDS)
        return LEADERBOARDS[kind](self)

    def __repr__(self) -> str:
        from wvbench.render.leaderboard import comparison_view
        from wvbench.render.terminal import as_text

        return as_text(comparison_view(self))


def compare(
    inputs: Any,
    suites: SuiteLike | Iterable[SuiteLike] | None = None,
    protocol: Protocol | str | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    out: StrPath | None = None,
    finetune: bool = False,
    reference: Any = None,
    device: str = "cpu",
) -> Comparison:
    """Rank vectors, results, and files or folders of either. A dict gives them names.

    With `out`, each vector file's result is saved in that folder and reused by later calls.
    """
    scoring = Scoring(
        as_list(suites),
        None if protocol is None else as_protocol(protocol),
        probes=ProbeOptions(finetune, reference, device),
        workers=Workers(jobs, scheduler),
        out=None if out is None else Path(out),
    )
    return Comparison(scoring.all_results(gather(inputs)))


def _listed(names: list[str]) -> str:
    if len(names) > 5:
        return f"{', '.join(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _is_ranked(result: Result, suite: str) -> bool:
    return suite in result and result[suite].trusted


def _ranks(suite: str, results: Sequence[Result], duels: list[Duel]) -> dict[str, int]:
    """1 plus the number that beat a model, but no better than a fuller model that it does not lead.

    Without that floor, a model could drop the items on which third models would beat it.
    """
    coverage = {each.model.name: each[suite].coverage for each in results if _is_ranked(each, suite)}
    losses = Counter(duel.second for duel in duels if duel.verdict == "win")
    leads = {(duel.first, duel.second) for duel in duels if duel.leads}
    ranks: dict[str, int] = {}
    for name in sorted(coverage, key=lambda name: -coverage[name]):
        fuller = [other for other in ranks if stats.exceeds(coverage[other] - coverage[name], COVERAGE_GAP)]
        ranks[name] = max(
            [1 + losses[name], *(ranks[other] for other in fuller if (name, other) not in leads)]
        )
    return ranks


def _duels(suite: str, results: Sequence[Result], protocol: Protocol) -> list[Duel]:
    ranked = {each.model.name: each[suite] for each in results if _is_ranked(each, suite)}
    items: dict[str, Outcomes] = {name: scores.items for name, scores in ranked.items() if scores.items}
    rivals = list(combinations(items, 2))
    found = differences([(items[first], items[second]) for first, second in rivals], protocol)
    duels = []
    for (first, second), gap, p in zip(rivals, found, stats.holm([each.p for each in found]), strict=True):
        if gap.lead is not None and gap.lead < 0:
            interval = gap.interval and (-gap.interval[1], -gap.interval[0])
            first, second, gap = second, first, Difference(-gap.lead, interval, gap.p, gap.shared)
        leader, other = items[first], items[second]
        verdict: Literal["win", "tie", "undecided"] = "win" if p < SIGNIFICANCE else "tie"
        if gap.lead and stats.exceeds(ranked[second].coverage - ranked[first].coverage, COVERAGE_GAP):
            verdict = verdict if leader.leads_despite_gaps(other) else "undecided"
        lost = leader.sections_without(leader.covered & other.covered)
        shared = gap.shared / len(leader.covered)
        duels.append(Duel(suite, first, second, gap.lead, gap.interval, p, shared, verdict, lost))
    return duels
