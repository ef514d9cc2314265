"""What a task is. Nothing outside this package asks which task a suite has; it asks the task."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wvbench.core.errors import WvbenchError, first_problem
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.render import figures
from wvbench.render.blocks import Cell, Scatter, Table
from wvbench.tasks import outcomes
from wvbench.tasks.means import MeanOutcomes
from wvbench.tasks.needs import Needs
from wvbench.tasks.reader import Reader
from wvbench.tasks.scores import RELIABLE_COVERAGE, SCORE_HEADERS, Metric, Score, SuiteResult


class TaskOptions(BaseModel):
    """A task's own settings, which are filled by name from the protocol and the run.

    They are saved with each score, and two scores compare only if they are equal. A setting that does not
    change the score is declared with `Field(exclude=True)`.
    """

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)

    explain: bool = Field(default=False, exclude=True)
    """Set by a diagnosis, which wants `Task.mistakes` to be worked out in full."""


class Heading(NamedTuple):
    """The section of a report in which a task's tables and charts stand."""

    name: str
    title: str
    intro: str = ""


class Mistakes(NamedTuple):
    table: Table
    records: Mapping[str, Sequence[object]] = {}
    """For a diagnosis's JSON, under `errors.SUITE`."""


def limit_coverage(score: Score, share: float) -> None:
    """Make a score unreliable if this share, which its count of covered items hides, is too low."""
    if share < min(RELIABLE_COVERAGE, score.coverage):
        score.coverage, score.status = float(share), "unreliable"


def records_of(items: outcomes.Outcomes, chosen: Array) -> list[dict[str, Any]]:
    """Some items as plain records, for `Mistakes`."""
    columns = {name: np.asarray(column, object)[chosen] for name, column in items.columns().items()}
    del columns["covered"]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


class Task(Reader):
    """One kind of suite. A subclass needs `name`, `roles`, `metrics`, `read` and `score`."""

    metrics: ClassVar[Mapping[str, Metric]]
    Options: ClassVar[type[TaskOptions]] = TaskOptions
    Outcomes: ClassVar[type[outcomes.Outcomes]] = MeanOutcomes
    marks: ClassVar[Mapping[str, str]] = {}
    """Metrics that a report draws beside the score, such as a floor, each with its legend."""

    @abstractmethod
    def score(self, data: Any, lookup: Lookup, options: Any) -> SuiteResult:
        """Score the model behind `lookup` on the `data` that `read` gave. `options` is an `Options`."""

    @property
    def heading(self) -> Heading:
        return Heading(self.name, self.name.replace("-", " ").capitalize())

    def options(self, settings: Mapping[str, Any]) -> TaskOptions:
        """This task's share of a run's settings."""
        try:
            return self.Options.model_validate(settings)
        except ValidationError as error:
            raise WvbenchError(f"the task {self.name}: {first_problem(error)}") from error

    def metric(self, name: str) -> Metric:
        """What a metric means. One of a section, as in `3cosmul.family`, means what the suite's does."""
        return self.metrics.get(name.partition(".")[0]) or Metric(label=name)

    def words(self, data: Any) -> list[str]:
        """The words that scoring looks up, each once. By default, every text in the data."""
        return list(dict.fromkeys(_texts_in(data)))

    def texts(self, data: Any) -> list[str]:
        """The texts that an encoder is given whole, in place of `words`."""
        return []

    def needs(self, data: Any, scores: SuiteResult, lookup: Lookup) -> Needs | None:
        """The words that each item needs, so that a diagnosis can count what a missing word costs."""
        return scores.items.needs() if scores.items else None

    def remarks(self, scores: SuiteResult) -> list[str]:
        """Lines to print under one model's scores."""
        return []

    def details(self, suite: str, scores: SuiteResult, brief: bool) -> Iterable[Table]:
        """Tables to print under one model's scores. It is `brief` when other output follows."""
        if scores.metric and scores.covered and not brief:
            others = [metric for metric in self.metrics if metric != scores.metric]
            others = [
                name for name in others if all(f"{name}.{part}" in scores.metrics for part in scores.sections)
            ]
            headers = [f"{suite} section", f">{self.metric(scores.metric).label}", *SCORE_HEADERS]
            rows = [
                [
                    name,
                    *section.cells(),
                    *(figures.score(scores.metrics[f"{other}.{name}"]) for other in others),
                ]
                for name, section in scores.sections.items()
            ]
            yield Table("", headers + [f">{self.metric(other).label}" for other in others], rows)

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterable[Table]:
        """Tables for a report, which set the models side by side."""
        return ()

    def metrics_table(self, title: str, subject: str, by_name: Mapping[str, SuiteResult]) -> Table:
        """Every metric of the task, with a row for each model or suite."""
        rows: list[list[Cell | str]] = [
            [Cell(name, kind="name"), *(figures.score(scores.metrics.get(metric)) for metric in self.metrics)]
            for name, scores in by_name.items()
        ]
        return Table(title, [subject, *(f">{metric.label}" for metric in self.metrics.values())], rows)

    def scatter(self, scores: SuiteResult) -> Scatter | None:
        """A chart of one model's items, for a report."""
        return None

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes | None:
        """Where one model goes most wrong, with about `count` examples. The scores may be saved ones."""
        return None


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif is_dataclass(data):
        yield from _texts_in(vars(data))
    elif isinstance(data, Iterable):
        for part in data.values() if isinstance(data, Mapping) else data:
            yield from _texts_in(part)
