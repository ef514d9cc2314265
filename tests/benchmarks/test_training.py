"""Whole processes on all cores, from the text file to saved vectors. Each peer runs once."""

import sys

import numpy as np
import pytest

import wvbench
from wvbench.core.threads import thread_count

pytest.importorskip("torch")

FLAGS = (
    "--dim",
    "100",
    "--window",
    "5",
    "--negative",
    "5",
    "--sample",
    "1e-4",
    "--min-count",
    "5",
    "--epochs",
    "3",
)
GENSIM = """
import sys, gensim.models
kind, skipgram, alpha, corpus, output, threads = sys.argv[1:]
model = getattr(gensim.models, kind)(
    corpus_file=corpus, sg=int(skipgram), alpha=float(alpha), workers=int(threads),
    vector_size=100, window=5, negative=5, sample=1e-4, min_count=5, epochs=3,
)
if kind == "FastText":
    gensim.models.fasttext.save_facebook_model(model, output)
else:
    model.wv.save_word2vec_format(output, binary=True)
"""
FASTTEXT = """
import sys, fasttext
corpus, output, threads = sys.argv[1:]
fasttext.train_unsupervised(
    corpus, "skipgram", thread=int(threads), dim=100, ws=5, neg=5, t=1e-4, minCount=5, epoch=3, verbose=0
).save_model(output)
"""


@pytest.fixture(scope="module")
def corpus(bench_data, tmp_path_factory):
    """Without real data, two million words drawn by Zipf's law. Those give times, but no scores."""
    if bench_data:
        return bench_data / "corpus.txt"
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list("etaoinshrdlucm"), 7)) for _ in range(30_000)])
    weights = 1 / np.arange(1, len(words) + 1)
    path = tmp_path_factory.mktemp("training") / "corpus.txt"
    np.savetxt(path, random.choice(words, (100_000, 20), p=weights / weights.sum()), fmt="%s")
    return path


def ours(corpus, output, *flags):
    return [sys.executable, "-m", "wvbench", "train", corpus, "-o", output, *FLAGS, *flags]


def peer(script, *arguments):
    return [sys.executable, "-c", script, *arguments, thread_count()]


def four_scores(path):
    """WS-353, SimLex, MEN, and 3CosAdd over the 30,000 most frequent words."""
    vectors = wvbench.load(path)
    pairs = wvbench.evaluate(vectors, ["wordsim353", "simlex999", "men"])
    analogies = wvbench.evaluate(vectors, ["google"], wvbench.Protocol(row_limit=30_000))
    scores = [suite.score for result in (pairs, analogies) for suite in result.suites.values()]
    return " / ".join(f"{score:.3f}" for score in scores) + f", mean {np.mean(scores):.3f}"


def rare_words(path):
    score = wvbench.evaluate(path, ["rw"], wvbench.Protocol(uncovered="zero"))["rw"].score
    return "Rare Words " + ("unavailable" if score is None else f"{score:.3f}")


def quality(folder, *measures):
    models = sorted(folder.glob("*.bin"), reverse=True)
    return "; ".join(f"{path.stem} {', '.join(measure(path) for measure in measures)}" for path in models)


@pytest.mark.parametrize(("model", "alpha"), [("skipgram", 0.05), ("cbow", 0.075)], ids=["skipgram", "cbow"])
def test_words(race, corpus, bench_data, tmp_path, model, alpha):
    """gensim gets the learning rate that suits it best on the real corpus, not its default."""
    race(
        f"train {model}",
        ours(corpus, tmp_path / "wvbench.bin", "--model", model),
        {
            "gensim": peer(
                GENSIM, "Word2Vec", int(model == "skipgram"), alpha, corpus, tmp_path / "gensim.bin"
            )
        },
        note=lambda: quality(tmp_path, four_scores, rare_words) if bench_data else "",
    )


def test_ngrams(race, corpus, bench_data, tmp_path):
    pytest.importorskip("fasttext")
    race(
        "train character n-grams",
        ours(corpus, tmp_path / "wvbench.bin", "--subword", "ngram"),
        {
            "fastText": peer(FASTTEXT, corpus, tmp_path / "fastText.bin"),
            "gensim": peer(GENSIM, "FastText", 1, 0.05, corpus, tmp_path / "gensim.bin"),
        },
        rounds=1,
        note=lambda: quality(tmp_path, four_scores, rare_words) if bench_data else "",
    )
    for model in tmp_path.glob("*.bin"):  # 800 MB each
        model.unlink()
