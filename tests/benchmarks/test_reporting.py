import subprocess
import sys

import numpy as np
import pytest

import wvbench
from wvbench.formats import save

WVBENCH = [sys.executable, "-m", "wvbench"]

# In a process of its own, so that importing matplotlib and scikit-learn is counted.
RENDER = """
import sys, time, wvbench
from pathlib import Path
folder = Path(sys.argv[1])
comparison = wvbench.compare(folder / "results")
vectors = {name: wvbench.load(folder / f"{name}.bin") for name in comparison.models}
start = time.perf_counter()
wvbench.report(comparison, folder / "report.html", vectors=vectors)
(folder / "seconds").write_text(str(time.perf_counter() - start))
"""


@pytest.mark.parametrize("name", ["glove.6B.50d.txt", "lg-300k.bin"])
def test_diagnose_beside_evaluate(race, inputs, name):
    race(
        f"diagnose {name}",
        [*WVBENCH, "diagnose", inputs(name)],
        {"evaluate": [*WVBENCH, "evaluate", inputs(name)]},
    )


def test_a_report_of_ten_models(race, inputs, cost, tmp_path):
    glove, random = wvbench.load(inputs("glove.6B.50d.txt")), np.random.default_rng(0)
    matrix = glove.matrix[:40_000]
    for number in range(10):
        noisy = matrix + random.normal(size=matrix.shape) * matrix.std() * number / 10
        save(wvbench.Vectors(glove.words[:40_000], noisy), tmp_path / f"noise-{number}.bin")
    wvbench.compare(sorted(tmp_path.glob("*.bin")), out=tmp_path / "results")

    def render():
        subprocess.run([sys.executable, "-c", RENDER, tmp_path], check=True)
        return cost(float((tmp_path / "seconds").read_text()))

    race(
        "HTML report of ten models, with neighbours and maps",
        render,
        note=lambda: f"{(tmp_path / 'report.html').stat().st_size / 1e6:.1f} MB",
    )
