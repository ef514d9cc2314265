import dataclasses
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import wvbench
from wvbench import Protocol, Result, Vectors, WvbenchError
from wvbench.core import stats
from wvbench.core.lookup import Lookup
from wvbench.tasks.probes.encoding import EDGE, UNCOVERED, Encoded, inputs
from wvbench.tasks.probes.splits import Labelled, Sentence

PROTOCOL = Protocol(seeds=2, resamples=100)
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="module")
def result(toy_vectors, toy_suites):
    return wvbench.evaluate(toy_vectors, toy_suites, PROTOCOL)


def without(vectors, letters):
    return {word: vectors[word] for word in vectors if word[0] not in letters}


def test_vectors_that_hold_the_labels_clear_both_floors(result):
    assert [list(suite.metrics)[:2] for suite in result.suites.values()] == [
        ["accuracy", "macro_f1"],
        ["f1", "precision"],
        ["accuracy", "macro_f1"],
    ]
    for suite in result.suites.values():
        assert suite.score > max(0.8, suite.metrics["random"] + 0.15, suite.metrics["majority"] + 0.15)
        assert suite.metrics["lift"] == pytest.approx(suite.score - suite.metrics["random"])
        assert suite.intervals["lift"][0] > 0
    assert result["texts"].metrics["majority"] == pytest.approx(2 / 3)
    assert result["entities"].metrics["majority"] == 0


def test_the_outcomes_give_back_the_score_its_spread_and_its_interval(result, tmp_path):
    result.save(tmp_path / "result.json")
    for suite in Result.load(tmp_path / "result.json").suites.values():
        items = suite.items
        assert items.score(items.covered) == pytest.approx(suite.score)
        assert np.std(items.hits.sum(1) / items.trials.sum(1), ddof=1) == pytest.approx(suite.metrics["sd"])
        low, high = stats.interval(items.resampled_scores([items], PROTOCOL))
        assert suite.interval == (pytest.approx((low, high), abs=1e-5) if low < high else None)


def test_neither_scale_nor_threads_nor_torchs_state_change_a_number(
    result, toy_vectors, toy_suites, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.manual_seed(7)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    larger = Vectors(toy_vectors.words[::-1], toy_vectors.matrix[::-1] * 100)
    with torch.inference_mode():
        again = wvbench.evaluate(larger, pickle.loads(pickle.dumps(toy_suites[:2])), PROTOCOL)
    assert again.suites == {name: result[name] for name in again.suites}
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_a_seed_scores_the_same_alone(result, toy_vectors, toy_suites):
    alone = wvbench.evaluate(toy_vectors, toy_suites[1], dataclasses.replace(PROTOCOL, seeds=1))["entities"]
    assert alone.items.hits[0].tolist() == result["entities"].items.hits[0].tolist()
    assert alone.metrics["sd"] is None


def test_test_labels_cannot_change_the_predictions(result, toy_vectors, toy_suites):
    suite = toy_suites[0]
    flipped = [
        Sentence(tokens, ["bad" if label == "good" else "good"]) for tokens, [label] in suite.data.test
    ]
    suite = dataclasses.replace(suite, data=dataclasses.replace(suite.data, test=flipped))
    hits = wvbench.evaluate(toy_vectors, suite, PROTOCOL)["texts"].items.hits
    assert hits.tolist() == (1 - result["texts"].items.hits).tolist()


def test_uncovered_tokens_lower_coverage_and_remove_no_item(result, toy_vectors, toy_suites):
    suite = wvbench.evaluate(without(toy_vectors, "p"), toy_suites[1], PROTOCOL)["entities"]
    tokens = [token for sentence in toy_suites[1].data.test for token in sentence.tokens]
    people, places = (sum(token[0] == letter for token in tokens) for letter in "pl")
    assert (suite.covered, suite.total) == (len(tokens) - people, len(tokens))
    assert suite.metrics["entity_coverage"] == pytest.approx(places / (people + places))
    assert suite.items.hits.shape == result["entities"].items.hits.shape
    lost = {word for word, source in zip(suite.items.words, suite.items.sources, strict=True) if not source}
    assert lost == {token for token in tokens if token[0] == "p"}


def test_vectors_that_cover_nothing_are_unreliable(toy_suites):
    suite = wvbench.evaluate({"other": [1, 2]}, toy_suites[0], PROTOCOL, finetune=True)["texts"]
    assert (suite.status, suite.covered) == ("unreliable", 0)
    assert suite.score == suite.metrics["finetuned"] == pytest.approx(suite.metrics["majority"])


def test_windows_end_at_the_sentence_and_spellings_of_a_word_share_its_random_vector():
    train = [Sentence(["Cat", "cat"], ["A", "B"]), Sentence(["gnu", "dog"], ["A", "B"])]
    encoded = Encoded(Labelled(train, train, train, entities=False), tagged=True)
    found = Lookup(Vectors(["dog", "cat"], np.eye(2)), Protocol()).find(encoded.words)
    seen = inputs(encoded, found, np.random.default_rng(0))
    cat, dog = 2, 3
    assert seen.slots[:4].tolist() == [
        [EDGE, cat, cat],
        [cat, cat, EDGE],
        [EDGE, UNCOVERED, dog],
        [UNCOVERED, dog, EDGE],
    ]


def test_fine_tuning_learns_what_the_vectors_lack_and_leaves_them_alone(result, toy_vectors, toy_suites):
    noise = Vectors(toy_vectors.words, np.random.default_rng(5).normal(size=toy_vectors.matrix.shape))
    before = noise.matrix.copy()
    tuned = wvbench.evaluate(noise, toy_suites[:2], PROTOCOL, finetune=True, reference=toy_vectors)
    assert np.array_equal(noise.matrix, before)
    for name, suite in tuned.suites.items():
        assert suite.metrics["finetuned"] > suite.score + 0.05
        assert suite.score == pytest.approx(suite.items.score(suite.items.covered))
        assert suite.metrics["reference"] == result[name].score
        assert suite.metrics["random"] == result[name].metrics["random"]
    assert "fine-tuned" in str(tuned)
    assert "--reference" not in str(tuned)


def test_the_terminal_shows_floors_types_and_how_to_add_a_reference(result):
    shown = str(result)
    assert shown.count("--reference VECTORS") == 1
    for name in ("random", "lift", "entity_coverage", "f1.PER", "recall.LOC"):
        value = result["entities"].metrics[name]
        assert (f"{value:.1%}" if name == "entity_coverage" else f"{value:.4f}") in shown


def test_the_samples_run_and_are_marked(cli, good_vectors, write_vectors, tmp_path):
    path = write_vectors(good_vectors, tmp_path / "vectors.txt")
    run = cli(
        "evaluate", path, "--seeds", 1, "-s", EXAMPLES / "sentiment.csv", "-s", EXAMPLES / "entities.toml"
    )
    assert run.status == 0
    assert "sentiment, entities: this is a format sample, and its score is no benchmark" in run.out


def test_without_torch_the_other_suites_still_run(toy_files):
    script = (
        "import sys; sys.modules['torch'] = None; import wvbench\n"
        "result = wvbench.evaluate({'car': [1, 2]}, ['rg65', sys.argv[1]])\n"
        "print(result['rg65'].total, result['texts'].status, *result['texts'].notes)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, toy_files[0]], capture_output=True, text=True, check=True
    )
    assert run.stdout.startswith('65 unavailable a probe needs torch: run pip install ".[torch]"')


@pytest.mark.parametrize(("device", "message"), [("gpu", "unknown device"), ("cuda:99", "finds no GPU")])
def test_a_wrong_device_is_named(toy_vectors, toy_suites, device, message):
    with pytest.raises(WvbenchError, match=message):
        wvbench.evaluate(toy_vectors, toy_suites[0], device=device)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_repeats_itself_and_agrees_with_the_cpu(toy_vectors, toy_suites):
    cpu, gpu, again = (
        wvbench.evaluate(toy_vectors, toy_suites, PROTOCOL, finetune=True, device=device)
        for device in ("cpu", "cuda", "cuda")
    )
    assert gpu.suites == again.suites
    for name, suite in gpu.suites.items():
        assert suite.metrics == pytest.approx(cpu[name].metrics, abs=0.02)


@pytest.mark.skipif("WVBENCH_DATA" not in os.environ, reason="needs the suites' files in WVBENCH_DATA")
def test_the_built_in_probes_have_their_published_sizes():
    sizes = {
        suite.name: [len(part) for part in (suite.data.train, suite.data.dev, suite.data.test)]
        for suite in wvbench.load_suites("probes")
    }
    trec_train, trec_dev, trec_test = sizes.pop("trec")
    assert (trec_train + trec_dev, trec_test, sum(sizes.pop("ud-en-pud"))) == (5452, 500, 1000)
    assert sizes == {"sst2": [6920, 872, 1821], "wikigold": [1202, 180, 314], "wnut17": [3394, 1009, 1287]}
