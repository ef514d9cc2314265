import numpy as np
import pytest

import wvbench
from wvbench.io.files import package_data

gensim = pytest.importorskip("gensim")
DATA = package_data("suites") / "data"
LIMIT = 4500


@pytest.fixture(scope="module")
def cased(good_vectors):
    """Shuffled case variants with vectors of their own, some of them beyond the row limit."""
    random = np.random.default_rng(3)
    words, matrix = good_vectors.words, good_vectors.matrix
    words = words + [word.title() for word in words[::2]] + [word.upper() for word in words[::5]]
    matrix = np.concatenate([matrix, matrix[::2], matrix[::5]])
    matrix = matrix + random.normal(size=matrix.shape) / 20
    order = random.permutation(len(words))
    keyed = gensim.models.KeyedVectors(good_vectors.dim)
    keyed.add_vectors([words[row] for row in order], matrix[order])
    return keyed


@pytest.fixture(scope="module")
def result(cased):
    return wvbench.evaluate(cased, protocol=wvbench.Protocol.preset("gensim", row_limit=LIMIT))


@pytest.mark.parametrize(
    ("suite", "file"),
    [
        ("wordsim353", "wordsim353.tsv"),
        ("simlex999", "simlex999.txt"),
        ("men", "men.txt"),
        ("rg65", "rg65.txt"),
    ],
)
def test_similarity(cased, result, suite, file):
    pearson, spearman, missing = cased.evaluate_word_pairs(DATA / file, delimiter=None, restrict_vocab=LIMIT)
    assert result[suite].score == pytest.approx(spearman[0], abs=1e-5)
    assert result[suite].metrics["pearson"] == pytest.approx(pearson[0], abs=1e-5)
    assert result[suite].coverage == pytest.approx(1 - missing / 100)
    assert result[suite].coverage < 1


def test_3cosadd_in_every_section(cased, result):
    score, sections = cased.evaluate_word_analogies(DATA / "questions-words.txt", restrict_vocab=LIMIT)
    assert 0.2 < result["google"].score == pytest.approx(score)
    for section in sections[:-1]:
        ours, right = result["google"].sections[section["section"]], len(section["correct"])
        assert (ours.covered, round(ours.score * ours.covered)) == (right + len(section["incorrect"]), right)


def test_3cosmul_and_single_queries(good_vectors):
    keyed = gensim.models.KeyedVectors(good_vectors.dim)
    keyed.add_vectors(good_vectors.words, good_vectors.matrix)
    items = wvbench.evaluate(good_vectors, "google", "gensim").to_frame("google")[::40]
    for a, b, c, d, right in items[["a", "b", "c", "d", "3cosmul"]].itertuples(index=False):
        ((word, _),) = keyed.most_similar_cosmul([b.lower(), c.lower()], [a.lower()], topn=1)
        assert right == (word == d.lower())
    assert 0 < items["3cosmul"].mean() < 1

    for ours, theirs in [
        (wvbench.neighbours(good_vectors, "King"), keyed.most_similar("king")),
        (
            wvbench.analogy(good_vectors, "man", "king", "woman", method="3cosmul", protocol="gensim"),
            keyed.most_similar_cosmul(["king", "woman"], ["man"]),
        ),
    ]:
        assert dict(ours) == pytest.approx(dict(theirs), abs=1e-4)
