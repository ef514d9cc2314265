import numpy as np
import pytest

import wvbench
from wvbench import Protocol, Vectors
from wvbench.core.vectors import Composer

ROYAL = {
    "man": [1, 0, 0.1],
    "woman": [1, 0.2, 0.1],
    "king": [0, 0, 1],
    "King": [0, 0, 1],
    "Queen": [0, 0.6, 1],
    "queen": [0, 1, 0],
    "pad": [0, 0, 0],
}


@pytest.fixture
def score(tmp_path):
    def run(text, vectors=ROYAL, **fields):
        (tmp_path / "questions.txt").write_text(text)
        suites = wvbench.load_suites(tmp_path / "questions.txt", task="analogy")
        return wvbench.evaluate(vectors, suites, Protocol(**fields))["questions"]

    return run


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, 1),
        ({"analogy_inputs": "exclude-exact"}, 0),
        ({"analogy_inputs": "allow"}, 0),
        ({"analogy_answer": "exact"}, 0),
    ],
)
def test_case_variants_are_excluded_as_inputs_and_right_as_answers(score, fields, expected):
    assert score("man woman king queen", **fields).score == expected


def test_sections_have_their_own_coverage_and_uncovered_questions_can_count_wrong(score):
    text = ": family\nman woman king queen\n: gram1\nman woman king queen\n"
    text += "man woman king pad\nman x king queen\n"
    scores = score(text)
    assert (scores.score, scores.coverage, scores.metrics["3cosadd_all"]) == (1, 0.5, 0.5)
    assert [part.status for part in scores.sections.values()] == ["ok", "unreliable"]
    assert (scores.groups["semantic"].total, scores.groups["syntactic"].covered) == (1, 1)
    assert (score(text, uncovered="zero").score, score(text, uncovered="zero").coverage) == (0.5, 0.5)


def test_questions_whose_every_answer_is_an_input_are_removed(score):
    text = "man woman king queen\nman woman king KING\nman woman king Man\n"
    assert (score(text).total, score(text).removed, score(text).score) == (1, 2, 1)
    assert score(text, unanswerable="keep").score == pytest.approx(1 / 3)


def test_any_listed_answer_is_right_and_the_first_is_the_input(score):
    scores = score("man\twoman/absent\nking\tabsent/queen\n")
    assert scores.items.columns()["b"].tolist() == ["woman", "absent"]
    assert (scores.items.covered.tolist(), scores.score) == ([True, False], 1)


class LikeMan(Composer):
    def compose(self, words):
        return np.array([ROYAL["man"]] * len(words), np.float32)


def test_inputs_may_be_composed_but_answers_may_not(score):
    vectors = Vectors(ROYAL, list(ROYAL.values()), composer=LikeMan())
    scores = score("chap woman king queen\nman woman king empress\n", vectors)
    assert (scores.items.covered.tolist(), scores.stored_coverage) == ([True, False], 0)
    assert "without composing" in scores.notes[-1]
    assert (
        score("man woman king queen", Vectors([], np.empty((0, 3)), composer=LikeMan())).status
        == "unavailable"
    )


def test_the_google_totals_follow_from_its_items(good_result):
    google, items = good_result["google"], good_result.to_frame("google")
    assert (google.total, google.groups["semantic"].total, len(google.sections)) == (19_544, 8_869, 14)
    syntactic = items[items.section.str.startswith("gram")]
    assert google.metrics["3cosmul.syntactic"] == pytest.approx(syntactic["3cosmul"].mean())
    assert (items["3cosadd"] & items["3cosmul"]).mean() <= google.metrics["agreement"] < 1
    # Questions share pairs, so the interval is several times that of independent questions.
    independent = 2 * 1.96 * np.sqrt(google.score * (1 - google.score) / google.total)
    assert google.interval[1] - google.interval[0] > 2 * independent
