"""Tables that are well formed but weak, shuffled outside the suites, or of another language."""

from itertools import product

import numpy as np
import pytest

import wvbench
from tests.sequences import IDS, product_vectors, sessions
from wvbench import Protocol, Vectors

QUICK = Protocol(resamples=100)


def findings(vectors, suites="men", **options):
    return wvbench.diagnose(vectors, suites, QUICK, **options).findings


def spelled(letters, length, count):
    return ["".join(word) for word, _ in zip(product(letters, repeat=length), range(count), strict=False)]


def test_a_weak_model_is_far_below_the_reference(damaged):
    weak = damaged("weak", noise=2.3)
    weak.training = {"epochs": 1}
    diagnosis = wvbench.diagnose(weak, ["men", "simlex999"], QUICK)
    (finding,) = diagnosis.findings
    assert diagnosis.verdict.startswith("weak: the table has no structural fault, but")
    assert "trained for 1 epoch." in finding.evidence
    assert f"{diagnosis.result['men'].score:.2f} on men" in finding.evidence
    assert "more epochs" in finding.remedy


def test_rows_shuffled_outside_the_suites_show_in_inflections(good_vectors):
    random = np.random.default_rng(0)
    words = [stem + ending for stem in spelled("qxzjv", 6, 1500) for ending in ("", "s")]
    rows = np.repeat(random.normal(size=(1500, 48)), 2, axis=0) + random.normal(size=(3000, 48))

    def with_rows(rows):
        return Vectors(good_vectors.words + words, np.r_[good_vectors.matrix, rows * 0.15])

    assert findings(with_rows(rows)) == []
    assert [finding.kind for finding in findings(with_rows(random.permutation(rows)))] == ["scrambled"]


def test_held_out_sequences_show_shuffled_products():
    heldout, vectors = wvbench.load_heldout(sessions(300)), product_vectors(noise=0.5)
    assert findings(vectors, heldout=heldout) == []
    shuffled = Vectors(IDS, np.random.default_rng(0).permutation(vectors.matrix))
    (finding,) = findings(shuffled, heldout=heldout)
    assert "look shuffled" in finding.title


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (IDS[:300], "No built-in suite fits ids"),
        (spelled("абвгд", 4, 300), "Cyrillic script: try --suite"),
        (spelled("山水火木金", 4, 300), "--suite zh-wordsim240"),
        (spelled("αβγδε", 4, 300), "Greek script, which no further built-in suite is"),
        (spelled("qxzjv", 6, 2500), "wvbench suites --language"),
    ],
)
def test_suites_of_the_models_own_script_are_suggested(words, advice):
    (finding,) = findings(Vectors(words, np.random.default_rng(0).normal(size=(len(words), 8))))
    assert advice in finding.remedy
    assert "--heldout" in finding.remedy


def test_a_function_is_diagnosed_without_a_table(good_vectors):
    diagnosis = wvbench.diagnose(lambda word: good_vectors[word.lower()], "rg65", QUICK)
    assert diagnosis.findings == []
    assert "has no table of words" in str(diagnosis)


def test_one_weak_suite_counts_only_after_a_single_epoch(good_vectors, good_result):
    outside_men = set(good_result["simlex999"].items.words) - set(good_result["men"].items.words)
    rows = [row for row, word in enumerate(good_vectors.words) if word in outside_men]
    matrix = good_vectors.matrix.copy()
    matrix[rows] = matrix[np.random.default_rng(0).permutation(rows)]
    vectors, suites = Vectors(good_vectors.words, matrix), ["men", "simlex999", "rg65"]
    assert "weak" not in [finding.kind for finding in findings(vectors, suites)]
    vectors.training = {"epochs": 1}
    (finding,) = findings(vectors, suites)
    assert "some of its scores are far below" in finding.title


def test_terms_of_several_words_need_their_mean(good_vectors, tmp_path):
    words = good_vectors.words
    lines = [f"{words[row]} {words[row + 1]}\t{words[row + 2]}\t{row}\n" for row in range(30)]
    (tmp_path / "terms.tsv").write_text("".join(lines))
    finding = findings(good_vectors, tmp_path / "terms.tsv")[0]
    assert (finding.kind, finding.remedy) == ("phrases", "Pass --phrases mean")


def test_barely_trained_rows_that_point_one_way_are_weak_and_not_offset(damaged, good_vectors):
    def kinds(vectors):
        direction = np.random.default_rng(0).normal(size=vectors.dim)
        offset = 2.6 * vectors.matrix.std() * direction
        return [finding.kind for finding in findings(Vectors(vectors.words, vectors.matrix + offset))]

    assert kinds(damaged("weak", noise=2.3)) == ["weak"]
    assert kinds(good_vectors) == ["offset"]
