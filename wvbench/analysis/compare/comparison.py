"""Models in their overall order, and the verdict."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wvbench.analysis.compare import exports, verdict, view
from wvbench.analysis.compare.overall import Lead, Overall, Standings
from wvbench.analysis.compare.pairwise import PairedTest, paired_tests, suite_ranks
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.progress import progress
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath, write_json
from wvbench.render.blocks import Block
from wvbench.render.terminal import Viewable
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import SuiteResult

if TYPE_CHECKING:
    import pandas as pd

_MOST_MODELS_PAIRED = 30


class Comparison(Viewable):
    """Models in their overall order, best first."""

    def __init__(self, results: Sequence[Result]) -> None:
        if not results:
            raise WvbenchError("there are no models to compare")
        named = {result.model.name: result for result in results}
        refuse_incomparable(results)
        self.protocol: Protocol = results[0].protocol
        self.suites = list(dict.fromkeys(suite for result in results for suite in result.suites))
        if not self.suites:
            raise WvbenchError("none of the results has any of the suites")
        with progress("Overall scores", len(self.suites)) as advance:
            self._standings = Standings(named, advance)
        self.counted, self.left_out = self._standings.counted, self._standings.left_out
        order = sorted(named, key=lambda name: -(self._standings.scores[name].score or 0))
        self.results = {name: named[name] for name in order}
        self.overall: dict[str, Overall] = {name: self._standings.scores[name] for name in order}

    @cached_property
    def tests(self) -> dict[str, list[PairedTest]]:
        """By suite, between each two models. Their number grows as the square, so they wait until needed."""
        with progress("Paired tests", len(self.suites)) as advance:
            return {
                suite: paired_tests(
                    suite, {name: self.results[name] for name in self._ranked(suite)}, advance
                )
                for suite in self.suites
            }

    @cached_property
    def ranks(self) -> dict[str, dict[str, int]]:
        """By suite and model. Unreliable and missing scores have none."""
        return {suite: suite_ranks(self._ranked(suite), self.tests[suite]) for suite in self.suites}

    def _ranked(self, suite: str) -> dict[str, SuiteResult]:
        return {
            name: scores
            for name, scores in self.scores_on(suite).items()
            if scores.trusted and scale_of(scores).direction
        }

    @property
    def is_large(self) -> bool:
        """Whether the verdict and the short leaderboard do without the paired tests."""
        return len(self.results) > _MOST_MODELS_PAIRED

    @property
    def models(self) -> list[str]:
        return list(self.results)

    def scores_on(self, suite: str) -> dict[str, SuiteResult]:
        return {name: result[suite] for name, result in self.results.items() if suite in result}

    def is_sample(self, suite: str) -> bool:
        return any(scores.data.sample for scores in self.scores_on(suite).values())

    def all_tests(self) -> list[PairedTest]:
        return [test for tests in self.tests.values() for test in tests]

    def tests_between(self, one: str, other: str) -> list[PairedTest]:
        return [
            test for test in self.all_tests() if test.first in (one, other) and test.second in (one, other)
        ]

    def place(self, model: str) -> int:
        """1 plus the number of models with a higher overall score."""
        scores = [overall.score for overall in self.overall.values()]
        return 1 + scores.index(self.overall[model].score)

    @cached_property
    def leads(self) -> dict[str, Lead]:
        """The overall lead of the first model over each of the others."""
        first, *others = self.models
        return {other: self._standings.lead(first, other) for other in others if self.counted}

    @property
    def level(self) -> list[str]:
        """The models over which the first has no real lead."""
        return [name for name, lead in self.leads.items() if not lead.real]

    @property
    def winner(self) -> str | None:
        """The first model, if its lead over every other is real."""
        return self.models[0] if self.leads and not self.level else None

    @property
    def verdict(self) -> str:
        """Who wins, and whether the gap is real, in a few sentences."""
        return " ".join(verdict.sentences(self))

    @property
    def cautions(self) -> list[str]:
        """What the overall score leaves out, and what may make the scores unequal."""
        return list(verdict.cautions(self))

    def rows(self) -> list[dict[str, Any]]:
        """One record for each model and suite."""
        rows = []
        for name, result in self.results.items():
            by_suite, overall = {row["suite"]: row for row in result.rows()}, self.overall[name]
            low, high = overall.interval or (None, None)
            standing = {"overall": overall.score, "overall_low": low, "overall_high": high}
            standing |= {"place": self.place(name), "bytes": result.model.bytes}
            for suite in self.suites:
                row = by_suite.get(suite, {"model": name, "suite": suite, "status": "missing"})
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
            "winner": self.winner,
            "level": self.level,
            "overall": {name: vars(overall) for name, overall in self.overall.items()},
            "leads": {name: lead.to_dict() for name, lead in self.leads.items()},
            "counted": self.counted,
            "left_out": self.left_out,
            "cautions": self.cautions,
            "models": {
                name: result.model.model_dump(include={"rows", "dim", "bytes", "input_table"})
                for name, result in self.results.items()
            },
            "scores": self.rows(),
            "pairs": list(map(vars, self.all_tests())),
        }

    def save(self, path: StrPath) -> None:
        content = self.to_dict()
        with progress("Saving the comparison", None):
            write_json(path, content)

    def to_text(self, kind: str) -> str:
        """The leaderboard as a "csv", "markdown" or "latex" table."""
        if kind not in exports.EXPORTS:
            raise unknown("kind of table", kind, exports.EXPORTS)
        return exports.EXPORTS[kind](self)

    def view(self, tests: bool = False) -> Iterator[Block]:
        """With `tests`, also each score's interval and coverage, and every paired test."""
        return view.comparison_view(self, tests)
