"""The outcome of `trend`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from wvbench.analysis.compare.overall import Standings
from wvbench.analysis.compare.verdict import left_out
from wvbench.analysis.trend import view
from wvbench.analysis.trend.declines import declines
from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.io.files import StrPath, write_json
from wvbench.render import figures
from wvbench.render.blocks import Block
from wvbench.render.pages import Page
from wvbench.render.terminal import Viewable
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable

if TYPE_CHECKING:
    import pandas as pd


class Trend(Viewable):
    """Builds in their order, oldest first."""

    def __init__(self, results: Sequence[Result]) -> None:
        if len(results) < 2:
            raise WvbenchError(f"a trend needs two builds or more, and got {len(results)}")
        refuse_incomparable(results)
        self.results = {result.model.name: result for result in results}
        self.protocol = results[0].protocol
        self.suites = list(dict.fromkeys(suite for result in results for suite in result.suites))
        if not self.suites:
            raise WvbenchError("none of the results has any of the suites")
        with progress("Following the builds", 2 * len(self.suites)) as advance:
            standings: dict[str | None, Standings] = {None: Standings(self.results, advance)}
            for suite in self.suites:
                scored = {
                    name: result.only([suite])
                    for name, result in self.results.items()
                    if suite in result and result[suite].items
                }
                if len(scored) > 1:
                    standings[suite] = Standings(scored, advance)
        self.overall = standings[None].scores
        self.cautions = left_out(standings[None].left_out)
        self.declines = sorted(declines(standings), key=lambda decline: self.builds.index(decline.build))
        self._is_tested = any(
            series.counted
            and self.builds[-1] in series.scores
            and series.lead(*list(series.scores)[-2:]).p is not None
            for series in standings.values()
        )

    @property
    def builds(self) -> list[str]:
        return list(self.results)

    @property
    def declining(self) -> bool:
        """Whether the latest build is below the best earlier one, overall or on a suite."""
        return any(decline.build == self.builds[-1] for decline in self.declines)

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences())

    def sentences(self) -> Iterator[str]:
        """The first can stand alone, as a headline."""
        latest = self.builds[-1]
        if falls := [decline for decline in self.declines if decline.build == latest]:
            where = figures.listed([decline.suite or "the overall score" for decline in falls])
            yield f"{latest} has declined on {where}."
            worst = min(falls, key=lambda decline: (decline.suite is not None, decline.change))
            series = f"On {worst.suite}" if worst.suite else "Overall"
            yield (
                f"{series} it is {-worst.change:.3f} below {worst.best}, the best earlier build "
                f"(adjusted {figures.p_value(worst.p)})."
            )
        elif self._is_tested:
            yield f"{latest} is not below the best earlier build."
        else:
            yield f"{latest} shares too few scored items with the earlier builds to be tested."
        if earlier := list(dict.fromkeys(fall.build for fall in self.declines if fall.build != latest)):
            yield f"Before it, {figures.listed(earlier)} fell below an earlier build."

    def rows(self) -> list[dict[str, Any]]:
        """One record for each build and suite."""
        declined = {(decline.build, decline.suite) for decline in self.declines}
        return [
            row | {"words": result.model.rows, "declined": (name, row["suite"]) in declined}
            for name, result in self.results.items()
            for row in result.rows()
        ]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each build and suite."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_dict(self) -> dict[str, Any]:
        fields = {"metric", "score", "interval", "coverage", "status"}
        return {
            "verdict": self.verdict,
            "declining": self.declining,
            "protocol": self.protocol.to_dict(),
            "versions": [
                {
                    "name": name,
                    "words": result.model.rows,
                    "bytes": result.model.bytes,
                    "overall": vars(self.overall[name]),
                    "suites": {
                        suite: scores.model_dump(include=fields) for suite, scores in result.suites.items()
                    },
                }
                for name, result in self.results.items()
            ],
            "declines": list(map(vars, self.declines)),
            "cautions": self.cautions,
        }

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def view(self) -> Iterator[Block]:
        return view.trend_view(self)

    def page(self, drawn: bool) -> Page:
        return view.trend_page(self, drawn)
