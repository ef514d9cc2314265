import json
import tomllib
from itertools import permutations
from xml.etree import ElementTree

import pytest

import wvbench
from wvbench import WvbenchError
from wvbench.catalog import gated
from wvbench.tasks import SuiteResult, registry


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch, good_result):
    monkeypatch.chdir(tmp_path)
    good_result.save("good.json")


def failures(report):
    return [(check.suite, check.rule) for check in report.checks if not check.passed]


def test_floors_on_any_metric(cli, good_result):
    semantic = good_result["google"].metrics["3cosmul.semantic"]
    run = cli(
        "gate",
        "good.json",
        "--min",
        "men=0.2",
        "--min",
        "google:3cosmul.semantic=0.999",
        "--min-coverage",
        "rg65=1",
    )
    assert run.status == 1
    assert f"FAIL  google 3cosmul.semantic: {semantic:.4f}, below the floor of 0.999" in run.out
    assert run.out.count("PASS") == 2
    assert cli("gate", "good.json", "--min", f"google:3cosmul.semantic={semantic}").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no rules"),
        (["--suite", "men"], "no rules"),
        (["--min", "simlex=0.3"], "did you mean 'simlex999'"),
        (["--min", "google:3cosmul.semantik=0.3"], "did you mean '3cosmul.semantic'"),
        (["--min", "men=35"], "did you mean 0.35"),
        (["--min", "men=nan"], "finite"),
        (["--min", "men"], "SUITE=NUMBER"),
        (["--min", "0.3"], "SUITE=NUMBER"),
        (["--min", "google=-0.1"], "could not fail"),
        (["--min", "men=0.9", "--min", "men=-0.9"], "--min is given twice for men, as 0.9 and -0.9"),
        (["--max", "men=0.1", "--max", " men =0.9"], "--max is given twice for men"),
        (["--min-coverage", "0.9", "--min-coverage", "0.1"], "twice for every suite"),
        (["--max", "men=35"], "did you mean 0.35"),
        (["--max", "0.3"], "SUITE=NUMBER"),
        (["--baseline", "good.json", "--max-lost", "7"], "did you mean 0.07"),
        (["--calibrate", "--min", "men=0.1"], "--min would not apply"),
        (["--min-coverage", "90"], "did you mean 0.9"),
        (["--baseline", "good.json", "--margin", "mem=0.1"], "did you mean 'men'"),
        (["--baseline", "good.json", "--protocol", "gensim"], "case is exact-first against upper"),
        (["--baseline", "absent.json"], "absent.json"),
        (["--baseline", ""], "empty"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_bad_rules_are_never_a_pass(cli, arguments, cause):
    run = cli("gate", "good.json", *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


def test_a_crash_is_not_a_failed_gate(cli, monkeypatch):
    monkeypatch.setattr("wvbench.analysis.gate.verdict.bounds_of", None)
    assert cli("gate", "good.json", "--min", "men=0.1").status == 3


def test_a_regression_is_both_significant_and_large(damaged, good_result):
    slight, heavy = wvbench.evaluate(damaged("slight", 0.15)), wvbench.evaluate(damaged("heavy", 1))
    assert wvbench.gate(slight, good_result)
    assert ("men", "change from baseline") in failures(wvbench.gate(slight, good_result, margin=0))
    assert ("men", "change from baseline") in failures(wvbench.gate(heavy, good_result))
    assert wvbench.gate(heavy, good_result, suites="rg65", significance=1e-30)
    assert wvbench.gate(good_result, heavy)


def test_a_floor_does_not_narrow_the_baselines_suites(damaged, good_result):
    report = wvbench.gate(damaged("heavy", 1), good_result, min={"rg65": 0})
    assert ("men", "change from baseline") in failures(report)


def test_lost_words_are_named(damaged, good_result):
    report = wvbench.gate(damaged("cut", without={"gem", "rooster"}), good_result, suites="rg65")
    assert failures(report) == [("rg65", "coverage change")]
    assert "lost gem, rooster" in str(report)


def test_a_loss_of_stored_words_fails_though_they_are_composed(good_result):
    composing = good_result.model_copy(deep=True)
    composing["men"].stored_coverage = 0.9
    assert failures(wvbench.gate(composing, good_result)) == [("men", "stored coverage change")]


@pytest.mark.parametrize("change", [{"status": "unreliable"}, {"score": None}, "unavailable", "missing"])
def test_it_fails_closed_on_either_side(good_result, change):
    broken = good_result.only(["rg65"])
    if change != "missing":
        broken.suites["men"] = (
            SuiteResult.unavailable("offline")
            if change == "unavailable"
            else good_result["men"].model_copy(update=change)
        )
    assert failures(wvbench.gate(broken, min={"men": 0})) != []
    assert failures(wvbench.gate(broken, min={"rg65": 0}, suites="men")) != []
    assert failures(wvbench.gate(broken, good_result, suites=["men", "rg65"])) == [
        ("men", "change from baseline")
    ]
    assert "to leave it out, name the others: --suite rg65" in str(
        wvbench.gate(good_result, broken, suites=["men", "rg65"])
    )


def test_a_floor_on_an_unreliable_section_fails(damaged, good_result):
    family = set(good_result.to_frame("google").query("section == 'family'").a[:300])
    report = wvbench.gate(damaged("cut", without=family), min={"google": 0, "google:3cosadd.family": 0})
    assert failures(report) == [("google", "3cosadd.family")]


def test_a_users_own_suite(good_vectors, tmp_path):
    (tmp_path / "mine.txt").write_text("gem jewel 3\ncar sun 1\nking queen 2\n")
    baseline = wvbench.evaluate(good_vectors, ["mine.txt", "rg65"])
    assert wvbench.gate(good_vectors, baseline, suites="mine.txt", min={"mine": -1})
    assert failures(wvbench.gate(good_vectors, baseline)) == [("mine", "change from baseline")]


@pytest.mark.parametrize(("name", "table"), [("wvbench.toml", ""), ("pyproject.toml", "[tool.wvbench]\n")])
def test_rules_come_from_a_file_and_flags_add_to_them(cli, tmp_path, name, table):
    (tmp_path / name).write_text(
        f'{table}baseline = "good.json"\nsuites = ["rg65"]\nmin-coverage = 0.9\nmin = {{ men = 0.999 }}'
    )
    assert cli("gate", "good.json").status == 1
    run = cli("gate", "good.json", "--min", "men=0.1", "--min", "rg65=0.1", "--min-coverage", "0.1")
    assert (run.status, run.out.count("floor of 90%")) == (1, 2)
    assert "below the floor of 0.999" in run.out
    assert "not below the floor of 0.1" in run.out
    (tmp_path / name).write_text(f"{table}mim = {{ men = 0.1 }}")
    assert "did you mean 'min'" in cli("gate", "good.json").err


def test_paths_in_a_file_start_from_its_folder(good_result, tmp_path):
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci/gate.toml").write_text(
        'baseline = "../good.json"\nprotocol = { preset = "default", seed = 0 }'
    )
    assert wvbench.gate(good_result, config="ci/gate.toml")


def test_junit_summary_and_json(cli, good_result, tmp_path):
    good_result.renamed("<b>|\x01").save("odd.json")
    (tmp_path / "summary").write_text("earlier step\n")
    cli(
        "gate",
        "odd.json",
        "--min",
        "men=1",
        "--min",
        "rg65=0",
        "--junit",
        "j.xml",
        "--summary",
        "summary",
        "--json",
        "g.json",
    )
    suite = ElementTree.parse("j.xml").find("testsuite")
    assert (suite.get("name"), suite.get("failures"), len(suite.findall("*/failure"))) == (
        r"wvbench <b>|\x01",
        "1",
        1,
    )
    assert all(float(part.get("time")) >= 0 for part in [suite, *suite.findall("testcase")])
    assert (tmp_path / "summary").read_text().startswith("earlier step\n\n### Gate failed: &lt;b&gt;\\|")
    assert json.loads((tmp_path / "g.json").read_text())["passed"] is False


def test_the_assertion_prints_the_commands_lines(cli):
    with pytest.raises(AssertionError) as failure:
        wvbench.assert_gate("good.json", min={"men": 0.999})
    assert str(failure.value).strip() == cli("gate", "good.json", "--min", "men=0.999").out.strip()


def test_calibrated_margins_let_every_seed_pass_and_keep_the_file(cli, damaged, tmp_path):
    seeds = [wvbench.evaluate(damaged(f"seed{seed}", 0.8, seed=seed), ["men", "rg65"]) for seed in range(4)]
    for seed in seeds:
        seed.save(f"seeds/{seed.model.name}.json")
    (tmp_path / "wvbench.toml").write_text("# ours\nsignificance = 1\nmargin = 0.0\n[min]\nmen = 0.1\n")
    assert not all(wvbench.gate(new, old) for new, old in permutations(seeds, 2))

    assert cli("gate", "--calibrate", "seeds").status == 0

    assert all(wvbench.gate(new, old) for new, old in permutations(seeds, 2))
    assert not wvbench.gate(damaged("worse", 1.5), seeds[0])
    text = (tmp_path / "wvbench.toml").read_text()
    settings = tomllib.loads(text)
    assert (text[:6], settings["min"]) == ("# ours", {"men": 0.1})
    assert settings["margin"]["rg65"] > settings["margin"]["men"] > 0
    assert "at least 3 seeds" in cli("gate", "--calibrate", "good.json", "good.json").err


def test_a_misspelt_protocol():
    with pytest.raises(WvbenchError, match="did you mean"):
        wvbench.gate("good.json", min={"men": 0}, protocol="gensym")


def test_flags_keep_the_rest_of_the_files_protocol_and_suites(cli, good_vectors, write_vectors, tmp_path):
    (tmp_path / "wvbench.toml").write_text('protocol = "gensim"\nsuites = ["men"]\nmin_coverage = 0.5')
    run = cli("gate", write_vectors(good_vectors, tmp_path / "v.txt"), "--resamples", "200", "-s", "rg65")
    assert all(
        part in run.out for part in ["protocol: gensim|", "resamples:200", "men coverage", "rg65 coverage"]
    )
    assert (
        "this run reads it" in cli("gate", "v.txt", "--config", "wvbench.toml", "--junit", "wvbench.toml").err
    )


def test_one_word_list_is_never_laid_over_the_baseline_too(cli):
    assert "same word order" in cli("gate", "new.npy", "--baseline", "old.npy", "--vocab", "vocab.txt").err


def test_a_cap(cli, good_result, tmp_path):
    assert cli("gate", "good.json", "--max", "men=0.999").status == 0
    assert "above the cap of 0.1" in cli("gate", "good.json", "--max", "men:pearson=0.1").out
    (tmp_path / "wvbench.toml").write_text("[max]\nmen = 0.1")
    assert failures(wvbench.gate(good_result, max={"men": 0.999}, min={"men": 0})) == [
        ("men", "spearman cap")
    ]


def test_a_score_without_a_direction_needs_a_cap(good_result, monkeypatch):
    metrics = registry.named("analogy").metrics
    monkeypatch.setitem(metrics, "3cosadd", metrics["3cosadd"].model_copy(update={"direction": 0}))
    with pytest.raises(WvbenchError, match="would check no score"):
        wvbench.gate(good_result, good_result, suites="google")
    assert not wvbench.gate(good_result, good_result, suites="google", max={"google": 0})
    report = wvbench.gate(good_result, good_result)
    assert ("google", "change from baseline") not in [(check.suite, check.rule) for check in report.checks]
    assert "--max google=VALUE" in str(report)


@pytest.mark.parametrize("rule", ["men=35", "pairs=35", "pairs:pearson=35", "google:coverage=35"])
def test_a_floor_off_its_scale_is_refused_before_the_vectors_are_read(cli, tmp_path, rule):
    (tmp_path / "pairs.txt").write_text("gem jewel 3\ncar sun 1\nking queen 2\n")
    assert "did you mean 0.35" in cli("gate", "absent.txt", "-s", "pairs.txt", "--min", rule).err


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("wvbench.toml", "min = { men = 0.999 }\n[tool.ruff]\nline-length = 99", 1),
        ("rules.toml", "min = { men = 0.999 }\n[tool.ruff]\nline-length = 99", 1),
        ("rules.toml", "[project]\nname = 'x'\n[tool.wvbench]\nmin = { men = 0.999 }", 1),
        ("rules.toml", "min = { men = 0.999 }\n[tool.wvbench]\nmin_coverage = 0.1", 2),
        ("wvbench.toml", "mim = { men = 0.999 }\n[tool.wvbench]\nmin_coverage = 0.1", 2),
        ("pyproject.toml", "[min]\nmen = 0.999\n[tool.ruff]\nline-length = 99", 2),
        ("wvbench.toml", "min-coverage = 1\nmin_coverage = 0.1", 2),
    ],
)
def test_no_rule_in_a_file_is_passed_over(cli, tmp_path, name, text, status):
    (tmp_path / name).write_text(text)
    config = ["--config", name] * (name == "rules.toml")
    assert cli("gate", "good.json", "--min", "rg65=0", *config).status == status


def test_rules_that_cannot_apply_are_mentioned(good_result, tmp_path):
    assert "do not apply: margin." in str(wvbench.gate(good_result, min={"men": 0}, margin=0.1))
    (tmp_path / "wvbench.toml").write_text("min = { men = 0 }")
    (tmp_path / "pyproject.toml").write_text("[tool.wvbench]\nmin = { men = 1 }")
    with pytest.warns(wvbench.WvbenchWarning, match="pyproject.toml do not apply"):
        assert wvbench.gate(good_result)


def test_a_gate_against_itself_says_so(cli, damaged, good_result):
    assert "compared it with itself" in cli("gate", "good.json", "--baseline", "good.json").out
    assert not wvbench.gate(damaged("slight", 0.05), good_result).notices


def test_a_group_that_has_grown_means_what_it_did(good_result):
    report = wvbench.gate(good_result, good_result, suites="analogy")
    assert {check.suite for check in report.checks} == {"vocabulary", *gated("analogy")}
