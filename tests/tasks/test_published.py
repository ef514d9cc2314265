"""The built-in suites of the further tasks against an independent implementation, on GloVe 6B 50d."""

import os
from pathlib import Path

import pytest

import wvbench

EXPECTED = {
    "ap": (402, 402, {"purity": 0.6119}),
    "bless": (200, 200, {"purity": 0.7250}),
    "battig": (4194, 5231, {"purity": 0.4597}),
    "esslli-verbs": (45, 45, {"purity": 0.5333}),
    "8-8-8": (64, 64, {"accuracy": 0.5, "opp": 0.8711}),
    "wikisem500": (2584, 2812, {"accuracy": 0.4807, "opp": 0.7989}),
    "stsb": (1379, 1379, {"spearman": 0.4181}),
    "sick": (4927, 4927, {"spearman": 0.5399}),
    "weat": (428, 429, {"effect_size.weat1": 1.0804, "effect_size.weat6": 1.7078, "p.weat10": 0.0985}),
}


@pytest.fixture(scope="module")
def glove(request):
    folder = request.config.getoption("--bench-data")
    if not folder or not os.environ.get("WVBENCH_DATA"):
        pytest.skip("needs --bench-data, and the downloaded suites in WVBENCH_DATA")
    return wvbench.load(Path(folder) / "glove.6B.50d.txt")


@pytest.mark.parametrize("suite", EXPECTED)
def test_glove_scores(glove, suite):
    covered, total, metrics = EXPECTED[suite]
    scores = wvbench.evaluate(glove, suite)[suite]
    assert (scores.covered, scores.total, scores.data.items) == (covered, total, total)
    assert {name: scores.metrics[name] for name in metrics} == pytest.approx(metrics, abs=2e-4)
    assert scores.interval[0] < scores.score < scores.interval[1]
