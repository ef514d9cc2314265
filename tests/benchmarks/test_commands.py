"""The other commands and functions, and evaluation on inputs that nothing was tuned to."""

import sys

import numpy as np
import pytest

import wvbench
from wvbench.formats import save

WVBENCH = [sys.executable, "-m", "wvbench"]
GENSIM = "import sys, gensim; v = gensim.models.KeyedVectors.load_word2vec_format(sys.argv[1], binary=True); "


def downloaded(name):
    suites = wvbench.load_suites(name)
    if any(suite.problem for suite in suites):
        pytest.skip(f"the data of {name} is not at hand")
    return suites


def test_bats(race, inputs):
    downloaded("bats")
    race(
        "evaluate lg-300k.bin on BATS", [*WVBENCH, "evaluate", inputs("lg-300k.bin"), "-s", "bats"], rounds=1
    )


def test_chinese(race, tmp_path):
    results = wvbench.evaluate({"一": [1.0]}, downloaded("zh")).suites.values()
    words = [word for scores in results for word in scores.items.words if " " not in word]
    words += [f"词{number}" for number in range(200_000)]
    matrix = np.random.default_rng(0).standard_normal((len(words), 768), np.float32)
    save(wvbench.Vectors(words, matrix), path := tmp_path / "zh.bin")
    race("evaluate 200,000 x 768 random Chinese on zh", [*WVBENCH, "evaluate", path, "-s", "zh"], rounds=1)


@pytest.mark.parametrize("name", ["fasttext.bin", "tenfold.bin"])
def test_large_models(race, files, name):
    race(f"evaluate {name}", [*WVBENCH, "evaluate", files.path(name)], rounds=1)


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        (["neighbours", "dog"], "v.most_similar('dog')"),
        (["analogy", "man", "he", "woman"], "v.most_similar(['he', 'woman'], ['man'])"),
        (["convert", "out.txt"], "v.save_word2vec_format('theirs.txt')"),
    ],
    ids=["neighbours", "analogy", "convert"],
)
def test_beside_gensim(race, inputs, tmp_path, monkeypatch, command, theirs):
    pytest.importorskip("gensim")
    monkeypatch.chdir(tmp_path)
    path, rounds = inputs("lg-300k.bin"), 1 if command[0] == "convert" else 3
    peer = {"gensim": [sys.executable, "-c", GENSIM + theirs, path]}
    race(f"{command[0]} lg-300k.bin", [*WVBENCH, command[0], path, *command[1:]], peer, rounds=rounds)


@pytest.mark.parametrize("as_list", [False, True], ids=["singly", "list"])
def test_queries_in_memory(race, inputs, as_list):
    vectors = wvbench.load(inputs("lg-300k.bin"))
    keyed = pytest.importorskip("gensim").models.KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.matrix)
    keyed.fill_norms()
    words = vectors.words[1000:1500]
    queries = [words] if as_list else words[:100]
    peer = {"gensim": lambda: list(map(keyed.most_similar, words if as_list else queries))}
    title = "neighbours() of " + ("a list of 500 words" if as_list else "100 words, singly")
    race(title, lambda: [wvbench.neighbours(vectors, query) for query in queries], peer)


@pytest.mark.parametrize("command", ["demo", "suites"])
def test_without_input(race, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    race(command, [*WVBENCH, command])


def test_sweep(race, bench_data, tmp_path):
    if not bench_data:
        pytest.skip("needs the real corpus")
    grid = ["--grid", "window=2,5", "--seeds", "2", "--fraction", "0.1", "--epochs", "3"]
    sweep = [*WVBENCH, "sweep", bench_data / "corpus.txt", *grid, "--out"]
    serial = {"--jobs 1": [*sweep, tmp_path / "serial", "--jobs", "1"]}
    race("sweep of 4 runs on a tenth of the corpus", [*sweep, tmp_path / "parallel"], serial, rounds=1)
