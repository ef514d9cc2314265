from dataclasses import dataclass

import pytest
from hypothesis import settings

from wvbench.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--bench-data", help="a folder of real vectors and a corpus; see docs/performance.md")


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `wvbench ARGUMENTS` in this process."""
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run
