"""Each benchmark times one job of ours and the same job in a peer, and the run ends with their ratios."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import wvbench
from tests.benchmarks.format_inputs import FormatInputs
from wvbench.formats import save

ROWS = []

# A child's peak memory starts at its parent's, so a small launcher stands between the job and pytest.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float | None = None

    def __str__(self):
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def measure(job):
    """The cost of a function, or of a command line as a whole process. A function may return its own Cost."""
    if callable(job):
        start = time.perf_counter()
        outcome = job()
        return outcome if isinstance(outcome, Cost) else Cost(time.perf_counter() - start)
    run = subprocess.run([sys.executable, "-c", LAUNCHER, *map(str, job)], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    seconds, peak = map(float, run.stdout.split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


@pytest.fixture(scope="session")
def cost():
    return Cost


@pytest.fixture(scope="session")
def bench_data(request):
    """The folder of real inputs, or None when the benchmarks should make synthetic ones."""
    folder = request.config.getoption("--bench-data")
    return Path(folder) if folder else None


@pytest.fixture(scope="session")
def inputs(bench_data, tmp_path_factory, good_vectors):
    """inputs("lg-300k.txt") is the path of that real file, or of a synthetic one of the same size."""
    folder = bench_data or tmp_path_factory.mktemp("inputs")

    def path(name):
        if not (folder / name).exists() and not bench_data:
            rows, dim = (400_000, 50) if name.startswith("glove") else (300_000, 300)
            matrix = np.random.default_rng(0).standard_normal((rows, dim), np.float32) / 7
            matrix[: len(good_vectors)] = good_vectors.matrix @ matrix[-good_vectors.dim :]
            words = good_vectors.words + [f"word{row}" for row in range(len(good_vectors), rows)]
            save(wvbench.Vectors(words, matrix), folder / name)
        return folder / name

    return path


@pytest.fixture(scope="session")
def files(inputs, tmp_path_factory):
    folder = os.environ.get("WVBENCH_BENCH_FILES")
    return FormatInputs(Path(folder) if folder else tmp_path_factory.mktemp("formats"), inputs)


@pytest.fixture
def race(benchmark):
    """race(title, ours, {"peer": theirs}) times jobs as `measure` takes them, and returns their costs."""

    def run(title, ours, peers=None, rounds=3, note=lambda: ""):
        costs = []
        benchmark.pedantic(lambda: costs.append(measure(ours)), rounds=rounds)
        median = sorted(costs, key=lambda cost: cost.seconds)[rounds // 2]
        theirs = {name: measure(job) for name, job in (peers or {}).items()}
        ratios = {name: cost.seconds / median.seconds for name, cost in theirs.items()}
        benchmark.extra_info.update(ratios=ratios, megabytes=median.megabytes)
        against = "; ".join(f"{name} {theirs[name]}: {ratio:.1f}x" for name, ratio in ratios.items())
        ROWS.append(f"| {title} | {median} | {against} | {note()} |")
        return median, theirs

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("wvbench against its peers")
    for row in ROWS:
        terminalreporter.write_line(row)
