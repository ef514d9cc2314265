import json
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def file(good_vectors, write_vectors, tmp_path_factory):
    return write_vectors(good_vectors, tmp_path_factory.mktemp("vectors") / "good.txt")


def test_the_table_and_the_saved_result(cli, file, good_result, tmp_path):
    run = cli("evaluate", file, "--json", tmp_path / "result.json")
    assert (run.status, run.err) == (0, "")
    for name, scores in good_result.suites.items():
        line = next(line for line in run.out.splitlines() if line.startswith(name))
        assert f"{scores.score:.4f}" in line
        assert "100.0%" in line
    assert run.out.count(good_result.protocol.signature) == 1
    assert json.loads((tmp_path / "result.json").read_text()) == good_result.to_dict()


def test_every_protocol_field_has_a_flag(cli, file, good_result, tmp_path):
    changes = {
        "case": "fold",
        "row_limit": 4000,
        "unseen": "uncovered",
        "uncovered": "zero",
        "identical_pairs": "keep",
        "unanswerable": "keep",
        "analogy_inputs": "allow",
        "analogy_answer": "exact",
        "epsilon": 0.1,
        "strip_prefix": "/",
        "strip_tag": "_",
        "joiner": "-",
        "phrases": "mean",
        "resamples": 100,
        "seed": 1,
        "seeds": 2,
    }
    assert changes.keys() == good_result.protocol.settings().keys()
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in changes.items()]
    cli("evaluate", file, "-s", "rg65", *flags, "--json", tmp_path / "result.json")
    assert json.loads((tmp_path / "result.json").read_text())["protocol"].items() > changes.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        ("", "empty"),
        ("a 1 2 3\nb 1 2 3\nc 1 2\nd 1 2 3\n", "line 3"),
        ("a 1 2\nb nan 2\n", "line 2"),
        ("50 2\na 1 2\nb 1", "truncated"),
        ("Dear reader,\nthis is a letter.\n", "not"),
    ],
)
def test_bad_input_gets_one_line_and_no_result_file(cli, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.txt").write_text(content)
    run = cli("evaluate", tmp_path / "bad.txt", "--json", tmp_path / "result.json")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err.partition("bad.txt")[2]
    assert not (tmp_path / "result.json").exists()


def test_a_suite_option_settles_an_ambiguous_file(cli, file, tmp_path):
    (pairs := tmp_path / "mine.csv").write_text(
        "w1,w2,anna,ben\ngem,jewel,7,3\ncar,sun,5,9\nking,queen,6,1\n"
    )
    assert cli("evaluate", file, "-s", pairs).status == 2
    assert "3/3" in cli("evaluate", file, "-s", pairs, "--suite-option", "columns.score=ben").out


def test_single_queries(cli, file):
    assert "greece" in cli("neighbours", file, "Athens", "-n", "5").out
    assert "iraq" in cli("analogy", file, "Athens", "Greece", "Baghdad", "-n", "3").out
    assert "no vector for 'zzz'" in cli("neighbours", file, "zzz").err


def test_suites_lists_credits_and_groups(cli):
    listing = cli("suites").out
    assert "Hill, Reichart and Korhonen 2015" in listing
    assert "--suite zh: ca8" in listing


def test_help_imports_nothing_heavy():
    code = "import sys, wvbench.cli as cli; cli.build_app(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pydantic", "pandas", "pyarrow", "torch", "matplotlib"} & set(modules.split())


@pytest.mark.parametrize(
    ("command", "option"), [("evaluate", "--json"), ("compare", "--csv"), ("gate", "--junit")]
)
def test_an_option_that_lacks_its_file_name_never_overwrites_vectors(cli, file, command, option):
    before = file.read_bytes()
    run = cli(command, option, file, file)
    assert (run.status, "this run reads it" in run.err, file.read_bytes()) == (2, True, before)


def test_outputs_replace_their_own_kind_and_never_a_result(cli, file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = ["--json", "c.json", "--csv", "c.csv", "--markdown", "c.md", "--latex", "c.tex"]
    for _ in range(2):
        assert cli("evaluate", file, "-s", "rg65", "--json", "r.json").status == 0
        assert cli("compare", "r.json", "r.json", *tables).status == 0
        assert (
            cli(
                "gate", "r.json", "--min", "rg65=0", "--junit", "g.xml", "--summary", "g", "--json", "g.json"
            ).status
            == 0
        )
        assert cli("diagnose", file, "-s", "rg65", "--json", "d.json").status == 0
    assert "is not a saved comparison" in cli("compare", "--json", "r.json", "c.json").err
