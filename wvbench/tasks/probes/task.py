"""Probes."""

from wvbench.tasks.probes.reading import TagReader, TextReader
from wvbench.tasks.task import Task


class Classification(TextReader, Task):
    name = "classification"


class Tagging(TagReader, Task):
    name = "tagging"
