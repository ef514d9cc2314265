import itertools
import json

import pytest

import wvbench
from wvbench import Protocol, WvbenchError

QUICK = Protocol(resamples=200)


@pytest.fixture(scope="module")
def build(damaged):
    suites = wvbench.load_suites(["men", "simlex999"])
    return lambda name, *damage, **options: wvbench.evaluate(damaged(name, *damage, **options), suites, QUICK)


@pytest.fixture(scope="module")
def sliding(build):
    """Twelve builds, each a little noisier than the last."""
    return [build(f"week{week}", 0.3 + week / 60) for week in range(1, 13)]


def test_a_slow_decline_passes_every_gate_against_the_last_build_and_is_flagged(sliding):
    assert all(wvbench.gate(new, old) for old, new in itertools.pairwise(sliding))
    trend = wvbench.trend(sliding)
    assert trend.declining
    (decline,) = (fall for fall in trend.declines if (fall.build, fall.suite) == ("week12", "men"))
    assert decline.best == "week1"
    assert decline.change == pytest.approx(sliding[-1]["men"].score - sliding[0]["men"].score)
    assert decline.interval[0] < decline.change < decline.interval[1] < 0


def test_improving_or_equal_builds_are_not_flagged(sliding, build):
    assert not wvbench.trend(sliding[::-1]).declines
    assert not wvbench.trend([build(f"seed{seed}", 0.5, seed=seed) for seed in range(8)]).declines


def test_a_build_that_recovers_is_not_declining(sliding):
    trend = wvbench.trend({"first": sliding[0], "dip": sliding[-1], "mended": sliding[0]})
    assert (trend.declining, {decline.build for decline in trend.declines}) == (False, {"dip"})


def test_lost_words_are_a_decline(build, good_vectors):
    assert wvbench.trend([build("whole"), build("cut", without=set(good_vectors.words[::12]))]).declining


def test_a_build_that_lacks_a_suite_is_skipped_there(sliding):
    trend = wvbench.trend([sliding[0], sliding[1].only(["simlex999"]), sliding[-1]])
    assert ("week12", "men") in {(decline.build, decline.suite) for decline in trend.declines}
    assert "missing" in str(trend)


def test_a_folder_is_read_in_the_order_of_its_numbers(cli, sliding, tmp_path):
    for result in sliding:
        result.save(tmp_path / "builds" / f"{result.model.name}.json")
    saved, page = tmp_path / "trend.json", tmp_path / "trend.html"

    run = cli("trend", tmp_path / "builds", "--json", saved, "--report", page)

    assert (run.status, run.out.startswith("week12 has declined")) == (0, True)
    versions = json.loads(saved.read_text())["versions"]
    assert [version["name"] for version in versions] == [f"week{week}" for week in range(1, 13)]
    men = sliding[-1]["men"]
    assert versions[-1]["suites"]["men"]["interval"] == list(men.interval)
    for text in run.out, page.read_text("utf-8"):
        assert f"▼ {men.score:.3f}" in text
        assert f"{sliding[-1].model.rows:,} words" in text
    assert page.read_text("utf-8").count("<svg") == len(["overall", "men", "simlex999", "vocabulary"])


def test_one_build_or_two_protocols_are_refused(sliding):
    with pytest.raises(WvbenchError, match="two builds or more"):
        wvbench.trend(sliding[:1])
    with pytest.raises(WvbenchError, match="row_limit"):
        wvbench.trend([sliding[0], wvbench.evaluate("baseline:cbow", "men", Protocol(row_limit=4000))])
