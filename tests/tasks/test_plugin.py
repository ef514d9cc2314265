"""The example plugin's task goes through every command, and its results open without it."""

import json
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import wvbench
from wvbench import Protocol, Result, WvbenchError
from wvbench.tasks import MeanOutcomes, Metric, Outcomes, registry

EXAMPLE = Path(__file__).parents[2] / "examples" / "task-plugin"


@pytest.fixture
def uninstall(tmp_path, monkeypatch):
    """Installs the plugin under the entry point that its pyproject.toml declares."""
    entries = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"][
        "wvbench.tasks"
    ]
    (info := tmp_path / "site" / "choice-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: choice\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[wvbench.tasks]\nchoice = {entries['choice']}\n")
    monkeypatch.setattr(sys, "path", [str(info.parent), str(EXAMPLE), *sys.path])
    registry.plugins.cache_clear()

    def remove():
        (info / "entry_points.txt").write_text("")
        registry.plugins.cache_clear()

    yield remove
    remove()


@pytest.fixture
def questions(uninstall, good_vectors, damaged, write_vectors, tmp_path, monkeypatch):
    """MEN's closest pairs with random decoys, one word that no model has, and a good and a poor model."""
    monkeypatch.chdir(tmp_path)
    men = wvbench.load_suites("men")[0].data
    rows = [(men.first[at], men.second[at], f"filler{at % 1000}") for at in np.argsort(men.scores)[-300:]]
    lines = ["word,synonym,decoy", *map(",".join, rows), "car,nonesuch,sun"]
    Path("quiz.csv").write_text("\n".join(lines))
    write_vectors(good_vectors, Path("good.txt"))
    write_vectors(damaged("poor", 2), Path("poor.txt"))
    return rows


def test_its_score_equals_a_plain_loop(questions):
    vectors = wvbench.load("poor.txt")

    def cosine(first, second):
        first, second = vectors[first.lower()], vectors[second.lower()]
        return first @ second / np.linalg.norm(first) / np.linalg.norm(second)

    gaps = np.array([cosine(word, synonym) - cosine(word, decoy) for word, synonym, decoy in questions])
    scores = wvbench.evaluate(vectors, "quiz.csv", Protocol(options={"least_gap": 0.1}))["quiz"]
    assert (scores.score, scores.metrics["gap"]) == pytest.approx(
        ((gaps > 0.1).mean(), gaps.mean()), abs=1e-6
    )
    assert (scores.covered, scores.total, scores.data.task) == (300, 301, "choice")
    assert scores.interval[0] < scores.score < scores.interval[1]


def test_compare_gate_diagnose_and_reports(questions, cli):
    comparison = wvbench.compare(["poor.txt", "good.txt"], "quiz.csv")
    assert comparison.ranks["quiz"] == {"good": 1, "poor": 2}
    assert cli("compare", "poor.txt", "good.txt", "--suite", "quiz.csv", "--report", "page.html").status == 0
    assert "Scores and 95% intervals on quiz" in Path("page.html").read_text()

    verdict = wvbench.gate("poor.txt", "good.txt", suites="quiz.csv")
    assert [check.limit for check in verdict.checks if check.suite == "quiz" and not check.passed] == [-0.05]

    run = cli("diagnose", "poor.txt", "--suite", "quiz.csv", "--json", "diagnosis.json")
    assert "Decoys chosen on quiz" in run.out
    assert [word["word"] for word in json.loads(Path("diagnosis.json").read_text())["missing"]] == [
        "nonesuch"
    ]


def test_it_chooses_a_sweeps_winner(questions):
    pytest.importorskip("torch")
    import reference_models

    corpus = [list(row[:2]) * 3 for row in questions] * 20 + [[row[2]] * 6 for row in questions]
    settings = {"dim": 16, "epochs": 3, "min_count": 1, "sample": 0, "seeds": 1, "jobs": 1}
    sweep = reference_models.sweep(corpus, {"lr": [1e-7, 0.1]}, "sweep", suites="quiz.csv", **settings)
    assert sweep.winner.settings == {"lr": 0.1}


def test_only_its_own_options_decide_what_compares(questions, cli):
    results = [
        wvbench.evaluate("good.txt", ["quiz.csv", "rg65"], Protocol(**changes))
        for changes in ({}, {"seeds": 2, "epsilon": 0.1}, {"options": {"least_gap": 0.1}})
    ]
    assert len(wvbench.compare(results[:2]).models) == len(wvbench.compare(results[::2], "rg65").models) == 2
    with pytest.raises(WvbenchError, match=r"least_gap is 0\.0 against 0\.1"):
        wvbench.compare(results[::2])
    assert (
        "did you mean 'least_gap'"
        in cli("evaluate", "good.txt", "-s", "quiz.csv", "--task-option", "lest-gap=1").err
    )


def test_where_less_is_better_the_order_turns(questions, monkeypatch):
    monkeypatch.setitem(registry.named("choice").metrics, "accuracy", Metric(label="error", direction=-1))
    assert wvbench.compare(["good.txt", "poor.txt"], "quiz.csv").models == ["poor", "good"]


@pytest.mark.parametrize("kind", ["means", "its own"])
def test_a_result_opens_whole_without_the_plugin(questions, uninstall, kind):
    result = wvbench.evaluate("good.txt", "quiz.csv")
    result["quiz"].items.kind = kind
    result.save("result.json")
    shown = str(result)
    uninstall()
    reopened = Result.load("result.json")
    assert (str(reopened), reopened.to_dict()) == (shown, result.to_dict())
    if kind == "means":
        assert len(wvbench.compare([reopened, reopened]).models) == 2
    else:
        with pytest.raises(WvbenchError, match="install the plugin of the task 'choice'"):
            wvbench.compare([reopened, reopened])


@pytest.mark.parametrize("cluster", [None, np.arange(60) // 4])
def test_the_default_paired_bootstrap_equals_the_quick_one_for_means(cluster):
    random = np.random.default_rng(0)
    rivals = [
        tuple(
            MeanOutcomes(values=random.random(60), is_covered=random.random(60) < 0.9, cluster=cluster)
            for _ in "ab"
        )
    ]
    plain = Outcomes.resampled_differences(rivals, Protocol())
    assert MeanOutcomes.resampled_differences(rivals, Protocol()) == pytest.approx(plain, abs=1e-5)
