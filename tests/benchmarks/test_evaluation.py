"""The main job beside gensim, which computes 3CosAdd alone and no intervals."""

import itertools
import sys

import numpy as np
import pytest

import wvbench
from wvbench.core.vectors import unit_rows
from wvbench.formats import save
from wvbench.io.files import package_data

gensim = pytest.importorskip("gensim")

DATA = package_data("suites") / "data"
WVBENCH = [sys.executable, "-m", "wvbench"]
GENSIM = """
import sys
from gensim.models import KeyedVectors
path, data = sys.argv[1:]
vectors = KeyedVectors.load_word2vec_format(path, no_header="glove" in path)
for name in "wordsim353.tsv", "simlex999.txt", "men.txt", "rg65.txt":
    vectors.evaluate_word_pairs(f"{data}/{name}", delimiter=None)
vectors.evaluate_word_analogies(f"{data}/questions-words.txt")
"""


@pytest.mark.parametrize("name", ["glove.6B.50d.txt", "lg-300k.txt"])
def test_whole_command(race, inputs, name):
    peer = [sys.executable, "-c", GENSIM, inputs(name), DATA]
    race(f"evaluate {name}", [*WVBENCH, "evaluate", inputs(name)], {"gensim": peer})


def batched_product(vectors, questions):
    """The strongest simple baseline: 3CosAdd as one matrix product for each batch of questions."""
    unit, answers = unit_rows(vectors.matrix), []
    for batch in np.array_split(questions, len(questions) // 500):
        scores = (unit[batch[:, 1]] - unit[batch[:, 0]] + unit[batch[:, 2]]) @ unit.T
        np.put_along_axis(scores, batch, -np.inf, axis=1)
        answers.append(scores.argmax(axis=1))
    return np.concatenate(answers)


def test_analogies_in_memory(race, inputs):
    vectors = wvbench.load(inputs("lg-300k.bin"))
    keyed = gensim.models.KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.matrix)
    items = wvbench.evaluate(vectors, "google").to_frame("google").query("covered")
    first = {word.lower(): row for row, word in reversed(list(enumerate(vectors.words)))}
    questions = items[["a", "b", "c"]].map(lambda word: first[word.lower()]).to_numpy()
    peers = {
        "gensim": lambda: keyed.evaluate_word_analogies(str(DATA / "questions-words.txt")),
        "batched product": lambda: batched_product(vectors, questions),
    }
    race("Google analogies, 300,000 x 300, in memory", lambda: wvbench.evaluate(vectors, "google"), peers)


def test_help(race):
    race("--help", [*WVBENCH, "--help"], rounds=7)


def test_small_file(race, inputs, tmp_path):
    whole = wvbench.load(inputs("lg-300k.bin"))
    save(wvbench.Vectors(whole.words[:30_000], whole.matrix[:30_000]), path := tmp_path / "small.txt")
    peer = [sys.executable, "-c", GENSIM, path, DATA]
    race("evaluate 30,000 x 300 text", [*WVBENCH, "evaluate", path], {"gensim": peer}, rounds=5)


@pytest.fixture(scope="module")
def saved_results(good_vectors, damaged, tmp_path_factory):
    """Models that each lack another 1% of the words, so that no two pairs share the same items."""
    folder = tmp_path_factory.mktemp("results")
    random, suites = np.random.default_rng(0), wvbench.load_suites()
    for seed in range(200):
        missing = set(itertools.compress(good_vectors.words, random.random(len(good_vectors)) < 0.01))
        model = damaged(f"model{seed}", noise=0.2 + seed / 400, without=missing, seed=seed)
        wvbench.evaluate(model, suites).save(folder / f"{seed:03}.json")
    return sorted(folder.iterdir())


@pytest.mark.parametrize("flags", [[], ["--csv"]], ids=["terminal", "with-ranks"])
def test_compare_saved_results(race, saved_results, flags, tmp_path):
    command = [*WVBENCH, "compare", *flags, *[tmp_path / "board.csv"] * len(flags)]
    title = " ".join(["compare 200 saved results that each lack other words", *flags])
    race(title, [*command, *saved_results], {"20 of them": [*command, *saved_results[::10]]}, rounds=1)


def test_gate_saved_results(race, saved_results):
    race("gate a saved result", [*WVBENCH, "gate", saved_results[0], "--baseline", saved_results[0]])
