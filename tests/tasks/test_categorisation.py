import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from scipy.stats.contingency import crosstab

from wvbench import Vectors, WvbenchError
from wvbench.core.vectors import unit_rows
from wvbench.tasks.categorisation.ward import ward_clusters


def partition(labels):
    return {tuple(np.flatnonzero(labels == label)) for label in np.unique(labels)}


def as_rows(categories):
    return "word,category\n" + "".join(f"w{word},kind{kind}\n" for word, kind in enumerate(categories))


def named(matrix):
    return Vectors([f"w{row}" for row in range(len(matrix))], matrix)


@pytest.mark.parametrize("seed", range(8))
def test_the_clusters_are_scipys(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(random.integers(40, 400), random.integers(2, 60)))
    if seed % 2:  # around one hub, which every point wants as its partner
        points = 1 + points * random.uniform(0.01, 0.3, (len(points), 1))
    points = unit_rows(np.concatenate([points, points[:10]]).astype(np.float32))
    count = random.integers(2, 30)
    expected = fcluster(ward(points.astype(float)), count, "maxclust")
    assert partition(ward_clusters(points, count)) == partition(expected)


def test_purity_and_chance_follow_from_the_contingency_table(load, score):
    random = np.random.default_rng(0)
    categories = np.repeat(np.arange(8), 20)
    matrix = random.normal(size=(8, 10))[categories] + random.normal(size=(160, 10))
    scores = score(named(matrix[:150]), load(as_rows(categories)))
    clusters = fcluster(ward(unit_rows(matrix[:150])), 8, "maxclust")

    def purity(labels):
        return crosstab(clusters, labels).count.max(axis=1).sum() / 150

    assert (scores.covered, scores.total, scores.data.items) == (150, 160, 160)
    assert scores.score == pytest.approx(purity(categories[:150]))
    shuffled = np.mean([purity(random.permutation(categories[:150])) for _ in range(200)])
    assert scores.metrics["chance"] == pytest.approx(shuffled, abs=0.01)
    assert scores.items.clusters().tolist() == categories.tolist()
    assert scores.interval[0] < scores.score < scores.interval[1]


@pytest.mark.parametrize(
    "matrix", [np.ones((100, 4)), np.eye(100)[np.random.default_rng(0).permutation(100)]]
)
def test_ties_gain_nothing_from_a_file_that_is_sorted_by_category(load, score, matrix):
    scores = score(named(matrix), load(as_rows(np.repeat(np.arange(5), 20))))
    assert scores.score < scores.metrics["chance"] + 0.08


def test_the_worst_confusion_is_listed(load, score, mistakes):
    matrix = np.repeat([[1, 0, 0], [1, 0.01, 0], [0, 1, 0], [0, 0, 1]], [4, 2, 2, 2], axis=0)
    scores = score(named(matrix), load(as_rows([0] * 4 + [1] * 2 + [2] * 4)))
    assert mistakes(scores).table.rows == [["own", "kind1", "kind0", "2", "w4 and w5"]]


@pytest.mark.parametrize("text", ["a,x\nb,x\n", "x,a\nx,b\ny,c\n"])
def test_one_category_or_swapped_columns_are_refused(load, text):
    with pytest.raises(WvbenchError, match="two or more categories and more words"):
        load(text, task="categorisation")


def test_a_category_that_is_typed_in_several_ways_is_one(load):
    suite = load("word,category\ncarp,fish\ncod,Fish\neel,fish\nlatte,café\nmocha,cafe\u0301.")
    assert [row["category"] for row in suite.data] == ["fish", "fish", "fish", "café", "café"]
