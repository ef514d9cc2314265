"""Each fault, at several strengths, is the top finding; sound vectors have none."""

import json

import numpy as np
import pytest

import wvbench
from wvbench import Protocol, Vectors


@pytest.fixture(scope="module")
def diagnose():
    suites = wvbench.load_suites(["wordsim353", "simlex999", "men"])
    return lambda words, matrix, **protocol: wvbench.diagnose(
        Vectors(words, matrix), suites, Protocol(resamples=100, **protocol)
    )


@pytest.fixture
def table(good_vectors):
    return good_vectors.words, good_vectors.matrix


def kinds(diagnosis):
    return [finding.kind for finding in diagnosis.findings]


def test_sound_vectors_have_no_findings_and_the_scores_of_evaluate(good_vectors, good_result, tmp_path):
    diagnosis = wvbench.diagnose(good_vectors)
    assert diagnosis.findings == []
    assert repr(diagnosis).startswith("good: nothing found.")
    assert diagnosis.result.to_dict() == good_result.to_dict()
    diagnosis.save(tmp_path / "diagnosis.json")
    saved = json.loads((tmp_path / "diagnosis.json").read_text(), parse_constant=pytest.fail)
    assert saved["findings"] == []
    assert saved["result"]["suites"]["men"]["score"] == good_result["men"].score


def test_harmless_changes_raise_no_alarm(diagnose, table):
    words, matrix = table
    order = np.argsort(words)
    noise = np.random.default_rng(0).normal(size=matrix.shape) * matrix.std() / 2
    assert not diagnose([words[row] for row in order], matrix[order]).findings
    assert not diagnose(words, matrix * 1e-6 + noise * 1e-6).findings
    assert not diagnose(words + [word.upper() for word in words], np.r_[matrix, matrix]).findings
    assert not diagnose(["<pad>", *words], np.r_[matrix[:1] * 0, matrix]).findings


@pytest.mark.parametrize("rows", [100, 1000, 2500])
def test_a_short_vocabulary(diagnose, table, rows):
    (finding,) = diagnose(*(part[:rows] for part in table)).findings
    assert finding.kind == "absent"
    assert f"only {rows:,} words" in finding.title


@pytest.mark.parametrize(
    ("form", "flags"),
    [
        ("/c/en/{}", "--strip-prefix /c/en/"),
        ("{}_NOUN", "--strip-tag _"),
        ("en:{}|VERB", "--strip-prefix en: --strip-tag '|'"),
    ],
)
def test_decorated_keys(diagnose, table, form, flags):
    (finding,) = diagnose(list(map(form.format, table[0])), table[1]).findings
    assert (finding.kind, finding.remedy) == ("keys", f"Pass {flags}")


@pytest.mark.parametrize("offset", [1, -1, 2, 50])
def test_shifted_rows(diagnose, table, offset):
    diagnosis = diagnose(table[0], np.roll(table[1], offset, axis=0))
    assert kinds(diagnosis) == ["shift"]
    assert (diagnosis.health.correlation.shift.offset, diagnosis.health.correlation.shift.from_row) == (
        offset,
        1,
    )


def test_a_word_lost_half_way_down_the_list(diagnose, table):
    words, matrix = table
    diagnosis = diagnose(words[:2000] + words[2001:], matrix[:-1])
    assert kinds(diagnosis) == ["shift"]
    assert diagnosis.health.correlation.shift.from_row == pytest.approx(2000, abs=250)


@pytest.mark.parametrize("every", [1, 3, 20])
def test_zeroed_rows(diagnose, table, every):
    matrix = table[1].copy()
    matrix[::every] = 0
    diagnosis = diagnose(table[0], matrix)
    assert kinds(diagnosis) == ["zero"]
    assert diagnosis.health.zero_rows == len(matrix[::every])
    assert {each.cause for each in diagnosis.missing} == {"zero"}


@pytest.mark.parametrize("constant", [0.2, -3, 1000, np.random.default_rng(0).normal(size=48)])
def test_an_added_constant(diagnose, table, constant):
    assert kinds(diagnose(table[0], table[1] + constant)) == ["offset"]


def test_untrained_is_told_from_shuffled(diagnose, table):
    words, matrix = table
    random = np.random.default_rng(0)
    (untrained,) = diagnose(words, random.uniform(-1, 1, matrix.shape)).findings
    (shuffled,) = diagnose(words, random.permutation(matrix * np.linspace(0.5, 2, 48))).findings
    assert "untrained" in untrained.title
    assert "shuffled" in shuffled.title


def test_repeated_rows_a_rogue_column_and_diverged_rows(diagnose, table):
    words, matrix = table
    repeated, diverged = matrix.copy(), matrix.copy()
    repeated[::4] = matrix[1]
    diverged[:5] *= 1e30
    assert kinds(diagnose(words, repeated)) == ["repeated"]
    assert kinds(diagnose(words, matrix * np.r_[20, np.ones(47)])) == ["component"]
    assert kinds(diagnose(words, diverged)) == ["norms"]


def test_two_faults_are_listed_by_what_they_cost(diagnose, table):
    matrix = table[1].copy()
    matrix[::20] = 0
    assert kinds(diagnose(table[0], matrix, row_limit=1500)) == ["row-limit", "zero"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("matrix", [[[1.0]], [[0.0, 0.0]], [[1.0, 2.0], [1.0, 2.0]]])
def test_the_smallest_tables(matrix):
    diagnosis = wvbench.diagnose(Vectors(["cat", "dog"][: len(matrix)], matrix), "rg65")
    assert kinds(diagnosis) == ["absent"]
    json.dumps(diagnosis.to_dict(), allow_nan=False)
