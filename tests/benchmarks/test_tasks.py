"""The further tasks, in memory, beside their peers or the loop that a user would write.

vecto and WEFE pin old versions of NumPy and SciPy, but run on new ones: install them with --no-deps.
"""

import re
import sys
import time
from unittest.mock import MagicMock

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from scipy.stats import spearmanr
from scipy.stats.contingency import crosstab

import wvbench
from wvbench.core.lookup import Lookup
from wvbench.core.vectors import unit_rows
from wvbench.running.evaluation import score
from wvbench.running.run import Run
from wvbench.tasks import registry
from wvbench.tasks.analogy.relations import RELATION_METHODS, add_relation_scores
from wvbench.tasks.scores import SuiteResult

gensim = pytest.importorskip("gensim")


@pytest.fixture(scope="module")
def glove(inputs):
    return wvbench.load(inputs("glove.6B.50d.txt"))


@pytest.fixture(scope="module")
def common(glove):
    """Plain words, which any table layout can hold."""
    return [word for word in glove.words if word.isalnum()][:100_000]


def keyed(vectors):
    table = gensim.models.KeyedVectors(vectors.dim)
    table.add_vectors(vectors.words, vectors.matrix)
    table.fill_norms()
    return table


def downloaded(name):
    [suite] = wvbench.load_suites(name)
    if suite.problem:
        pytest.skip(suite.problem)
    return suite


def written(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return wvbench.load_suites(path)[0]


def scaled(job, factor, cost):
    """The cost of a peer that is timed on a part of the work."""

    def timed():
        start = time.perf_counter()
        job()
        return cost(factor * (time.perf_counter() - start))

    return timed


def test_bats_by_whole_relations(race, glove, cost, monkeypatch):
    # On import, vecto downloads a sentence splitter that analogies do not use.
    monkeypatch.setitem(sys.modules, "nltk", MagicMock())
    analogy = pytest.importorskip("vecto.benchmarks.analogy.analogy")
    embeddings = pytest.importorskip("vecto.embeddings.dense").WordEmbeddingsDense()
    embeddings.vocabulary = pytest.importorskip("vecto.vocabulary").Vocabulary()
    embeddings.vocabulary.lst_words, embeddings.vocabulary.dic_words_ids = glove.words, glove.index
    embeddings.matrix = glove.matrix.copy()
    embeddings.normalize()
    suite = downloaded("bats")

    def vecto():
        for method in "3CosAvg", "LRCos":
            benchmark = analogy.Analogy(method)
            for section in range(0, 40, 10):
                benchmark.solver = analogy.select_method(method)(embeddings, exclude=True)
                benchmark.run_category([pair[1:] for pair in suite.data.pairs if pair.section == section])

    run = Run.of(suite, None, analogy_methods=RELATION_METHODS).prepared()
    options = registry.named("analogy").options({**run.extras, **run.protocol.settings()})

    def ours():
        lookup = Lookup(glove, run.protocol)
        add_relation_scores(SuiteResult.unavailable(""), suite.data, lookup, lookup, options)

    def whole():
        start = time.perf_counter()
        score(Lookup(glove, run.protocol), run)
        return f"{time.perf_counter() - start:.1f} s with 3CosAdd and 3CosMul on all 98,000 questions"

    peers = {"vecto (4 files x 10)": scaled(vecto, 10, cost)}
    race("BATS by 3CosAvg and LRCos, GloVe 50d", ours, peers, rounds=1, note=whole)


def test_weat(race, glove, cost):
    metrics, query = pytest.importorskip("wefe.metrics"), pytest.importorskip("wefe.query")
    model = pytest.importorskip("wefe.word_embedding_model").WordEmbeddingModel(keyed(glove))
    suite = downloaded("weat")
    lists = [[word.lower() for word in words] for words in suite.data["weat6"]]

    def wefe():
        asked = query.Query(lists[:2], lists[2:])
        metrics.WEAT().run_query(asked, model, calculate_p_value=True, p_value_iterations=1000)

    peers = {"WEFE (1,000 draws of one small test x 10)": scaled(wefe, 10, cost)}
    race("WEAT, ten tests, up to 100,000 splits each", lambda: wvbench.evaluate(glove, suite), peers)


@pytest.mark.parametrize("name", ["glove.6B.50d.txt", "lg-300k.bin"])
def test_retrieval(race, inputs, cost, name, tmp_path):
    """Half of the queries have a near item. The others have a random one, which takes a second pass."""
    vectors = wvbench.load(inputs(name))
    table, words = keyed(vectors), [word for word in vectors.words[:30_000] if word.isalnum()]
    queries = words[1000:6000]
    unit = unit_rows(np.array([vectors[word] for word in words]))
    near = np.argpartition(-unit[1000:3500] @ unit.T, 3)[:, 3]
    items = [words[row] for row in near] + words[-2500:]
    suite = written(
        tmp_path / "queries.csv", ["query,item", *map(",".join, zip(queries, items, strict=True))]
    )
    peer = scaled(lambda: [table.most_similar(query, topn=100) for query in queries[::10]], 10, cost)
    peers = {"gensim most_similar (500 x 10)": peer}
    race(f"retrieval, 5,000 queries, {name}", lambda: wvbench.evaluate(vectors, suite), peers)


def test_categorisation(race, glove):
    suite = downloaded("battig")

    def loop():
        rows = [row for row in suite.data if row["word"].lower() in glove]
        categories = [row["category"] for row in rows]
        tree = ward(unit_rows(np.array([glove[row["word"].lower()] for row in rows])))
        return crosstab(fcluster(tree, len(set(categories)), "maxclust"), categories).count.max(axis=1).sum()

    race("battig, with its interval and chance", lambda: wvbench.evaluate(glove, suite), {"SciPy": loop})


def test_outliers(race, glove):
    suite = downloaded("wikisem500")

    def embed(term):
        parts = [glove[word] for word in term.lower().split("_") if word in glove]
        return np.mean(parts, axis=0) if parts else None

    def loop():
        last = []
        for group in suite.data:
            members = [vector for word in group.words if (vector := embed(word)) is not None]
            for outlier in group.outliers:
                if (vector := embed(outlier)) is not None and len(members) > 1:
                    case = np.array([*members, vector])
                    case /= np.linalg.norm(case, axis=1, keepdims=True)
                    last.append((case @ case.T).sum(axis=1).argmin() == len(members))
        return np.mean(last)

    race("wikisem500, with intervals", lambda: wvbench.evaluate(glove, suite), {"plain loop": loop})


def test_sentence_similarity(race, glove):
    suite = downloaded("sick")

    def embed(text):
        return np.mean([glove[word] for word in re.findall(r"\w+", text.lower()) if word in glove], axis=0)

    def loop(resamples=0):
        pairs = zip(map(embed, suite.data.first), map(embed, suite.data.second), strict=True)
        cosines = np.array(
            [one @ other / np.linalg.norm(one) / np.linalg.norm(other) for one, other in pairs]
        )
        ratings = np.array(suite.data.scores)
        draws = np.random.default_rng(0).integers(len(ratings), size=(resamples, len(ratings)))
        return [spearmanr(cosines[drawn], ratings[drawn]) for drawn in [slice(None), *draws]]

    peers = {"plain loop": loop, "with a bootstrap": lambda: loop(1000)}
    race("sick, with intervals", lambda: wvbench.evaluate(glove, suite), peers)


def test_analogies_of_many_words(race, glove, common, tmp_path):
    questions = np.random.default_rng(0).permutation(common[:20_000]).reshape(-1, 4)
    suite = written(tmp_path / "wide.txt", [": all", *map(" ".join, questions)])

    def product():
        unit = unit_rows(glove.matrix)
        for batch in np.array_split(np.vectorize(glove.index.get)(questions[:, :3]), 20):
            scores = (unit[batch[:, 1]] - unit[batch[:, 0]] + unit[batch[:, 2]]) @ unit.T
            np.put_along_axis(scores, batch, -np.inf, axis=1)
            scores.argmax(axis=1)

    peers = {"batched product, 3CosAdd alone": product}
    race(
        "5,000 analogies of 20,000 words, GloVe 50d", lambda: wvbench.evaluate(glove, suite), peers, rounds=1
    )


@pytest.mark.parametrize(
    ("header", "size"),
    [("word,category", 5000), ("word,category", 50_000), ("query,item", 10_000), ("query,item", 100_000)],
)
def test_growth(race, inputs, common, header, size, tmp_path):
    """As whole commands, for their peak memory. The items are random, which is the slowest case."""
    others = [f"kind{row % 100}" for row in range(size)] if "category" in header else common[::-1]
    (tmp_path / "large.csv").write_text(
        "\n".join([header, *map(",".join, zip(common[:size], others, strict=False))]), "utf-8"
    )
    command = [
        sys.executable,
        "-m",
        "wvbench",
        "evaluate",
        inputs("glove.6B.50d.txt"),
        "--suite",
        tmp_path / "large.csv",
    ]
    race(f"{size:,} rows of {header}, GloVe 50d", command, rounds=1)
