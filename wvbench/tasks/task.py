"""What a task is."""

from wvbench.tasks.reader import Reader


class Task(Reader):
    """One kind of suite."""
