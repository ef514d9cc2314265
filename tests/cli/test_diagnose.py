"""The diagnose command, and the report flags that it shares with evaluate, compare and gate."""

import json
import weakref

import pytest

import wvbench
from wvbench.running.models import Model

SUITES = ["-s", "wordsim353", "-s", "rg65"]


@pytest.fixture
def files(tmp_path, monkeypatch, write_vectors, damaged, good_vectors):
    monkeypatch.chdir(tmp_path)
    write_vectors(good_vectors, tmp_path / "good.txt")
    write_vectors(damaged("poor", noise=2), tmp_path / "poor.txt")
    return tmp_path


def test_sound_vectors(cli, files):
    run = cli("diagnose", "good.txt")
    assert (run.status, run.err) == (0, "")
    assert run.out.startswith("good: nothing found.")
    for title in ["frequency band", "disagree most", "nearest to c", "relatedness", "zero rows"]:
        assert title in run.out


def test_the_advice_mends_the_fault(cli, files, good_vectors, write_vectors):
    write_vectors(
        wvbench.Vectors([f"/c/en/{it}" for it in good_vectors], good_vectors.matrix), files / "uri.txt"
    )
    (files / "text.txt").write_text("the cat [bold]sat\n")
    run = cli("diagnose", "uri.txt", *SUITES, "--corpus", "text.txt", "--json", "d.json", "--report", "d.md")
    (finding,) = json.loads((files / "d.json").read_text())["findings"]
    assert run.out.splitlines()[2] == f"1. {finding['title']}"
    assert "[bold]sat" in run.out
    assert f"### 1. {finding['title']}" in (files / "d.md").read_text()
    assert "nothing found" in cli("diagnose", "uri.txt", *SUITES, *finding["remedy"].split()[1:]).out


@pytest.mark.parametrize(
    ("command", "status", "heading"),
    [
        (["evaluate", "good.txt"], 0, "# good"),
        (["evaluate", "poor.txt", "good.txt"], 0, "# good ranks first"),
        (["compare", "poor.txt", "good.txt", "--jobs", "2"], 0, "# good ranks first"),
        (["gate", "poor.txt", "--baseline", "good.txt"], 1, "# Gate failed"),
    ],
)
def test_each_command_writes_a_report(cli, files, good_vectors, command, status, heading):
    (files / "words.txt").write_text("tiger\n")
    assert cli(*command, *SUITES, "--report", "out/r.md", "--words", "words.txt").status == status
    text = (files / "out" / "r.md").read_text()
    assert text.splitlines()[0] == heading
    near = ", ".join(word for word, _ in wvbench.neighbours(good_vectors, "tiger", 6))
    assert f"| {near} |" in text


def test_each_file_is_loaded_once_and_let_go(cli, files, monkeypatch):
    loaded, load = [], Model.load

    def watched(*arguments):
        assert not any(earlier() for earlier in loaded)
        vectors = load(*arguments)
        loaded.append(weakref.ref(vectors.matrix))
        return vectors

    monkeypatch.setattr(Model, "load", watched)
    for name in ["fresh.md", "reused.md"]:
        assert (
            cli("compare", "good.txt", "poor.txt", *SUITES, "--out", "results", "--report", name).status == 0
        )
    assert len(loaded) == 4
    assert (files / "fresh.md").read_text() == (files / "reused.md").read_text()

    assert cli("compare", "results", "--report", "saved.md").status == 0
    assert "Neighbours" not in (files / "saved.md").read_text()


@pytest.mark.parametrize("command", ["evaluate", "compare", "gate", "diagnose"])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report", "r.pdf"], "must end in .html or .md"),
        (["--report", "r.html", "--template", "nowhere"], "no such folder"),
        (["--report", "r.html", "--template", "."], "holds none of"),
        (["--report", "r.html", "--words", "none.txt"], "none.txt: No such file"),
        (["--words", "none.txt"], "add --report"),
    ],
)
def test_report_options_are_checked_before_the_vectors(cli, tmp_path, monkeypatch, command, flags, message):
    monkeypatch.chdir(tmp_path)
    run = cli(command, "absent.txt", *flags)
    assert run.status == 2
    assert message in run.err
