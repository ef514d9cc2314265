import csv
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import reference_models
import wvbench
from reference_models import sweeping
from wvbench.analysis.sweep.ranking import Sweep, Trial

pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::wvbench.WvbenchWarning")

FIXED = [
    "--dim",
    "8",
    "--epochs",
    "1",
    "--sample",
    "0",
    "--seeds",
    "2",
    "--suite",
    "topics.txt",
    "--suite",
    "rg65",
]
COMMAND = ["sweep", "corpus.txt", "--grid", "lr=1e-7,0.2", "--select", "topics", *FIXED]


@pytest.fixture(autouse=True)
def topics(tmp_path, monkeypatch):
    """Each line keeps to one of ten topics, and the suite asks which words share one."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    lines = (" ".join(f"t{line % 10}w{word}" for word in random.integers(6, size=10)) for line in range(1500))
    Path("corpus.txt").write_text("\n".join(lines))
    Path("topics.txt").write_text(
        "".join(f"t{a}w0 t{b}w1 {int(a == b)}\n" for a in range(10) for b in (a, 9 - a))
    )


def test_a_sweep_ends_with_a_leaderboard_a_chart_and_a_command_that_works(cli):
    run = cli(*COMMAND, "--grid", "window=2,3", "--fraction", "0.8", "--lower", "--out", "out", "--jobs", "1")
    assert run.status == 0
    assert "Winner, chosen on topics: lr=0.2" in run.out
    rows = list(csv.DictReader(Path("out/leaderboard.csv").read_text().splitlines()))
    scores = [
        wvbench.Result.load(path)["topics"].score for path in Path("out/results").glob("lr=1e-07,window=2*")
    ]
    (row,) = (row for row in rows if (row["lr"], row["window"], row["suite"]) == ("1e-07", "2", "topics"))
    assert (float(row["mean"]), float(row["sd"])) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert len(ElementTree.parse("out/chart.svg").findall("*/{*}svg")) == 4

    assert cli(*shlex.split(run.out.splitlines()[-1])[1:]).status == 0
    settings = wvbench.load("winner.bin").training
    assert (settings["lr"], settings["dim"], settings["fraction"], settings["lower"]) == (0.2, 8, 1, True)


def test_a_rerun_trains_only_what_is_missing_and_all_after_the_corpus_changes(cli, monkeypatch):
    trained, train = [], reference_models.train
    monkeypatch.setattr(
        "reference_models.training.train", lambda *a, **k: trained.append(k) or train(*a, **k)
    )
    command = [*COMMAND, "--out", "out", "--jobs", "1"]
    first = cli(*command).out
    next(Path("out/results").iterdir()).unlink()
    assert (cli(*command).out, len(trained)) == (first, 4 + 1)
    Path("corpus.txt").write_text(Path("corpus.txt").read_text() + "\nt0w0 t0w1")
    cli(*command)
    assert (len(trained), len(list(Path("out/results").iterdir()))) == (5 + 4, 4)


def test_jobs_give_the_serial_scores(cli):
    for jobs in "12":
        cli(*COMMAND, "--batch", "2048", "--out", jobs, "--jobs", jobs)
    assert Path("1/leaderboard.csv").read_text() == Path("2/leaderboard.csv").read_text()


def test_a_bad_setting_is_reported_and_the_rest_finish(cli):
    run = cli("sweep", "corpus.txt", "--grid", "min-count=1,99999", *FIXED, "--out", "out", "--jobs", "1")
    assert (run.status, run.err.count("min_count=99999")) == (2, 2)
    assert "min_count=1" in run.out


@pytest.mark.parametrize(
    ("grid", "cause"),
    [("windw=2", "did you mean 'window'"), ("window=2,x", "whole number"), ("window", "NAME=VALUE")],
)
def test_a_bad_grid_is_refused_before_any_work(cli, grid, cause):
    run = cli("sweep", "corpus.txt", "--grid", grid, "--out", "out")
    assert (run.status, cause in run.err, Path("out").exists()) == (2, True, False)


def test_the_winner_is_chosen_on_the_selecting_suites_alone_and_gains_nothing_by_gaps(good_result, damaged):
    items = good_result.to_frame("men")
    hard = set(items.word1[(items.cosine.rank() - items.human.rank()).abs().nlargest(60).index])
    gaps = wvbench.evaluate(damaged("gaps", without=hard), ["men", "rg65"])
    noisy = wvbench.evaluate(damaged("noisy", 1), ["men", "rg65"])
    mixed = noisy.model_copy(update={"suites": {"men": noisy["men"], "rg65": good_result["rg65"]}})

    def winner(selecting, **results):
        trials = [Trial({"name": name}, [result], 1) for name, result in results.items()]
        return Sweep(trials, ["men", "rg65"], [selecting], good_result.protocol, []).winner.settings["name"]

    assert gaps["men"].trusted
    assert gaps["men"].score > good_result["men"].score
    assert winner("men", gaps=gaps, whole=good_result) == "whole"
    assert winner("rg65", noisy=noisy, mixed=mixed) == "mixed"


ONE_RUN = ["sweep", "corpus.txt", "--grid", "lr=0.2", *FIXED, "--seeds", "1", "--out", "out", "--jobs", "1"]


def test_a_second_sweep_into_a_folder_in_use_is_refused(cli, monkeypatch):
    train = reference_models.train

    def train_beside_another(*arguments, **options):
        with pytest.raises(wvbench.WvbenchError, match="another run is writing"):
            reference_models.sweep("topics.txt", {"lr": [0.1]}, "out", suites="rg65")
        return train(*arguments, **options)

    monkeypatch.setattr("reference_models.training.train", train_beside_another)
    assert cli(*ONE_RUN).status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["chart.svg", "leaderboard.csv", "results"]


def test_runs_on_another_corpus_are_set_aside_and_other_files_stay(cli):
    assert cli(*ONE_RUN, "--grid", "window=2").status == 0
    Path("out/results/mine.json").write_text("{}")
    assert cli(*ONE_RUN, "--grid", "window=3").status == 0
    assert len(list(Path("out/results").iterdir())) == 3
    assert "moved 2 runs" in cli(*ONE_RUN, "--lower").err
    assert sorted(path.name[:13] for path in Path("out/results").iterdir()) == ["lr=0.2,seed=0", "mine.json"]
    assert len(list(Path("out/other-corpora").glob("*/*.json"))) == 2


def test_heldout_text_is_cleaned_like_the_corpus_and_chooses_the_winner(cli):
    Path("held.txt").write_text(Path("corpus.txt").read_text()[:20_000].upper())
    command = [*ONE_RUN, "--grid", "lr=1e-7", "--lower", "--heldout", "held.txt"]
    for selection in [], ["--select", "heldout"]:
        assert "Winner, chosen on heldout: lr=0.2" in cli(*command, *selection).out
    assert "chosen on topics" in cli(*command, "--select", "topics").out
    assert "must not overlap" in cli(*ONE_RUN, "--heldout", "corpus.txt").err
    assert "--heldout FILE" in cli(*ONE_RUN, "--select", "heldout").err


def test_a_sweep_goes_on_after_running_out_of_memory(cli, monkeypatch):
    torch, train = pytest.importorskip("torch"), reference_models.train

    def train_or_fail(corpus, **settings):
        if settings["window"] == 2:
            torch.empty(2**60, dtype=torch.uint8)
        if settings["window"] == 3:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return train(corpus, **settings)

    monkeypatch.setattr("reference_models.training.train", train_or_fail)
    run = cli(*ONE_RUN, "--grid", "window=2,3,4")
    assert (run.status, "window=4." in run.out) == (2, True)
    assert [line.rpartition("is not ")[2] for line in run.err.splitlines()[-2:]] == [
        "enough memory",
        "enough memory on the GPU",
    ]


def test_a_gpu_gets_one_process_unless_more_are_asked_for(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    jobs = [
        sweeping._workers(*given).jobs
        for given in [(None, None, "cpu"), (None, None, "cuda"), (3, None, "cuda")]
    ]
    assert jobs == [8, 1, 3]
    with pytest.raises(wvbench.WvbenchError, match="no GPU 'cuda:1'"):
        reference_models.sweep("corpus.txt", {"window": [2]}, "out", device="cuda:1")
