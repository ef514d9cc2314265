import csv
import io
import itertools
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import wvbench
from wvbench import Protocol, WvbenchError
from wvbench.core import stats
from wvbench.render.terminal import as_text
from wvbench.tasks.analogy.outcomes import AnalogyOutcomes
from wvbench.tasks.similarity import outcomes

HOSTILE = "=a|b_<script>&%\x1b[0m[red]"


@pytest.fixture(scope="module")
def results(damaged, good_result, good_vectors):
    models = [
        damaged("noisy", 1.2),
        damaged("twin", 0.01),
        damaged("sparse", without=set(good_vectors.words[::3])),
    ]
    return {"good": good_result} | {model.name: wvbench.evaluate(model) for model in models}


def test_ranks_count_real_wins_and_an_unreliable_score_has_none(results):
    comparison = wvbench.compare(list(results.values())[::-1])
    assert comparison.ranks["men"] == {"good": 1, "twin": 1, "noisy": 3}
    assert set(comparison.models[2:]) == {"noisy", "sparse"}
    frame = comparison.to_frame().set_index(["model", "suite"])
    assert frame.loc["noisy", "men"][["score", "rank"]].tolist() == [results["noisy"]["men"].score, 3]
    assert "good is ahead on" in wvbench.compare([results["noisy"], results["good"]]).verdict


def test_p_comes_from_the_standard_error_with_holms_correction(results):
    tests = wvbench.compare(results.values(), "rg65").tests["rg65"]
    raw = sorted(
        2 * scipy.stats.norm.sf(d.difference / (d.interval[1] - d.difference) * 1.959964)
        if d.difference
        else 1
        for d in tests
    )
    assert min(test.p for test in tests) == pytest.approx(3 * raw[0])


@pytest.mark.parametrize("suite", ["wordsim353", "simlex999"])
def test_the_first_order_bootstrap_matches_the_full_one(results, suite, monkeypatch):
    def half_width():
        (test,) = wvbench.compare([results["good"], results["noisy"]], suite).tests[suite]
        return test.interval[1] - test.difference

    quick = half_width()
    monkeypatch.setattr(outcomes, "LINEAR_FROM", 10**9)
    assert quick == pytest.approx(half_width(), rel=0.03)


def test_dropping_the_hardest_words_wins_nothing(damaged):
    honest, noisy = wvbench.evaluate(damaged("honest", 0.9), "simlex999"), damaged("noisy", 1.0, seed=1)
    items = wvbench.evaluate(noisy, "simlex999").to_frame("simlex999")
    misses = [
        (frame.cosine.rank() - frame.human.rank()).abs() for frame in (items, honest.to_frame("simlex999"))
    ]
    dropped = set()
    for word in items.word1[(misses[0] - misses[1]).sort_values(ascending=False).index]:
        if (items.word1.isin(dropped | {word}) | items.word2.isin(dropped | {word})).mean() < 0.29:
            dropped.add(word)
    gamed = damaged("gamed", 1.0, without=dropped, seed=1)

    comparison = wvbench.compare([gamed, honest])

    (test,) = comparison.tests["simlex999"]
    assert (test.first, test.p < 0.05, test.verdict) == ("gamed", True, "undecided")
    assert comparison.winner != "gamed"
    assert not wvbench.gate(gamed, honest)
    with_better = wvbench.compare([gamed, honest, wvbench.evaluate(damaged("better", 0.7), "simlex999")])
    assert with_better.ranks["simlex999"] == {"better": 1, "honest": 2, "gamed": 2}


def test_a_pair_that_shares_little_is_said_to(damaged, good_result):
    questions = good_result.to_frame("google")
    without = [
        set(questions[questions.section == name].a.str.lower()) for name in ("capital-world", "city-in-state")
    ]
    comparison = wvbench.compare(
        [damaged(f"model{n}", without=words) for n, words in enumerate(without)], "google"
    )
    shown = as_text(comparison.view(tests=True))
    assert "they share under 70% of the items" in shown
    assert "they share nothing of capital-common-countries, capital-world" in shown


def test_other_protocols_and_other_data_are_refused(good_vectors, good_result, tmp_path):
    limited = wvbench.evaluate(good_vectors, "rg65", Protocol(row_limit=4000))
    for rival in (good_result, good_vectors):
        with pytest.raises(WvbenchError, match="row_limit is 4000 against None"):
            wvbench.compare([limited, rival])
    (tmp_path / "rg65.txt").write_text("gem jewel 3\ncar sun 1\nking queen 2\n")
    with pytest.raises(WvbenchError, match=r"different data for rg65.*sha256"):
        wvbench.compare([good_result, wvbench.evaluate(good_vectors, tmp_path / "rg65.txt")])


def test_random_vectors_take_the_compared_models_words(good_vectors):
    random = wvbench.compare([good_vectors, "baseline:random"], "men").results["baseline:random"]
    assert (random.model.rows, random.model.dim, random["men"].coverage) == (len(good_vectors), 48, 1)
    assert abs(random["men"].score) < 0.06


def test_names_stay_text_in_every_table(results):
    comparison = wvbench.compare({HOSTILE: results["good"], "plain": results["noisy"]})
    assert (
        next(csv.DictReader(io.StringIO(comparison.to_text("csv"))))["model"]
        == r"'=a|b_<script>&%\x1b[0m[red]"
    )
    assert r"| =a\|b\_&lt;script&gt;&amp;%\\x1b\[0m\[red\] |" in comparison.to_text("markdown")
    assert (
        r"=a\textbar{}b\_\textless{}script\textgreater{}\&\%\textbackslash{}x1b{[}0m{[}red] &"
        in comparison.to_text("latex")
    )
    assert r"=a|b_<script>&%\x1b[0m[red]" in str(comparison)


def test_a_markdown_leaderboard_is_as_light_as_the_terminals(results):
    comparison = wvbench.compare({"[0.1, 0.2](link)": results["good"], "noisy": results["noisy"]}, "men")
    markdown, (low, high) = comparison.to_text("markdown"), comparison.overall["noisy"].interval
    assert f"| [{low:.3f}, {high:.3f}] |" in markdown
    assert f"| {results['noisy']['men'].score:.3f} (2) |" in markdown
    assert r"| \[0.1, 0.2\](link) |" in markdown


def test_a_pair_is_tested_alike_among_any_other_models(damaged, good_vectors, monkeypatch):
    models = [
        damaged(f"m{seed}", 0.5, without=set(good_vectors.words[seed % 3 :: 60]), seed=seed)
        for seed in range(5)
    ]
    results = {model.name: wvbench.evaluate(model) for model in models}
    results["copy"] = wvbench.evaluate(models[4])
    monkeypatch.setattr("wvbench.analysis.paired._CELLS_AT_ONCE", 60_000)
    together = wvbench.compare(results)
    assert {test.interval for test in together.tests_between("m4", "copy")} == {(0, 0)}
    for pair in ("m0", "m3"), ("m0", "m4"), ("m2", "m3"):
        alone = wvbench.compare({name: results[name] for name in pair}).all_tests()
        assert len(alone) == 5
        assert [test.interval for test in together.tests_between(*pair)] == [
            pytest.approx(test.interval, abs=1e-6) for test in alone
        ]


def test_an_analogy_lead_is_resampled_on_the_shared_questions(damaged, good_vectors):
    one, other = (
        wvbench.evaluate(damaged("m", 1, without=set(good_vectors.words[seed::25]), seed=seed), "google")[
            "google"
        ].items
        for seed in range(2)
    )
    shared = one.covered & other.covered
    lead = (one.correct["3cosadd"].astype(int) - other.correct["3cosadd"]) * shared
    leads, sizes = sum(one.resampled_sums(np.array([lead, shared]), Protocol()))
    assert one.resampled_differences([(one, other)], Protocol())[0] == pytest.approx(leads / sizes)


def test_the_analogy_bootstrap_weighs_a_question_by_its_two_pairs():
    pairs, right = 6, np.random.default_rng(0).random(30) < 0.5
    questions = np.array(list(itertools.permutations(range(pairs), 2))).T
    items = AnalogyOutcomes(
        words=["w"],
        sources=[1],
        sections=["s"],
        pairs=np.zeros((3, pairs)),
        questions=questions,
        answerable=[True] * 30,
        correct={"3cosadd": right},
    )
    (sums,) = items.resampled_sums(right[None], Protocol())
    (counts,) = stats.resample_counts(pairs, Protocol())
    assert sums[0].tolist() == [sum(row[a] * row[b] for a, b in questions.T[right]) for row in counts]


def test_probes_pair_by_sentence_and_a_sample_does_not_move_the_order(good_result):
    pytest.importorskip("torch")
    sample = Path(__file__).parents[1] / "examples/sentiment.csv"
    words = sample.read_text("utf-8").lower().replace(",", " ").replace(".", " ").split()
    probed = wvbench.evaluate(
        wvbench.Vectors(words, np.random.default_rng(0).random((len(words), 4))), sample
    )
    with_sample = good_result.model_copy(update={"suites": good_result.suites | probed.suites})

    comparison = wvbench.compare({"a": with_sample, "b": with_sample, "without": good_result})

    assert comparison.tests["sentiment"][0].shared == 1
    assert wvbench.compare({"a": with_sample}).overall["a"] == comparison.overall["without"]
