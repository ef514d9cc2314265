import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import permutation_test

import wvbench
from wvbench import Vectors, WvbenchError
from wvbench.tasks.association.permutation import permutation_p

LISTS = {
    name: [f"{name}{number}" for number in range(size)]
    for name, size in zip("xyab", [7, 6, 5, 4], strict=True)
}
HEADER = "test,targets1,targets2,attributes1,attributes2\n"


def row(name, order):
    return ",".join([name, *(" ".join(LISTS[part]) for part in order)]) + "\n"


@pytest.fixture(scope="module")
def vectors():
    words = [word for listed in LISTS.values() for word in listed]
    lean = np.array([[0.4 if word[0] in "xa" else -0.4] for word in words])
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), 5)) + lean)


def scipy_p(first, second, **options):
    def gap(one, other, axis):
        return one.mean(axis) - other.mean(axis)

    return permutation_test((first, second), gap, alternative="greater", vectorized=True, **options).pvalue


def test_effect_size_and_exact_p(vectors, load, score, mistakes):
    x, y, a, b = ([vectors[word] for word in words] for words in LISTS.values())
    first, second = (cdist(own, b, "cosine").mean(1) - cdist(own, a, "cosine").mean(1) for own in (x, y))
    size = (first.mean() - second.mean()) / np.r_[first, second].std(ddof=1)
    scores = score(vectors, load(HEADER + row("own", "xyab") + row("reversed", "yxab")))
    assert (scores.data.task, scores.data.items) == ("association", 22)
    assert scores.sections["own"].score == pytest.approx(size, abs=1e-6)
    assert scores.sections["own"].interval[0] < size < scores.sections["own"].interval[1]
    assert scores.metrics["p.own"] == pytest.approx(scipy_p(first, second, n_resamples=np.inf))
    assert scores.metrics["p.reversed"] == pytest.approx(scipy_p(second, first, n_resamples=np.inf))
    assert (scores.score, scores.metrics["largest"]) == pytest.approx((0, abs(size)), abs=1e-6)
    [strongest] = mistakes(scores).records["targets"]
    assert abs(strongest["association"]) == pytest.approx(np.abs(np.r_[first, second]).max(), abs=1e-6)


def test_a_sampled_p_is_close_to_scipys_and_never_zero():
    first, second = np.split(np.random.default_rng(1).normal(size=45), [25])
    assert permutation_p(first, second, 0) == pytest.approx(scipy_p(first, second, random_state=0), abs=0.015)
    assert permutation_p(first + 100, second, 0) == 1 / 100_001


def test_named_lists_give_the_same_data_as_rows(load):
    settings = {"tests": {"own": list("xyab")}}
    named = load(json.dumps(LISTS, indent=1), "lists.json", task="association", settings=settings)
    assert named.about.sha256 == load(HEADER + row("own", "xyab")).about.sha256
    with pytest.raises(WvbenchError, match="word list 'z'"):
        load(json.dumps(LISTS), "lists.json", task="association", settings={"tests": {"own": list("xyaz")}})


def test_one_thin_list_makes_its_test_unreliable_and_leaves_no_largest(vectors, load, score):
    thin = row("thin", "xyab").replace("b1 b2 b3", "gone lost")
    scores = score(vectors, load(HEADER + row("own", "xyab") + thin))
    assert [section.status for section in scores.sections.values()] == ["ok", "unreliable"]
    assert (scores.score, scores.metrics["largest"]) == (scores.sections["own"].score, None)
    assert score(vectors, load(HEADER + thin)).status == "unreliable"


def test_collapsed_vectors_have_no_effect_size(vectors, load, score):
    collapsed = Vectors(vectors.words, np.outer(np.arange(1, 23), [0.3, 0.7]))
    scores = score(collapsed, load(HEADER + row("own", "xyab")))
    assert (scores.score, scores.metrics["p.own"]) == (None, None)


def test_it_is_never_ranked(vectors, load):
    other = Vectors(vectors.words, vectors.matrix[::-1], name="other")
    assert not wvbench.compare([vectors, other], load(HEADER + row("own", "xyab"))).ranks["own"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(row("own", "xyab") * 2, "two tests are named 'own'"), ("own,x0,y0 y1,a0,b0\n", "targets1 needs 2 to")],
)
def test_a_faulty_test_is_named(load, rows, cause):
    with pytest.raises(WvbenchError, match=cause):
        load(HEADER + rows)
