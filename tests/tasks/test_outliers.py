import numpy as np
import pytest
from scipy.spatial.distance import pdist

from wvbench import Vectors, WvbenchError

FRUIT = Vectors(["apple", "pear", "plum", "car", "red"], [[1, 0], [1, 0.1], [1, 0.2], [0, 1], [9, 0]])


def test_scores_follow_the_compactness_of_the_set_without_each_word(load, score):
    """The definition of Camacho-Collados and Navigli (2016)."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(20, 1, 6)) + random.normal(size=(20, 9, 6)) * ([[0.6]] * 6 + [[1.5]] * 3)
    names = np.array([f"w{row}" for row in range(180)]).reshape(20, 9)
    rows = [f'"{[*words[:6], "unknown"]}",{"|".join(words[6:])}\n' for words in names.tolist()]
    positions = []
    for group in matrix:
        for outlier in group[6:]:
            case = np.vstack([group[:6], outlier])
            compactness = np.array([-pdist(np.delete(case, word, 0), "cosine").mean() for word in range(7)])
            positions.append(np.mean(compactness[:6] < compactness[6]))
    scores = score(Vectors(names.ravel(), matrix.reshape(-1, 6)), load("words,outliers\n" + "".join(rows)))
    assert (scores.data.task, scores.data.items, scores.covered) == ("outliers", 60, 60)
    assert 0.2 < scores.score == pytest.approx(np.mean(np.equal(positions, 1)))
    assert scores.metrics["opp"] == pytest.approx(np.mean(positions))
    assert scores.items.clusters().tolist() == np.repeat(np.arange(20), 3).tolist()
    assert scores.items.chance == 1 / 8


def test_a_tie_goes_against_the_model(load, score):
    collapsed = Vectors(FRUIT.words, np.outer([1, 3, 7, 0.1, 2], [0.3, 0.7]))
    assert score(collapsed, load("words,outliers\napple pear plum,car\n")).metrics == {
        "accuracy": 0,
        "opp": 0,
    }


def test_a_case_needs_its_outlier_and_two_words(load, score):
    scores = score(FRUIT, load("words,outliers\napple pear kiwi,car bus\napple kiwi,car\nfig kiwi,car\n"))
    assert scores.items.covered.tolist() == [True, False, False, False]
    assert (scores.score, scores.status) == (1, "unreliable")


def test_a_phrase_is_the_mean_of_its_known_raw_vectors(load, score, mistakes):
    suite = load('words,outliers\n"apple, pear, plum",red sports car\n"apple, pear, plum",sports car\n')
    scores = score(FRUIT, suite)
    assert scores.items.values.tolist() == [0, 1]
    assert mistakes(scores).table.rows[0][:2] == ["own", "red sports car"]
    assert score(FRUIT, suite, phrases="off").covered == 0


def test_a_group_of_one_word_is_refused(load):
    with pytest.raises(WvbenchError, match="the row of 'apple' has 1 words"):
        load("words,outliers\napple,car\n")
