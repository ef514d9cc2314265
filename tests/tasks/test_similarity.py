import numpy as np
import pytest
import scipy.stats

import wvbench
from wvbench import Protocol

ANGLES = {"a": 0, "b": 0.3, "c": 0.9, "d": 1.4, "e": 2.5, "twin": 0}
VECTORS = {word: [np.cos(angle), np.sin(angle)] for word, angle in ANGLES.items()}


@pytest.fixture
def score(tmp_path):
    def run(lines, vectors=VECTORS, **fields):
        (tmp_path / "pairs.txt").write_text("\n".join(lines))
        return wvbench.evaluate(vectors, tmp_path / "pairs.txt", Protocol(**fields))["pairs"]

    return run


def test_identical_means_equal_strings_and_never_equal_rows(score):
    lines = ["a A 9", "x X 9", "a twin 8", "a b 7", "a c 3"]
    assert (score(lines).total, score(lines).removed, score(lines).coverage) == (3, 2, 1)
    assert score(lines, identical_pairs="keep").total == 5


@pytest.mark.parametrize("uncovered", ["drop", "zero", "mean"])
def test_uncovered_pairs_never_raise_coverage(score, uncovered):
    scores = score(["a b 7", "a c 3", "a d 5", "a e 1", "a x 9"], uncovered=uncovered)
    mean = np.mean(list(VECTORS.values()), axis=0)
    cosines = [
        *np.cos([0.3, 0.9, 1.4, 2.5]),
        *{"drop": [], "zero": [0], "mean": [mean[0] / np.hypot(*mean)]}[uncovered],
    ]
    human = [7, 3, 5, 1, 9][: len(cosines)]
    assert scores.coverage == 0.8
    assert scores.score == pytest.approx(scipy.stats.spearmanr(human, cosines).statistic)
    assert scores.metrics["pearson"] == pytest.approx(scipy.stats.pearsonr(human, cosines).statistic)


@pytest.mark.parametrize(
    ("covered", "status", "note"),
    [(70, "ok", ""), (69, "unreliable", "under 70%"), (49, "unreliable", "min_count")],
)
def test_status_follows_coverage(score, covered, status, note):
    scores = score([f"a {'bcd'[line % 3] if line < covered else 'x'} {line * 7 % 10}" for line in range(100)])
    assert scores.status == status
    assert note in " ".join(scores.notes)
    assert bool(scores.notes) == bool(note)


@pytest.mark.parametrize(
    "lines",
    [["a b 1", "a c 2"], ["a b 1", "a c 1", "a d 1"], ["x y 1", "y z 2", "z x 3"], ["a a 1", "b b 2"]],
)
def test_no_score_is_null_and_explained(score, lines):
    scores = score(lines)
    assert (scores.score, scores.interval, scores.trusted) == (None, None, False)
    assert scores.notes


def test_the_interval_is_scipys_percentile_bootstrap(good_result):
    items = good_result.to_frame("wordsim353")
    expected = scipy.stats.bootstrap(
        (items.human, items.cosine),
        lambda x, y: scipy.stats.spearmanr(x, y).statistic,
        paired=True,
        method="percentile",
        n_resamples=1000,
        random_state=0,  # the oldest SciPy that is supported has no `rng`
    ).confidence_interval
    assert good_result["wordsim353"].interval == pytest.approx(tuple(expected), abs=0.015)


@pytest.mark.parametrize(
    ("key", "flag"), [("/c/en/{}", "--strip-prefix /c/en/"), ("{}_NOUN", "--strip-tag _")]
)
def test_a_run_that_covers_nothing_names_the_option_that_mends_it(good_vectors, good_result, key, flag):
    vectors = wvbench.Vectors(map(key.format, good_vectors.words), good_vectors.matrix)
    assert flag in wvbench.evaluate(vectors, "rg65")["rg65"].notes[-1]
    field, value = flag[2:].replace("-", "_").split()
    mended = wvbench.evaluate(vectors, ["rg65", "google"], Protocol(**{field: value}))
    assert [mended[name].score for name in mended.suites] == [
        good_result[name].score for name in mended.suites
    ]
    assert value in mended.protocol.signature
