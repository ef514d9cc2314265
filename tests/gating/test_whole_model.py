"""The cases of scripts/check_gates.py, on small seeded models."""

import itertools
import json
import re
import tomllib

import numpy as np
import pytest
from scipy.stats import ortho_group

import wvbench
from wvbench import Result, Vectors
from wvbench.results.fingerprint import Fingerprint, drift

COUNT, TOPICS = 4000, 40
IDS = [f"sku{number:05}" for number in range(COUNT + 200)]
TOPIC = np.arange(len(IDS)) % TOPICS


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def products(seed, rows=slice(COUNT), noise=0.4):
    """Seeds of one model of product ids, which no built-in suite covers."""
    shared, own = np.random.default_rng(0), np.random.default_rng(seed + 1)
    meaning = shared.normal(size=(TOPICS, 50))[TOPIC] * 0.3 + shared.normal(size=(len(IDS), 50))
    matrix = (meaning + noise * own.normal(size=meaning.shape)) @ ortho_group.rvs(50, random_state=seed)
    return Vectors(IDS[rows], matrix[rows], name=f"seed{seed}")


@pytest.fixture(scope="module")
def seeds():
    return [wvbench.evaluate(products(seed)) for seed in range(4)]


def failures(report):
    return [(check.suite, check.rule) for check in report.checks if not check.passed]


def changed(vectors, rows, values):
    matrix = vectors.matrix.copy()
    matrix[rows] = values
    return Vectors(vectors.words, matrix)


def without_fingerprint(result):
    return result.model_copy(update={"model": result.model.model_copy(update={"fingerprint": None})})


def test_other_seeds_copies_and_a_retrain_pass(seeds):
    assert all(wvbench.gate(new, old) for new, old in itertools.permutations(seeds, 2))
    model = products(0)
    assert wvbench.gate(Vectors(model.words[::-1], np.round(model.matrix[::-1] * 25)), seeds[0])
    report = wvbench.gate(products(1, slice(160, COUNT + 160)), seeds[0])
    assert report
    assert "men is left out, as the baseline covers only 0.0% of it." in report.notices


def test_seeds_with_noisy_rare_words_pass_unless_shuffled():
    noise = np.linspace(0.8, 1.25, len(IDS))[:, None]
    old, new = (Fingerprint.of(products(seed, noise=noise)) for seed in (0, 1))
    assert drift(old, new).scrambled < 0.005
    model, rows = products(1, noise=noise), np.arange(COUNT - 80, COUNT)
    assert drift(old, Fingerprint.of(changed(model, rows, model.matrix[np.roll(rows, 1)]))).scrambled > 0.005


def unrelated_categories(seed):
    """As training gives where no basket links two categories: each seed puts them somewhere else."""
    random = np.random.default_rng(seed)
    category = np.arange(COUNT) % 400
    return Vectors(
        IDS[:COUNT], random.normal(size=(400, 50))[category] + 0.3 * random.normal(size=(COUNT, 50))
    )


def test_seeds_that_keep_only_their_categories_pass_unless_shuffled():
    old, new = unrelated_categories(0), unrelated_categories(1)
    baseline = wvbench.evaluate(old)
    assert wvbench.gate(new, baseline)
    assert wvbench.diff(old, new).scrambled < 0.005
    for rows in np.arange(80), np.arange(COUNT):
        broken = changed(new, rows, new.matrix[np.random.default_rng(0).permutation(rows)])
        assert failures(wvbench.gate(broken, baseline)) == [("vocabulary", "words scrambled")]


@pytest.mark.parametrize("start", [0, 2000, 3920])
def test_two_per_cent_shuffled_fail_anywhere(seeds, start):
    model, rows = products(1), np.arange(start, start + 80)
    broken = wvbench.evaluate(changed(model, rows, model.matrix[np.roll(rows, 1)]))
    assert failures(wvbench.gate(broken, seeds[0])) == [("vocabulary", "words scrambled")]
    assert wvbench.gate(broken, seeds[0], max_scrambled=0.03)


def test_zeroed_rows_fail_even_in_a_new_model(seeds):
    broken = wvbench.evaluate(changed(products(1), slice(-200, None), 0))
    assert "rows zeroed: 0 -> 200, 5.0% of the rows became zero" in str(wvbench.gate(broken, seeds[0]))
    assert ("vocabulary", "rows zeroed") in failures(wvbench.gate(broken, seeds[0], new_model=True))
    assert wvbench.gate(broken, seeds[0], max_zeroed=0.05)


@pytest.mark.parametrize("rows", [slice(COUNT // 4), slice(COUNT // 10, COUNT)])
def test_cut_and_thinned_files_fail(seeds, rows):
    assert failures(wvbench.gate(products(1, rows), seeds[0])) == [("vocabulary", "words lost")]


def test_a_failure_leads_with_its_cause_and_the_next_step(cli, good_vectors, good_result):
    kept = len(good_vectors) // 4
    wvbench.evaluate(Vectors(good_vectors.words[:kept], good_vectors.matrix[:kept])).save("my cut.json")
    good_result.save("good.json")
    run = cli("gate", "my cut.json", "--baseline", "good.json", "--json", "gate.json")
    count = run.out.count("FAIL")
    assert run.out.splitlines()[:2] == [
        f"The vocabulary fell from {len(good_vectors):,} to {kept:,} words, "
        f"which explains {count} of the {count} failures.",
        "Run `wvbench diff good.json 'my cut.json'` to see what changed.",
    ]
    assert "men coverage change: 100.0% -> " in run.out
    assert "--new-model" in run.out


def test_a_deliberate_change_of_model(cli, good_vectors, good_result):
    words = [word.replace("filler", "other") for word in good_vectors.words]
    wvbench.evaluate(Vectors(words, good_vectors.matrix)).save("other.json")
    good_result.save("good.json")
    assert cli("gate", "other.json", "--baseline", "good.json").status == 1
    assert cli("gate", "other.json", "--baseline", "good.json", "--new-model").status == 0


def test_a_baseline_without_a_fingerprint_checks_its_row_count(good_result, damaged):
    old = without_fingerprint(good_result)
    report = wvbench.gate(damaged("cut", without={f"filler{number}" for number in range(900)}), old)
    assert failures(report) == [("vocabulary", "row count")]
    assert wvbench.gate(damaged("slight", 0.05), old).notices == [
        "The baseline has no fingerprint; saving it again with `wvbench evaluate --json` "
        "adds checks for lost, zeroed and scrambled words."
    ]


def test_a_gate_with_nothing_to_compare_fails(seeds):
    assert not wvbench.gate(seeds[1], without_fingerprint(seeds[0]))
    assert not wvbench.gate(seeds[1], seeds[0], new_model=True)


def test_an_unreliable_default_suite_fails_closed_only_when_named(good_result, damaged):
    missing = set(good_result["google"].items.words[::6]) - set(good_result["rg65"].items.words)
    old = wvbench.evaluate(damaged("old", without={word.lower() for word in missing}))
    assert old["google"].status == "unreliable"
    assert wvbench.gate(old, old)
    for rules in [{"suites": "google"}, {"min": {"google": 0}}, {"min_coverage": 0.01}]:
        assert "google" in dict(failures(wvbench.gate(old, old, **rules)))
    worse = damaged("worse", 1.5, without={word.lower() for word in missing})
    assert ("google", "change from baseline") in failures(wvbench.gate(worse, old))


def test_a_retrain_may_lose_one_word_of_a_small_default_suite(good_vectors, good_result, damaged):
    replaced = {"rooster", *(f"filler{number}" for number in range(100))}
    retrain = Vectors(
        [f"new{word}" if word in replaced else word for word in good_vectors], good_vectors.matrix
    )
    assert wvbench.gate(retrain, good_result)
    assert ("rg65", "coverage change") in failures(wvbench.gate(retrain, good_result, suites="rg65"))
    assert ("rg65", "coverage change") in failures(
        wvbench.gate(damaged("cut", without=replaced), good_result)
    )


@pytest.mark.parametrize(("size", "least"), [(12, 10), (20, 16), (50, 20)])
def test_noise_fails_a_small_suite_and_seeds_do_not(size, least, tmp_path):
    random, alarms, caught = np.random.default_rng(size), 0, 0
    words = [f"w{number}" for number in range(2 * size)]
    for _ in range(20):
        matrix = random.normal(size=(2 * size, 8))
        unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        ratings = (unit[::2] * unit[1::2]).sum(axis=1) + 0.3 * random.normal(size=size)
        lines = map("{} {} {:.3f}\n".format, words[::2], words[1::2], ratings)
        (tmp_path / "pairs.txt").write_text("".join(lines))
        suites = wvbench.load_suites("pairs.txt")
        old, new, noise = (
            Vectors(words, weight * matrix + 0.2 * random.normal(size=matrix.shape)) for weight in (1, 1, 0)
        )
        passing = wvbench.gate(new, old, suites=suites, new_model=True)
        alarms += not passing
        caught += not wvbench.gate(noise, old, suites=suites, new_model=True)
    assert alarms == 0
    assert caught >= least
    assert "is sure to detect only a drop over 0." in str(passing)


def test_heldout_sequences_find_a_worse_model(cli, tmp_path):
    random = np.random.default_rng(0)
    baskets = (random.integers(COUNT // TOPICS, size=6) * TOPICS + topic for topic in TOPIC)
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci/baskets.txt").write_text(
        "".join(f"{' '.join(IDS[row] for row in rows)}\n" for rows in baskets)
    )
    text = "ci/baskets.txt"
    old = wvbench.evaluate(products(0, noise=0.1), heldout=text)
    assert wvbench.gate(products(1, noise=0.1), old, heldout=text)
    assert wvbench.gate(products(1), min={"heldout": 0.55}, heldout=text)
    for baseline in old, products(0, noise=0.1):
        report = wvbench.gate(products(1, noise=0.6), baseline, heldout=text)
        assert failures(report) == [("heldout", "change from baseline")]
    assert "--heldout FILE" in str(wvbench.gate(products(1), old))
    assert "save the baseline again" in str(wvbench.gate(products(1), old.only(["men"]), heldout=text))
    (tmp_path / "ci/rules.toml").write_text('heldout = "baskets.txt"')
    assert wvbench.gate(products(1, noise=0.1), old, config="ci/rules.toml")


def test_calibrating_fits_the_vocabularys_limits_without_any_suite(cli, tmp_path):
    weeks = [wvbench.evaluate(products(week, slice(200 * week, 3000 + 200 * week))) for week in range(3)]
    for week in weeks:
        week.save(f"weeks/{week.model.name}.json")
    assert not wvbench.gate(weeks[2], weeks[0])
    (tmp_path / "wvbench.toml").write_text("max-lost = 0.01\nmax_zeroed = 0\n[tool.ruff]\nline-length = 99\n")
    assert cli("gate", "--calibrate", "weeks").status == 0
    assert all(wvbench.gate(new, old) for new, old in itertools.permutations(weeks, 2))
    assert not wvbench.gate(products(0, slice(2000)), weeks[0])
    assert tomllib.loads((tmp_path / "wvbench.toml").read_text())["max_zeroed"] == 0


def test_a_baseline_is_small_holds_no_word_and_opens_whole(tmp_path):
    words = [f"private{number}" for number in range(20_000)]
    random = np.random.default_rng(0)
    (tmp_path / "text.txt").write_text(
        "".join(f"{' '.join(line)}\n" for line in random.choice(words, (30_000, 6)))
    )
    result = wvbench.evaluate(Vectors(words, random.normal(size=(len(words), 64))), heldout="text.txt")
    result.save("baseline.json")
    saved = (tmp_path / "baseline.json").read_text()
    assert len(saved) < 300_000
    assert not re.search(r"private\d", saved)
    assert json.loads(saved)["schema"] == 2
    assert Result.load("baseline.json").model == result.model


def test_lost_context_words_explain_a_held_out_drop():
    random = np.random.default_rng(0)
    baskets = [[IDS[row] for row in random.integers(100, size=6) * TOPICS + topic] for topic in TOPIC]
    text = wvbench.load_heldout(baskets)
    report = wvbench.gate(products(0, slice(3100)), products(0), suites=text)
    assert ("heldout", "change from baseline") in failures(report)
    assert report.advice[0].endswith("which explains 3 of the 3 failures.")


def test_python_takes_further_analogy_methods_and_saves_the_report(good_vectors, tmp_path):
    wvbench.gate(good_vectors, min={"google:3cosavg": 0}, analogy_methods="3cosavg").save("gate.json")
    assert [check["rule"] for check in json.loads((tmp_path / "gate.json").read_text())["checks"]] == [
        "3cosavg"
    ]
