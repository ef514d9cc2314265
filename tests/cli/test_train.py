import dataclasses
import random
import subprocess
import sys

import pytest

import wvbench
from reference_models import Preparation, Settings

pytest.importorskip("torch")

QUICK = ["--dim", "8", "--sample", "0", "--batch", "1024"]


@pytest.fixture
def corpus(tmp_path):
    choose = random.Random(0).choices
    groups = [["Car", "automobile", "journey"], ["gem", "jewel", "Glass"], ["boy", "lad", "monk"]]
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(choose(group, k=8)) + "\n" for group in choose(groups, k=3000)))
    return path


def test_every_setting_is_a_flag(cli):
    shown = cli("train", "--help").out
    for setting in dataclasses.fields(Settings) + dataclasses.fields(Preparation):
        assert f"--{setting.name.replace('_', '-')} " in shown


def test_train_reports_progress_on_stderr_and_saves(cli, corpus, tmp_path):
    output = tmp_path / "new/v.txt"
    run = cli(
        "train", corpus, "-o", output, *QUICK, "--model", "cbow", "--lower", "--epochs", 2, "-s", "rg65"
    )
    assert (run.status, run.out) == (0, f"saved 9 vectors x 8 to {output}\n")
    about, *epochs = run.err.splitlines()
    assert about == "corpus.txt: 24,000 tokens, 9 words; min_count 5 drops 0.0% of the tokens"
    assert len(epochs) == 2
    assert all(part in line for line in epochs for part in ("loss", "rg65", "(unreliable)", "words/s"))
    vectors = wvbench.load(output)
    assert "car" in vectors
    assert vectors.training["model"] == "cbow"


def test_a_foreign_file_is_replaced_only_by_force(cli, corpus, tmp_path):
    (output := tmp_path / "part1.txt").write_text("more text\nof the corpus itself\n")
    arguments = "train", corpus, "-o", output, *QUICK, "--epochs", 1
    assert ("--force" in cli(*arguments).err, output.read_text()[:9]) == (True, "more text")
    assert cli(*arguments, "--force").status == cli(*arguments).status == 0
    assert len(wvbench.load(output)) == 9


def test_resume_after_a_kill(cli, corpus, tmp_path):
    arguments = ["train", str(corpus), *QUICK, "--epochs", "25", "-o"]
    command = [sys.executable, "-m", "wvbench", *arguments, str(tmp_path / "v.bin")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("epoch 2/"))
        process.kill()
    assert "resuming after epoch" in cli(*arguments, tmp_path / "v.bin", "--resume").err
    cli(*arguments, tmp_path / "whole.bin")
    assert (tmp_path / "v.bin").read_bytes() == (tmp_path / "whole.bin").read_bytes()
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt", "-o", "v.txt"], "missing.txt: no such file"),
        (["corpus.txt", "-o", "corpus.txt"], "this run reads"),
        ([".", "-o", "v.txt"], "this run reads"),
        (["corpus.txt", "-o", "v.what"], "its extension names no format"),
        (["corpus.txt", "-o", "corpus.txt.d/../corpus.txt"], "this run reads"),
        (["corpus.txt", "-o", "v.txt", "--window", "0"], "window must be"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, corpus, monkeypatch, arguments, message):
    monkeypatch.chdir(corpus.parent)
    before = corpus.read_bytes()
    run = cli("train", *arguments)
    assert run.status == 2
    assert message in run.err
    assert [path.read_bytes() for path in corpus.parent.iterdir()] == [before]
