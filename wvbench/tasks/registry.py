"""The tasks, built in or added through the `wvbench.tasks` entry point."""

from functools import cache
from pkgutil import resolve_name

from wvbench.core.errors import unknown
from wvbench.core.plugins import load_plugins
from wvbench.tasks.task import Task

BUILT_IN = {
    "similarity": "wvbench.tasks.similarity.task:Similarity",
    "analogy": "wvbench.tasks.analogy.task:Analogy",
    "classification": "wvbench.tasks.probes.task:Classification",
    "tagging": "wvbench.tasks.probes.task:Tagging",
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
