import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import wvbench
from wvbench.io.files import package_data

SCRIPT = Path(__file__).parents[2] / "scripts/train_baselines.py"


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_a_baseline_is_small_and_scores_as_its_card_says(model):
    folder = package_data("baselines")
    assert (folder / f"{model}.npz").stat().st_size <= 4_000_000
    result = wvbench.evaluate(f"baseline:{model}")
    assert result.model.training["model"] == model
    rows = [line.split("|") for line in (folder / "README.md").read_text().splitlines()]
    card = {row[1].strip(): row[3 if model == "skipgram" else 4] for row in rows if len(row) == 6}
    for name, suite in result.suites.items():
        assert suite.score == pytest.approx(float(card[name]), abs=0.001)
        assert suite.status == ("unreliable" if name == "google" else "ok")


def test_a_baseline_loads_without_torch():
    code = "import sys, wvbench; wvbench.load('baseline:cbow'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_script_makes_a_line_of_each_synset(tmp_path):
    for part in "verb", "adj", "adv":
        (tmp_path / f"data.{part}").touch()
    (tmp_path / "data.noun").write_text(
        "  1 a licence\n"
        "00000001 03 n 01 Tool 0 001 ~ 00000002 n 0000 | a thing to work with\n"
        '00000002 03 n 02 hand_saw 0 saw(a) 1 001 @ 00000001 n 0000 | it cuts; "a 9-inch saw"\n'
    )
    lines = runpy.run_path(str(SCRIPT))["lines"](tmp_path)
    assert list(lines) == ["tool a thing to work with", "tool hand saw saw it cuts a inch saw"]
