"""The tasks, built in or added through the `wvbench.tasks` entry point."""

from functools import cache
from pkgutil import resolve_name
from typing import Any, NoReturn

from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.plugins import load_plugins
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Task

BUILT_IN = {
    "similarity": "wvbench.tasks.similarity.task:Similarity",
    "analogy": "wvbench.tasks.analogy.task:Analogy",
    "classification": "wvbench.tasks.probes.task:Classification",
    "tagging": "wvbench.tasks.probes.task:Tagging",
    "context": "wvbench.tasks.context.task:Context",
    "retrieval": "wvbench.tasks.retrieval.task:Retrieval",
    "categorisation": "wvbench.tasks.categorisation.task:Categorisation",
    "outliers": "wvbench.tasks.outliers:Outliers",
    "sentence-similarity": "wvbench.tasks.sentences:SentenceSimilarity",
    "association": "wvbench.tasks.association.task:Association",
}


@cache
def plugins() -> dict[str, type[Task]]:
    return load_plugins("wvbench.tasks")


def names() -> list[str]:
    return [*BUILT_IN | plugins()]


def find(name: str) -> Task | None:
    kind: type[Task] | None = resolve_name(BUILT_IN[name]) if name in BUILT_IN else plugins().get(name)
    return kind() if kind else None


def named(name: str) -> Task:
    if (task := find(name)) is None:
        raise unknown("task", name, names())
    return task


def task_of(scores: SuiteResult) -> Task:
    """The task that made these scores. Without its plugin, a stand-in that can still show them."""
    return find(scores.data.task) or _Absent(scores.data.task)


def scale_of(scores: SuiteResult) -> Metric:
    """What the main score means."""
    return task_of(scores).metrics.get(scores.metric or "") or scores.scale or Metric(label="score")


class _Absent(Task):
    metrics = {}

    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, *_: Any, **__: Any) -> NoReturn:
        raise WvbenchError(f"the task {self.name!r} needs its plugin")

    score = read
