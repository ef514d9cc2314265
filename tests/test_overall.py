"""The overall score, and the verdict that rests on it."""

import itertools
import json

import numpy as np
import pytest
import scipy.stats

import wvbench
from wvbench import Protocol, Vectors
from wvbench.analysis.compare import comparison as comparing

QUICK = Protocol(resamples=200)


@pytest.fixture(scope="module")
def noisy(damaged):
    return wvbench.evaluate(damaged("noisy", 1.0))


def test_the_score_is_the_mean_share_above_chance_with_gaps_at_chance(damaged, good_vectors):
    result = wvbench.evaluate(damaged("gaps", without=set(good_vectors.words[::5])), ["men", "simlex999"])
    shares = []
    for suite in result.suites:
        items = result.to_frame(suite)
        known = items[items.covered]
        shares.append(scipy.stats.spearmanr(known.human, known.cosine).statistic * len(known) / len(items))
    overall = wvbench.compare([result]).overall["gaps"]
    assert overall.score == pytest.approx(np.mean(shares))
    assert overall.interval[0] < overall.score < overall.interval[1]


def test_another_model_changes_no_score(good_result, noisy):
    assert wvbench.compare([noisy]).overall["noisy"] == wvbench.compare([good_result, noisy]).overall["noisy"]


def test_full_vectors_beat_their_one_bit_copy(good_vectors, good_result):
    signs = Vectors(good_vectors.words, np.sign(good_vectors.matrix), name="1-bit")
    comparison = wvbench.compare([signs, good_result], ["men", "google"])
    assert (comparison.models, comparison.winner) == (["good", "1-bit"], "good")
    assert "is real" in comparison.verdict


def test_equally_good_models_seldom_have_a_winner(damaged):
    suites = wvbench.load_suites(["wordsim353", "simlex999", "men", "rg65"])
    seeds = [wvbench.evaluate(damaged(f"seed{seed}", 0.5, seed=seed), suites, QUICK) for seed in range(10)]
    winners = [wvbench.compare(pair).winner for pair in itertools.combinations(seeds, 2)]
    assert sum(map(bool, winners)) <= len(winners) / 20


def test_every_model_that_is_level_with_the_first_is_named(good_result, noisy):
    comparison = wvbench.compare({"a": good_result, "noisy": noisy, "b": good_result, "c": good_result})
    assert (comparison.winner, comparison.level) == (None, ["b", "c"])
    assert comparison.verdict.startswith("No winner: a, b and c are level.")


def test_a_weak_model_does_not_win_because_its_rival_is_unreliable(damaged, good_vectors):
    strong = damaged("strong", without=set(good_vectors.words[::3]))
    comparison = wvbench.compare([damaged("weak", 3), strong], "men")
    assert comparison.results["strong"]["men"].status == "unreliable"
    assert comparison.models == ["strong", "weak"]


def test_four_pairs_give_no_p_and_no_interval(tmp_path):
    (tmp_path / "four.txt").write_text("a b 4\na c 3\na d 2\na e 1\n")
    angles = np.array([0, 0.2, 0.4, 0.6, 0.8])
    matrix = np.c_[np.cos(angles), np.sin(angles)]
    models = {"right": Vectors(list("abcde"), matrix), "wrong": Vectors(list("aedcb"), matrix)}
    comparison = wvbench.compare(models, tmp_path / "four.txt")
    (test,), lead = comparison.tests["four"], comparison.leads["wrong"]
    assert (test.difference, test.p, test.interval) == (pytest.approx(2), None, None)
    assert (lead.p, lead.interval, comparison.overall["right"].interval) == (None, None, None)
    assert comparison.winner is None
    assert "too few items" in comparison.verdict


def test_a_smaller_pool_of_analogy_answers_gets_a_caution(damaged, good_vectors, good_result):
    cut = damaged("cut", without={word for word in good_vectors.words if word.startswith("filler")})
    (caution,) = wvbench.compare([cut, good_result], "google").cautions
    assert f"cut picks its answers from {len(cut):,} candidates" in caution
    assert not wvbench.compare([cut, good_result], "men").cautions


def test_the_halves_of_wordsim_count_once(good_vectors):
    result = wvbench.evaluate(good_vectors, ["wordsim353-sim", "wordsim353", "wordsim353-rel", "rg65"], QUICK)
    comparison = wvbench.compare([result])
    assert comparison.counted == ["wordsim353", "rg65"]
    assert comparison.overall["good"].score == pytest.approx(
        (result["wordsim353"].score + result["rg65"].score) / 2
    )
    assert wvbench.compare([result], ["wordsim353-sim", "rg65"]).counted == ["wordsim353-sim", "rg65"]


def test_a_suite_that_one_model_lacks_is_left_out_for_all(good_result, noisy):
    comparison = wvbench.compare([good_result.only(["men", "rg65"]), noisy.only(["men"])])
    assert comparison.overall["good"].score == pytest.approx(good_result["men"].score)
    assert comparison.cautions == ["The overall score leaves out rg65: noisy was not scored there."]


def test_a_suite_that_no_model_covers_does_not_dilute_the_others(damaged):
    rg65 = wvbench.load_suites("rg65")[0].data
    without = {word.lower() for word in rg65.first}
    comparison = wvbench.compare([damaged(f"noise{n}", n, without) for n in (0, 1)], ["simlex999", "rg65"])
    assert comparison.cautions == ["The overall score leaves out rg65: no model covers any item."]
    assert str(comparison).count("rg65") == 1


def test_the_terminal_opens_with_the_verdict_and_fits_a_screen(cli, good_result, noisy, tmp_path):
    good_result.save(tmp_path / "good.json")
    noisy.save(tmp_path / "noisy.json")
    models = [f"new={tmp_path}/good.json", *(f"old{number}={tmp_path}/noisy.json" for number in range(3))]
    brief = cli("compare", *models, "--json", tmp_path / "board.json").out
    assert brief.startswith("new ranks first.")
    assert (len(brief.splitlines()) <= 24, brief.count("protocol:"), "Holm" in brief) == (True, 1, False)
    assert f"{good_result.model.rows * 48 * 4 / 1000:.1f} kB" in brief
    assert "Holm-adjusted p" in cli("compare", *models, "--tests").out
    saved = json.loads((tmp_path / "board.json").read_text())
    assert (saved["order"], saved["winner"]) == (["new", "old0", "old1", "old2"], "new")
    assert {"score", "interval"} <= set(saved["overall"]["new"])


def test_a_transformers_input_table_is_marked(good_result, noisy):
    table = noisy.model_copy(update={"model": noisy.model.model_copy(update={"input_table": True})})
    comparison = wvbench.compare([good_result, table], "rg65")
    assert "noisy (input table)" in str(comparison)
    assert comparison.to_text("markdown").count("input table") == 1


def test_a_large_board_tests_every_pair_only_when_asked(good_result, noisy, monkeypatch):
    suites, paired_tests = [], comparing.paired_tests
    monkeypatch.setattr(
        comparing, "paired_tests", lambda suite, *rest: suites.append(suite) or paired_tests(suite, *rest)
    )
    comparison = wvbench.compare({"good": good_result} | {f"noisy{n}": noisy for n in range(30)}, "men")
    assert str(comparison).startswith("good ranks first.")
    assert suites == []
    assert (comparison.ranks["men"]["noisy0"], len(comparison.tests["men"])) == (2, 31 * 30 / 2)
    assert suites == ["men"]
