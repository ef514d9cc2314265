"""Word similarity."""

from wvbench.tasks.similarity.reading import PairReader
from wvbench.tasks.task import Task


class Similarity(PairReader, Task):
    name = "similarity"
