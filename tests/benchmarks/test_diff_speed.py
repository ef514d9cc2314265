"""The diff, the held-out suite and lists of neighbours."""

import sys

import numpy as np
import pytest

import wvbench
from wvbench.formats import save

WVBENCH = [sys.executable, "-m", "wvbench"]


@pytest.fixture(scope="module")
def versions(inputs):
    old = wvbench.load(inputs("lg-300k.bin"))
    noise = np.random.default_rng(0).standard_normal(old.matrix.shape, np.float32)
    noise *= old.matrix[:1000].std() / 2
    return old, wvbench.Vectors(old.words, old.matrix + noise)


def in_gensim(vectors):
    keyed = pytest.importorskip("gensim").models.KeyedVectors(vectors.dim)
    keyed.index_to_key, keyed.key_to_index, keyed.vectors = vectors.words, vectors.index, vectors.matrix
    keyed.fill_norms()
    return keyed


def test_diff_beside_evaluate(race, inputs, versions, tmp_path):
    old, new = inputs("lg-300k.bin"), tmp_path / "new.bin"
    save(versions[1], new)
    race(
        "diff of two 300,000 x 300 files",
        [*WVBENCH, "diff", old, new],
        {"evaluate": [*WVBENCH, "evaluate", old]},
    )


def test_overlap(race, versions):
    words, keyed = versions[0].words[::600], list(map(in_gensim, versions))

    def overlap(before, after):
        return np.mean(
            [len(dict(old).keys() & dict(new).keys()) for old, new in zip(before, after, strict=True)]
        )

    race(
        "top-10 overlap of 500 words, 300,000 x 300",
        lambda: overlap(*(wvbench.neighbours(vectors, words) for vectors in versions)),
        {"gensim": lambda: overlap(*(list(map(model.most_similar, words)) for model in keyed))},
    )


def test_heldout(race, bench_data):
    if not bench_data:
        pytest.skip("needs the real corpus")
    vectors, corpus = bench_data / "lg-300k.bin", bench_data / "corpus.txt"
    command = [*WVBENCH, "evaluate", vectors, "--heldout", corpus, "-s", "heldout"]
    race("evaluate lg-300k.bin on 18.6M held-out tokens", command, rounds=1)
