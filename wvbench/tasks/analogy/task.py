"""Analogies."""

from wvbench.tasks.analogy.reading import AnalogyReader
from wvbench.tasks.task import Task


class Analogy(AnalogyReader, Task):
    name = "analogy"
