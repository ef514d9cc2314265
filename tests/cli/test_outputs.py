"""The one rule for outputs, on every command that writes."""

import inspect
import json
import pkgutil
import re
import shutil
import stat
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import wvbench
from wvbench.cli import commands, outputs
from wvbench.cli.flags import expand_flags
from wvbench.formats import save

pytestmark = pytest.mark.filterwarnings("ignore::wvbench.WvbenchWarning")

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
SCORING = "--suite pairs.csv --resamples 100"
TRAINING = "corpus.txt --dim 4 --min-count 1 --sample 0 --epochs 1"
ARGUMENTS = {
    "compare": f"compare v.txt w.txt {SCORING}",
    "convert": "convert v.txt",
    "demo": "demo",
    "diagnose": f"diagnose v.txt {SCORING}",
    "diff": "diff v.txt w.txt",
    "evaluate": f"evaluate v.txt {SCORING}",
    "gate": f"gate v.txt --min pairs=-1 {SCORING}",
    "shrink": f"shrink v.txt {SCORING}",
    "sweep": f"sweep {TRAINING} --grid window=2 --seeds 1 --suite pairs.csv",
    "train": f"train {TRAINING}",
    "trend": "trend v.json w.json",
}
NAMES = {
    "output": "new.npz",
    "out": "new",
    "report": "report.md",
    "markdown": "table.md",
    "summary": "job.txt",
}
MINE = "my own notes\n"


def options_of(command):
    return inspect.signature(expand_flags(import_module(f"{commands.__name__}.{command}").run)).parameters


COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]
WRITERS = {name: written for name in COMMANDS if (written := sorted(outputs.OPTIONS & set(options_of(name))))}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, words = np.random.default_rng(0), [f"w{number}" for number in range(40)]
    matrix = random.normal(size=(40, 8))
    pairs = [f"w{row},w{row + 1},{matrix[row] @ matrix[row + 1]:.3f}\n" for row in range(39)]
    Path("pairs.csv").write_text("word1,word2,score\n" + "".join(pairs))
    Path("corpus.txt").write_text("\n".join(map(" ".join, random.choice(words, (60, 8)))))
    for name, noise in ("v", 0), ("w", 0.1):
        save(wvbench.Vectors(words, matrix + noise * random.normal(size=(40, 8))), f"{name}.txt")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(cli, command):
    """The one line with which a command refuses, having printed and changed nothing."""
    before, run = snapshot(), cli(*command.split())
    assert (run.status, run.out, snapshot()) == (2, "", before), run.err
    return run.err.splitlines()[-1]


def passes(cli, command):
    run = cli(*command.split())
    assert run.status == 0, run.err
    return run


def test_every_option_that_writes_is_known():
    for command in COMMANDS:
        for name, parameter in options_of(command).items():
            option = getattr(parameter.annotation, "__metadata__", [None])[0]
            takes_path = "Path" in str(parameter.annotation)
            if takes_path and re.search(r"(?i)\b(save|write|add)\b", option.help):
                assert name in outputs.OPTIONS, f"{command} {name}"
    assert all("force" in options_of(command) for command in WRITERS)


@pytest.mark.parametrize("command", WRITERS)
def test_every_output_of_every_command(cli, command, monkeypatch):
    monkeypatch.setattr("wvbench.cli.commands.demo.BASELINES", ["v.txt"])  # which is quicker
    if command in ("train", "sweep"):
        pytest.importorskip("torch")
    for name in "vw" if command == "trend" else "":
        passes(cli, f"evaluate {name}.txt {SCORING} --json {name}.json")

    def writing(paths):
        flags = [path if command == "convert" else f"--{option} {path}" for option, path in paths.items()]
        return " ".join([ARGUMENTS[command], *flags])

    paths = {option: NAMES.get(option, f"new.{option}") for option in WRITERS[command]}
    for option, path in paths.items():
        Path(path).write_text(MINE)
        assert re.search("pass --force|is a file, where a folder", refusal(cli, writing({option: path})))
        Path(path).unlink()
        for source in ARGUMENTS[command].split()[1:2]:
            Path(path).hardlink_to(source)
            assert "this run reads it" in refusal(cli, writing({option: path}) + " --force")
            Path(path).unlink()
    for option, path in paths.items():
        if option != "out":
            Path(path).write_text(MINE)
    passes(cli, writing(paths) + " --force")
    assert not any(
        Path(path).is_file() and Path(path).read_bytes() == MINE.encode() for path in paths.values()
    )
    passes(cli, writing(paths))
    assert not list(Path().rglob(".*"))


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"d/v.txt": "v.txt"}, "convert d d/v.txt"),
        ({"d/inner/v.txt": "v.txt"}, "convert d d/inner/v.txt"),
        ({}, "convert v.txt missing/../v.txt"),
        ({}, "compare old=v.txt w.txt --csv v.txt"),
        ({}, "gate v.txt --baseline w.txt --json w.txt"),
        ({"s.toml": 'file = "pairs.csv"'}, "compare v.txt w.txt --suite s.toml --csv pairs.csv"),
        ({"sets/pairs.csv": "pairs.csv"}, "compare v.txt w.txt --suite sets --csv sets/pairs.csv"),
        ({"wvbench.toml": "min_coverage = 0.5"}, "gate v.txt --junit wvbench.toml"),
        ({"pyproject.toml": '[tool.wvbench]\nbaseline = "w.txt"'}, "gate v.txt --json w.txt"),
        (
            {"ci/rules.toml": 'suites = ["../s.toml"]', "s.toml": 'file = "pairs.csv"'},
            "gate v.txt --config ci/rules.toml --junit pairs.csv",
        ),
        ({"text/a.txt": "corpus.txt"}, "evaluate v.txt --heldout text --json text/new.json"),
        ({"text/a.txt": "corpus.txt"}, "diagnose v.txt --corpus text --json text/new.json"),
        ({"words.md": "w1 w2"}, "evaluate v.txt --words words.md --report words.md"),
        ({"m.tsv": "1\t2.5\n3.5\t4\n", "m_metadata.tsv": "a\nb\n"}, "evaluate m.tsv --json m_metadata.tsv"),
    ],
)
def test_not_even_force_replaces_an_input(cli, files, command):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(
            Path(content).read_text() if content in ("v.txt", "pairs.csv", "corpus.txt") else content
        )
    assert "this run reads" in refusal(cli, f"{command} --force")


@pytest.mark.parametrize(
    "flags", ["--csv x.md --markdown x.md", "--json x --out x", "--csv x --json x/y", "--csv link --latex x"]
)
def test_no_two_outputs_share_a_path(cli, flags):
    Path("link").symlink_to("x")
    assert "is wanted both" in refusal(cli, f"{ARGUMENTS['compare']} {flags} --force")


@pytest.mark.parametrize(
    ("mine", "content", "command"),
    [
        ("metadata.tsv", "invoice\tsum\n17\t250\n", "convert v.txt tensors.tsv"),
        ("x.txt.training.json", '{"mine": 1}', "convert v.txt x.txt"),
        ("x.txt", "a 1 2\nb 3 4\n", "convert v.txt x.txt"),
        ("x.txt", "2020 15\nwas a good year\n", "convert v.txt x.txt"),
        ("x.json", '{"model": "mine"}', "evaluate v.txt --json x.json"),
        ("x.md", "# Mine\n\n| a |\n| --- |\n", "compare v.txt w.txt --markdown x.md"),
        ("x.xml", '<?xml version="1.0"?>\n<testsuites name="pytest">', "gate v.txt --junit x.xml"),
        ("wvbench-demo.html", "<p>mine</p>", "demo"),
        ("d/notes.txt", MINE, f"{ARGUMENTS['sweep']} --out d"),
        ("d/chart.svg", "<svg/>", f"{ARGUMENTS['sweep']} --out d"),
        ("d/config.json", "{}", f"{ARGUMENTS['train']} --subword bpe -o d"),
    ],
)
def test_a_foreign_file_or_companion_needs_force(cli, mine, content, command):
    if "corpus.txt" in command:
        pytest.importorskip("torch")
    Path(mine).parent.mkdir(exist_ok=True)
    Path(mine).write_text(content)
    assert "pass --force" in refusal(cli, command)


@pytest.mark.parametrize(
    "command",
    [
        *(f"convert v.txt x.{kind}" for kind in ["txt", "bin", "vec.gz", "parquet", "tsv"]),
        "convert v.txt x.dat --to npz",
        "convert m.npy m.txt",
        f"evaluate m.npy {SCORING} --json m.json --report m.html",
        f"evaluate models {SCORING} --json models/all.json",
        f"evaluate models {SCORING} --out models",
        f"compare models {SCORING} --out models --csv models/leaderboard.csv",
        f"compare v.txt w.txt {SCORING} --out out --json out/board.json",
        f"evaluate v.txt {SCORING} --template templates --report own.md",
    ],
)
def test_the_same_command_again_needs_no_flag_and_gives_the_same(cli, command):
    vectors = wvbench.load("v.txt")
    np.save("m.npy", vectors.matrix)
    Path("m_words.txt").write_text("\n".join(vectors.words))
    for folder in "models", "templates":
        Path(folder).mkdir()
    Path("templates/report.md.j2").write_text("Made by wvbench and us\n\n{{ headline }}")
    for name in "v.txt", "w.txt":
        shutil.copy(name, "models")
    assert passes(cli, command).out == passes(cli, command).out


def test_a_model_folder_is_an_input_but_may_hold_its_scores(cli):
    pytest.importorskip("tokenizers")
    shutil.copytree(RELEASED / "pieces", "pieces")
    assert "this run reads it" in refusal(cli, "convert pieces pieces --to model2vec --force")
    for _ in range(2):
        passes(cli, f"evaluate pieces {SCORING} --json pieces/scores.json")
    assert "this run reads" in refusal(cli, f"evaluate pieces {SCORING} --json pieces/config.json --force")


def test_a_result_in_a_listed_folder_is_an_input(cli):
    for name in "vw":
        passes(cli, f"evaluate {name}.txt {SCORING} --json results/{name}.json")
    assert "this run reads it" in refusal(cli, "evaluate results --json results/v.json")


@pytest.mark.parametrize(
    ("stored", "command"),
    [
        ("result.json", f"evaluate v.txt {SCORING} --json"),
        *((name, "convert v.txt") for name in ["trained.bin", "ngrams.bin", "vectors.npz"]),
    ],
)
def test_what_an_earlier_release_wrote_is_of_its_kind(cli, stored, command):
    shutil.copytree(RELEASED, "old")
    passes(cli, f"{command} old/{stored}")


def test_a_summary_is_added_to_and_an_empty_file_is_free(cli):
    Path("step_summary").write_text("## Another step\n")
    Path("empty.xml").touch()
    for _ in range(2):
        passes(cli, f"{ARGUMENTS['gate']} --summary step_summary --junit empty.xml")
    text = Path("step_summary").read_text()
    assert (text.startswith("## Another step\n"), text.count("Gate passed")) == (True, 2)


def test_an_output_that_cannot_be_written_is_refused_before_any_work(cli):
    assert "v.txt is a file" in refusal(cli, f"evaluate w.txt {SCORING} --json v.txt/result.json")
    Path("d").mkdir()
    assert "is a folder" in refusal(cli, f"evaluate w.txt {SCORING} --json d --force")
    with pytest.raises(wvbench.WvbenchError, match="is a file, where a folder"):
        wvbench.compare(["v.txt"], "pairs.csv", out="w.txt")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_its_link(cli, mode):
    Path("real.json").touch()
    Path("real.json").chmod(mode)
    Path("link.json").symlink_to("real.json")
    passes(cli, f"evaluate v.txt {SCORING} --json link.json")
    assert json.loads(Path("real.json").read_text())["model"]["name"] == "v"
    assert (stat.S_IMODE(Path("real.json").stat().st_mode), Path("link.json").is_symlink()) == (mode, True)
