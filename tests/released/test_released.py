"""Files that wvbench 0.1.0 stored. They stand for what users have, so they are never regenerated.

pairs.csv and labelled.csv are model-labelled format samples.
"""

import json
import shutil
from pathlib import Path

import pytest

import wvbench

RELEASED = Path(__file__).with_name("0.1.0")
DIGESTS = json.loads((RELEASED / "suite-digests.json").read_text("utf-8"))
TRAINING = ["--dim", 8, "--min-count", 1, "--sample", 0]


@pytest.fixture
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released"))


@pytest.mark.parametrize("name", DIGESTS)
def test_a_built_in_suite_keeps_its_digest(name, monkeypatch):
    """A baseline is refused if its suite's digest differs."""
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.skip(f"{name} is not in WVBENCH_DATA"))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_: pytest.skip(f"{name} is not in WVBENCH_DATA"))
    (suite,) = wvbench.load_suites(name)
    assert suite.about.sha256 == DIGESTS[name]


def test_a_result_opens_with_every_score_and_item():
    saved = json.loads((RELEASED / "result.json").read_text("utf-8"))
    result = wvbench.Result.load(RELEASED / "result.json")
    for name, suite in saved["suites"].items():
        scores = result[name]
        assert (scores.score, scores.metrics) == (suite["score"], suite["metrics"])
        assert scores.items.score(scores.items.covered) == pytest.approx(suite["score"])
    assert len(result.to_frame("google")) == 19544


@pytest.mark.usefixtures("_in_a_copy")
def test_gate_rules_and_baselines_pass_their_own_vectors(cli, monkeypatch):
    pytest.importorskip("torch")
    assert cli("gate", "vectors.npz").status == 0
    monkeypatch.chdir("results")
    (baseline,) = Path().glob("*.json")
    assert cli("gate", "../vectors.npz", "--protocol", "gensim", "--baseline", baseline).status == 0


@pytest.mark.usefixtures("_in_a_copy")
def test_a_checkpoint_resumes_and_an_encoded_corpus_trains(cli):
    pytest.importorskip("torch")
    resumed = cli("train", "corpus.txt", "-o", "unfinished.bin", *TRAINING, "--epochs", 3, "--resume")
    assert (resumed.status, "epoch 1/3" in resumed.err, "epoch 3/3" in resumed.err) == (0, False, True)
    assert cli("train", "encoded", "-o", "again.bin", *TRAINING, "--epochs", 1).status == 0
    assert set(wvbench.load("again.bin").words) == set(wvbench.load("unfinished.bin").words)


@pytest.mark.parametrize("name", ["trained.bin", "ngrams.bin", "pieces"])
def test_trained_vectors_open_with_their_settings(name):
    if name == "pieces":
        pytest.importorskip("tokenizers")
    vectors = wvbench.load(RELEASED / name)
    assert vectors.dim == 8
    assert vectors.training == json.loads((RELEASED / f"{name}.training.json").read_text("utf-8"))


def test_schema_1_becomes_schema_2_and_equals_a_fresh_score(tmp_path):
    old = wvbench.Result.load(RELEASED / "result.json")
    old.save(tmp_path / "again.json")
    assert wvbench.Result.load(tmp_path / "again.json") == old
    assert old.to_dict()["schema"] == 2
    new = wvbench.evaluate(RELEASED / "vectors.npz", ["men", "google"])
    for name, scores in new.suites.items():
        assert (scores.options, scores.data.items) == (old[name].options, old[name].data.items)
        assert scores.score == pytest.approx(old[name].score, abs=1e-4)
    assert (new.to_frame("google")["3cosmul"] == old.to_frame("google")["3cosmul"]).mean() > 0.9999


@pytest.mark.usefixtures("_in_a_copy")
def test_a_rerun_replaces_the_result_that_it_saved_before(cli):
    assert (
        cli("evaluate", "vectors.npz", "--protocol", "gensim", "-s", "rg65", "--out", "results").status == 0
    )
    assert [path.name for path in Path("results").glob("*.json")] == ["vectors-28d2e65add.json"]
