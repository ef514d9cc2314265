"""What a search found, as JSON, in the terminal and as a page."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from wvbench.analysis.shrink.judge import Limits
from wvbench.analysis.shrink.search import Trial
from wvbench.analysis.shrink.variants import Shrinker
from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.io.files import StrPath, write_json
from wvbench.render import figures
from wvbench.render.blocks import Block, Cell, Line, Table, signature
from wvbench.render.pages import Chart, Page, Section
from wvbench.render.terminal import Viewable
from wvbench.results import Result

_BAR = 20


@dataclass(frozen=True, repr=False)
class Shrinking(Viewable):
    """The variants of one model, smallest first, and the smallest that passed."""

    result: Result
    """The original's scores."""
    overall: float
    bytes: int
    """The original's size: that of its file, or as a float32 .npz if that is smaller."""
    trials: list[Trial]
    limits: Limits
    notes: list[str]
    shrinker: Shrinker

    @property
    def best(self) -> Trial | None:
        return next((trial for trial in self.trials if trial.passed), None)

    @property
    def chosen(self) -> str | None:
        """The name of the smallest variant that passed."""
        return self.best.variant.name if self.best else None

    @property
    def vectors(self) -> Vectors:
        """The chosen variant, as it is when its file is loaded."""
        if self.best is None:
            raise WvbenchError(self.verdict)
        return self.shrinker.as_loaded(self.best.variant)

    @property
    def frontier(self) -> list[Trial]:
        """The measured variants that lose less than every smaller one."""
        frontier, least = [], float("inf")
        for trial in self.trials:
            if trial.measured and trial.measured.loss < least:
                frontier.append(trial)
                least = trial.measured.loss
        return frontier

    @property
    def headline(self) -> str:
        name = self.result.model.name
        if self.best is None:
            return f"No smaller copy of {name} is provably as good"
        return f"{self.chosen} makes {name} {self.bytes / self.best.bytes:.1f} times smaller"

    @property
    def evidence(self) -> str:
        if self.best is None or (measured := self.best.measured) is None:
            return (
                f"None was shown to lose at most {self.limits.max_loss:g} of the overall score and keep its "
                "neighbours. Allow more with --max-loss, or add suites: more items give narrower intervals."
            )
        return (
            f"It takes {figures.size(self.best.bytes)} in place of {figures.size(self.bytes)}. Of an overall "
            f"score of {self.overall:.3f} it loses {measured.loss:z.4f} {_bounds(measured.interval)}, where "
            f"{self.limits.max_loss:g} is allowed. "
            f"It keeps {figures.share(measured.overlap)} of its neighbours."
        )

    @property
    def verdict(self) -> str:
        return f"{self.headline}. {self.evidence}"

    @property
    def variants(self) -> list[dict[str, Any]]:
        """One record for each. `passed` is None for a variant that was not tried."""
        frontier = self.frontier
        return [
            {"name": trial.variant.name, "bytes": trial.bytes, "passed": trial.passed, "reason": trial.reason}
            | asdict(trial.variant)
            | (asdict(trial.measured) if trial.measured else {})
            | {"frontier": trial in frontier}
            for trial in self.trials
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "chosen": self.chosen,
            **asdict(self.limits),
            "original": {"name": self.result.model.name, "bytes": self.bytes, "overall": self.overall},
            "protocol": self.result.protocol.signature,
            "notes": self.notes,
            "variants": self.variants,
        }

    def save(self, path: StrPath) -> None:
        """Write the findings as JSON."""
        write_json(path, self.to_dict())

    def table(self, bars: bool) -> Table:
        """The variants that were tried. `bars` draws their sizes, where there is no chart."""
        rows, frontier = [], self.frontier
        for trial in self.trials:
            if measured := trial.measured:
                word = "chosen" if trial is self.best else "passes" if trial.passed else trial.reason
                bar = "█" * max(1, round(_BAR * trial.bytes / self.bytes))
                cells: list[Cell | str] = [
                    Cell(trial.variant.name + " *" * (trial in frontier), kind="name"),
                    figures.size(trial.bytes),
                    *([bar] if bars else []),
                    f"{measured.loss:z.4f}",
                    _bounds(measured.interval),
                    figures.share(measured.overlap),
                    Cell(word, kind="good" if trial.passed else "absent"),
                ]
                rows.append(cells)
        headers = [
            "variant",
            ">size",
            *([""] if bars else []),
            ">loss",
            ">interval",
            ">neighbours",
            "verdict",
        ]
        note = (
            f"* marks the frontier: no smaller variant loses less. Intervals allow for a choice among "
            f"{len(self.trials)} variants, of which {len(self.trials) - len(rows)} needed no scoring."
        )
        return Table("", headers, rows, note, "cards")

    def view(self) -> Iterator[Block]:
        yield from (Line(f"{self.headline}.", "heading"), Line(self.evidence), Line(), self.table(bars=True))
        yield from map(Line, self.notes)
        yield signature(self.result.protocol)

    def page(self, drawn: bool) -> Page:
        measured = [(trial.variant.name, trial.measured) for trial in self.trials if trial.measured]
        suites = list(measured[0][1].suite_losses) if measured else []
        losses: list[list[Cell | str]] = [
            [Cell(name, kind="name"), *(f"{variant.suite_losses[suite]:z.4f}" for suite in suites)]
            for name, variant in measured
        ]
        by_suite = Table("", ["variant", *(f">{suite}" for suite in suites)], losses)
        charts = [self._chart()] if drawn and measured else []
        intro = (
            f"On the overall score's scale. A loss over {self.limits.collapse:g} on one suite is a collapse."
        )
        return Page(
            "search for a smaller model",
            self.headline,
            self.evidence,
            "pass" if self.best else "fail",
            sections=[
                Section(
                    "variants", "Size against quality", " ".join(self.notes), charts, [self.table(bars=False)]
                ),
                Section("suites", "Loss on each suite", intro, tables=[by_suite]),
            ],
            models=[self.result.model.name],
            signature=self.result.protocol.signature,
        )

    def _chart(self) -> Chart:
        from wvbench.analysis.shrink.chart import frontier_chart

        caption = "Filled dots pass. The line is the frontier, and the dashes are the least score allowed."
        svg = frontier_chart(self.trials, self.frontier, self.bytes, self.overall, self.limits.max_loss)
        return Chart("Overall score", caption, svg)


def _bounds(interval: tuple[float, float] | None) -> str:
    return figures.NONE if interval is None else f"[{interval[0]:z.4f}, {interval[1]:z.4f}]"
