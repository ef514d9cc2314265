"""Models in their overall order, and the verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from wvbench.analysis.compare import view
from wvbench.analysis.compare.pairwise import PairedTest, paired_tests, suite_ranks
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath, write_json
from wvbench.render import figures
from wvbench.render.blocks import Block
from wvbench.render.terminal import Viewable
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import SuiteResult

if TYPE_CHECKING:
    import pandas as pd


class Comparison(Viewable):
    """Models in their overall order, best first."""

    def __init__(self, results: Sequence[Result]) -> None:
        if not results:
            raise WvbenchError("there are no models to compare")
        named = {result.model.name: result for result in results}
        refuse_incomparable(results)
        self.results = named
        self.protocol: Protocol = results[0].protocol
        self.suites = list(dict.fromkeys(suite for result in results for suite in result.suites))
        if not self.suites:
            raise WvbenchError("none of the results has any of the suites")
        ranked = {
            suite: {name: scores for name, scores in self.scores_on(suite).items() if _is_ranked(scores)}
            for suite in self.suites
        }
        self.tests = {suite: paired_tests(suite, ranked[suite], self.protocol) for suite in self.suites}
        self.ranks = {suite: suite_ranks(ranked[suite], self.tests[suite]) for suite in self.suites}
        """By suite and model. Unreliable and missing scores have none."""
        self.counted = [suite for suite in self.suites if not self.is_sample(suite)] or self.suites
        """The suites behind the overall order. Format samples count only where there is nothing else."""
        self.mean_ranks = {
            name: fmean(self.ranks[suite].get(name, len(named)) for suite in self.counted) for name in named
        }

        # Models of equal mean rank share a place. The order in which they are listed must not reward gaps.
        every = [test for suite in self.counted for test in self.tests[suite]]
        leads = Counter(test.first for test in every if test.leads)
        coverage = {name: sum(scores.coverage for scores in named[name].suites.values()) for name in named}
        order = sorted(
            named, key=lambda name: (self.mean_ranks[name], -round(coverage[name], 1), -leads[name])
        )
        self.results = {name: named[name] for name in order}

    @property
    def models(self) -> list[str]:
        return list(self.results)

    def scores_on(self, suite: str) -> dict[str, SuiteResult]:
        return {name: result[suite] for name, result in self.results.items() if suite in result}

    def is_sample(self, suite: str) -> bool:
        return any(scores.data.sample for scores in self.scores_on(suite).values())

    def all_tests(self) -> list[PairedTest]:
        return [test for tests in self.tests.values() for test in tests]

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
            test
            for suite in self.counted
            for test in self.tests[suite]
            if {test.first, test.second} == {best, second}
        ]
        wins = {
            name: [test.suite for test in between if test.verdict == "win" and test.first == name]
            for name in (best, second)
        }
        level = [name for name in self.models if self.place(name) == 1]
        lead = f"{best} ranks first." if len(level) == 1 else f"{figures.listed(level)} share first place."
        gaps = [
            f"{name} beats {other} on {figures.listed(wins[name])}"
            for name, other in [(best, second), (second, best)]
            if wins[name]
        ]
        forfeits = [suite for suite, ranks in self.ranks.items() if best in ranks and second not in ranks]
        if gaps:
            lead += f" {', and '.join(gaps)}, by more than chance."
        elif between:
            lead += f" No suite shows a real gap between {best} and {second}."
        return lead + (f" {second} has no reliable score on {figures.listed(forfeits)}." if forfeits else "")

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
            return pd.DataFrame(list(map(vars, self.all_tests())))
        return pd.DataFrame(self.rows()).astype({"rank": "Int64"})

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "protocol": self.protocol.to_dict(),
            "order": self.models,
            "mean_ranks": {name: self.mean_ranks[name] for name in self.models},
            "scores": self.rows(),
            "pairs": list(map(vars, self.all_tests())),
        }

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def to_text(self, kind: str) -> str:
        """The leaderboard as a "csv", "markdown" or "latex" table."""
        if kind not in view.EXPORTS:
            raise unknown("kind of table", kind, view.EXPORTS)
        return view.EXPORTS[kind](self)

    def view(self) -> Iterator[Block]:
        return view.comparison_view(self)


def _is_ranked(scores: SuiteResult) -> bool:
    return scores.trusted and scale_of(scores).direction != 0
