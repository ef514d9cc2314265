"""Whole processes on all cores, from the text file to saved vectors. Each peer runs once."""

import json
import shutil
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import reference_models
import wvbench
from wvbench.core.threads import thread_count

pytest.importorskip("torch")

USUAL = {"dim": 100, "window": 5, "negative": 5, "sample": 1e-4, "min_count": 5, "epochs": 3}
GENSIM = """
import json, sys, gensim.models
kind, corpus, output, options = sys.argv[1:]
model = getattr(gensim.models, kind)(corpus_file=corpus, **json.loads(options))
if kind == "FastText":
    gensim.models.fasttext.save_facebook_model(model, output)
else:
    model.wv.save_word2vec_format(output, binary=True)
"""
FASTTEXT = """
import sys, fasttext
corpus, output, dim, threads = sys.argv[1:]
fasttext.train_unsupervised(
    corpus, "skipgram", thread=int(threads), dim=int(dim), ws=5, neg=5, t=1e-4, minCount=5, epoch=3, verbose=0
).save_model(output)
"""
STANFORD = """
set -e; tools=$1 corpus=$2 threads=$4; cd "$3"
"$tools/vocab_count" -min-count 5 -verbose 0 <"$corpus" >vocabulary
"$tools/cooccur" -vocab-file vocabulary -window-size 10 -verbose 0 <"$corpus" >counts
"$tools/shuffle" -verbose 0 <counts >shuffled
"$tools/glove" -input-file shuffled -vocab-file vocabulary -save-file Stanford -threads "$threads" \\
    -vector-size 100 -x-max 10 -iter 15 -verbose 0
rm counts shuffled
"""
# Each job's settings, and the learning rate that suits gensim best on the real corpus.
JOBS = {
    "skipgram": ({}, 0.05),
    "skipgram-300": ({"dim": 300}, 0.05),
    "skipgram-window-2": ({"window": 2}, 0.05),
    "skipgram-window-10": ({"window": 10}, 0.05),
    "skipgram-15-negatives": ({"negative": 15}, 0.05),
    "skipgram-hierarchical": ({"objective": "hierarchical"}, 0.025),
    "cbow": ({"model": "cbow"}, 0.075),
    "cbow-300": ({"model": "cbow", "dim": 300}, 0.075),
    "cbow-hierarchical": ({"model": "cbow", "objective": "hierarchical"}, 0.05),
}


@pytest.fixture(scope="module")
def corpus(bench_data, tmp_path_factory):
    """Without real data, two million words drawn by Zipf's law. Those give times, but no scores."""
    if bench_data:
        return (bench_data / "corpus.txt").absolute()
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list("etaoinshrdlucm"), 7)) for _ in range(30_000)])
    weights = 1 / np.arange(1, len(words) + 1)
    path = tmp_path_factory.mktemp("training") / "corpus.txt"
    np.savetxt(path, random.choice(words, (100_000, 20), p=weights / weights.sum()), fmt="%s")
    return path


@pytest.fixture
def models(tmp_path):
    """A folder for the trained models, which can take gigabytes."""
    (folder := tmp_path / "models").mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def scores(bench_data, models):
    """The note that gives each model's quality."""

    def note():
        paths = sorted([*models.glob("*.bin"), *models.glob("*.txt")], reverse=True) if bench_data else []
        return "; ".join(f"{path.stem} {four_scores(path)}, {rare_words(path)}" for path in paths)

    return note


def ours(corpus, models, **settings):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (USUAL | settings).items()]
    return [sys.executable, "-m", "wvbench", "train", corpus, "-o", models / "wvbench.bin", *flags]


def gensim(corpus, models, alpha, model="skipgram", objective="negative", subword="none", **settings):
    options = USUAL | settings | {"alpha": alpha, "sg": int(model == "skipgram"), "workers": thread_count()}
    options["vector_size"] = options.pop("dim")
    if objective == "hierarchical":
        options |= {"hs": 1, "negative": 0}
    kind = "FastText" if subword == "ngram" else "Word2Vec"
    return [sys.executable, "-c", GENSIM, kind, corpus, models / "gensim.bin", json.dumps(options)]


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


@pytest.fixture
def race_gensim(race, models, scores):
    def run(title, corpus, alpha, rounds=1, **settings):
        peers = {"gensim": gensim(corpus, models, alpha, **settings)}
        race(f"train {title}", ours(corpus, models, **settings), peers, rounds=rounds, note=scores)

    return run


@pytest.mark.parametrize("job", JOBS)
def test_words(race_gensim, corpus, job):
    settings, alpha = JOBS[job]
    race_gensim(job, corpus, alpha, **settings)


def test_small_corpus(race_gensim, corpus, bench_data, tmp_path):
    """Two million tokens, at the default number of epochs."""
    with corpus.open("rb") as lines:
        (tmp_path / "small.txt").write_bytes(b"".join(islice(lines, 0, None, 9 if bench_data else 1)))
    race_gensim("cbow on 2M tokens", tmp_path / "small.txt", 0.15, rounds=3, model="cbow", epochs=5)


def test_million_words(race_gensim, corpus, tmp_path):
    """The corpus, with a million made-up words that each occur five times."""
    path = shutil.copyfile(corpus, tmp_path / "million.txt")
    with path.open("a") as file:
        np.savetxt(file, np.random.default_rng(0).permutation(5 * 10**6).reshape(-1, 20) // 5, fmt="w%d")
    race_gensim("skipgram on a vocabulary of a million", path, 0.05)


@pytest.mark.parametrize("dim", [100, 300])
def test_ngrams(race, corpus, models, scores, dim):
    pytest.importorskip("fasttext")
    peers = {
        "fastText": [sys.executable, "-c", FASTTEXT, corpus, models / "fastText.bin", dim, thread_count()],
        "gensim": gensim(corpus, models, 0.05, subword="ngram", dim=dim),
    }
    job = ours(corpus, models, subword="ngram", dim=dim)
    race(f"train character n-grams, dimension {dim}", job, peers, rounds=1, note=scores)


def test_glove(race, corpus, models, scores, request):
    """The peer is stanfordnlp/GloVe, if --stanford-glove names the `build` folder that its `make` fills."""
    peers = {}
    if tools := request.config.getoption("--stanford-glove", None):
        arguments = Path(tools).absolute(), corpus, models, thread_count()
        peers["Stanford's C"] = ["sh", "-c", STANFORD, "sh", *arguments]
    job = ours(corpus, models, model="glove", window=10, x_max=10, epochs=15)
    race("train glove", job, peers, rounds=1, note=scores)


@pytest.mark.parametrize("job", ["skipgram", "skipgram-300", "skipgram-hierarchical", "cbow"])
def test_gpu(race, corpus, models, scores, job):
    """The pace of the last epoch, since starting CUDA takes longer than training on this corpus."""
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    lines, settings = [], USUAL | JOBS[job][0] | {"device": "cuda"}

    def train():
        reference_models.train(corpus, models / "wvbench.bin", report=lines.append, **settings)

    race(f"train {job} on a GPU", train, rounds=1, note=lambda: f"{lines[-1].split(', ')[-1]}; {scores()}")
