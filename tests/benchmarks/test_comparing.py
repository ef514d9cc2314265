"""Many saved results, and one very large suite."""

import sys

import numpy as np
import pytest

import wvbench

WVBENCH = [sys.executable, "-m", "wvbench"]


@pytest.mark.parametrize("vocabularies", [1, 5])
def test_two_hundred_results_against_twenty(race, damaged, good_vectors, tmp_path, vocabularies):
    for number in range(200):
        without = set(good_vectors.words[: 30 * (number % vocabularies)])
        model = damaged(f"model{number}", number / 200, without, seed=number)
        wvbench.evaluate(model).save(tmp_path / f"{number}.json")
    files = [tmp_path / f"{number}.json" for number in range(200)]
    command = [*WVBENCH, "compare", "--json", tmp_path / "comparison.json"]
    title = f"compare 200 saved results; vocabularies: {vocabularies}"
    race(title, [*command, *files], {"20 of them": [*command, *files[::9][:20]]}, rounds=1)


def test_a_million_word_pairs(race, inputs, tmp_path):
    vectors, random = wvbench.load(inputs("glove.6B.50d.txt")), np.random.default_rng(0)
    words = [word for word in vectors.words[:50_000] if word.isalnum()]
    pairs, ratings = random.integers(len(words), size=(1_000_000, 2)).tolist(), random.random(1_000_000) * 10
    lines = (
        f"{words[first]}\t{words[second]}\t{rating:.2f}\n"
        for (first, second), rating in zip(pairs, ratings, strict=True)
    )
    (path := tmp_path / "pairs.tsv").write_text("".join(lines), "utf-8")
    keyed = pytest.importorskip("gensim").models.KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.matrix)
    peers = {"gensim, with no interval": lambda: keyed.evaluate_word_pairs(str(path))}
    race("a million word pairs, read and scored", lambda: wvbench.evaluate(vectors, path), peers, rounds=1)
