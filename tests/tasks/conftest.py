import pytest

import wvbench
from wvbench.tasks.registry import task_of


@pytest.fixture
def load(tmp_path):
    """load(text, task="outliers") writes a suite file and reads it."""

    def write_and_read(text, name="own.csv", **options):
        (tmp_path / name).write_text(text, "utf-8")
        return wvbench.load_suites(tmp_path / name, **options)[0]

    return write_and_read


@pytest.fixture
def score(tmp_path):
    """score(vectors, suite, **protocol) gives the suite's scores, as a saved result has them."""

    def evaluate_and_reopen(vectors, suite, **protocol):
        wvbench.evaluate(vectors, suite, wvbench.Protocol(**protocol)).save(tmp_path / "saved.json")
        return wvbench.Result.load(tmp_path / "saved.json")[suite.name]

    return evaluate_and_reopen


@pytest.fixture(scope="session")
def mistakes():
    return lambda scores, count=1: task_of(scores).mistakes("own", scores, count)
