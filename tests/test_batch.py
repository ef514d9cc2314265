import json
import ntpath
import os
import signal
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import wvbench
from wvbench import Result, WvbenchError
from wvbench.core.threads import thread_count
from wvbench.io.files import locked
from wvbench.running import batch
from wvbench.running.naming import gather
from wvbench.running.workers import Workers

QUICK = ["--suite", "rg65", "--suite", "simlex999"]


@pytest.fixture
def files(damaged, write_vectors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [
        write_vectors(damaged("v", noise), Path(folder, "v.txt")) for folder, noise in [("a", 0), ("b", 1)]
    ]


@pytest.fixture
def scored(monkeypatch):
    """The suites of each evaluation that is really run."""
    calls, score = [], batch.score

    def counting(lookup, run):
        calls.append([suite.name for suite in run.suites])
        return score(lookup, run)

    monkeypatch.setattr(batch, "score", counting)
    return calls


def saved(folder="out"):
    """As in the product, hidden files do not count: a killed writer may leave its draft."""
    return {path.name: Result.load(path) for path in sorted(Path(folder).glob("[!.]*.json"))}


def test_files_of_one_name_never_overwrite_each_other(cli, files):
    for file in [*files, *files]:
        assert cli("evaluate", file, *QUICK, "--out", "out").status == 0
    assert len({result["rg65"].score for result in saved().values()}) == len(saved()) == 2
    assert wvbench.compare(files, "rg65").results.keys() == {"a/v.txt", "b/v.txt"}
    assert len(wvbench.compare("out").models) == 2


def test_a_rerun_does_only_what_is_missing_or_changed(cli, files, scored, tmp_path):
    first = cli("evaluate", *files, "--suite", "rg65", "--out", "out")
    assert cli("evaluate", *files, "--suite", "rg65", "--out", "out") == first
    assert scored == [["rg65"]] * 2

    (tmp_path / "mine.txt").write_text("gem jewel 3\ncar sun 1\nking queen 2\n")
    command = ["evaluate", *files, "--suite", "rg65", "--suite", "mine.txt", "--out", "out"]
    cli(*command)
    (tmp_path / "mine.txt").write_text("gem jewel 3\ncar sun 2\nking queen 1\n")
    cli(*command)
    assert scored[2:] == [["mine"]] * 4

    stamp = files[0].stat()
    files[0].write_text(files[0].read_text().replace("gem ", "gum "))
    os.utime(files[0], ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    cli(*command)
    assert scored[6:] == [["rg65", "mine"]]
    assert sorted(result["rg65"].covered < 65 for result in saved().values()) == [False, True]

    cli(*command, "--protocol", "gensim")
    assert (len(scored), len(saved())) == (9, 4)


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_one_bad_file_is_reported_and_the_rest_finish(cli, files, command):
    Path("bad.txt").write_text("a 1 2 3\nb 1 2 3\nc 1 2\nd 1 2 3\n")
    run = cli(command, "bad.txt", "absent.txt", *files, *QUICK, "--out", "out")
    assert (run.status, len(saved())) == (2, 2)
    assert [line.split(": ")[1] for line in run.err.splitlines()] == ["bad.txt", "absent.txt"]
    assert "b/v.txt" in run.out


def test_only_one_model_is_in_memory_at_a_time(cli, files, monkeypatch):
    loaded, load = [], batch.formats.load

    def watching(*arguments, **options):
        assert not any(reference() for reference in loaded)
        loaded.append(weakref.ref(vectors := load(*arguments, **options)))
        return vectors

    monkeypatch.setattr(batch.formats, "load", watching)
    assert (cli("evaluate", *files, *files).status, len(loaded)) == (0, 4)


def test_jobs_give_the_serial_scores(cli, files):
    cli("evaluate", *files, "--json", "serial.json")
    cli("evaluate", *files, "--json", "parallel.json", "--jobs", "2")
    assert len(json.loads(Path("serial.json").read_text())) == 2
    assert Path("serial.json").read_text() == Path("parallel.json").read_text()


def test_workers_share_the_cores_and_survive_the_death_of_one():
    def work(task):
        return os._exit(1) if task == "die" else thread_count()

    outcomes = dict(Workers(2).run(work, ["live", "die", "live", "live"], "test"))
    assert "worker died" in str(outcomes.pop(1))
    assert list(outcomes.values()) == [max(1, thread_count() // 2)] * 3


def test_a_worker_that_has_grown_is_not_restarted():
    def work(_):
        sys.ballast = b"x" * 320_000_000
        time.sleep(1.1)  # loky looks at a worker's memory once a second
        return os.getpid()

    assert len({pid for _, pid in Workers(2).run(work, range(3), "test")}) == 2


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def many(files):
    for number in range(8):
        Path(f"a/copy{number}.txt").write_bytes(files[number % 2].read_bytes())
    return [sys.executable, "-m", "wvbench", "evaluate", "a", "--out", "out"]


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_finishes_though_a_worker_is_killed(cluster, many, files):
    with subprocess.Popen(
        [*many, "--scheduler", cluster.scheduler_address], stdout=subprocess.DEVNULL
    ) as run:
        wait_for(lambda: list(Path("out").glob("[!.]*.json")))
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert len(list(Path("out").glob("[!.]*.json"))) < 9
    assert run.returncode == 0
    serial = [wvbench.evaluate(file).suites for file in files]
    assert [result.suites for result in saved().values()][:8] == serial * 4


@pytest.mark.parametrize("where", ["--jobs", "--scheduler"])
def test_ctrl_c_keeps_what_finished_for_a_rerun(request, cli, many, where):
    value = "2" if where == "--jobs" else request.getfixturevalue("cluster").scheduler_address
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    heed = "import signal; signal.signal(2, signal.default_int_handler); from wvbench.cli import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", heed, *many[3:], where, value], start_new_session=True, **pipes
    ) as run:
        wait_for(lambda: list(Path("out").glob("[!.]*.json")))
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate()[1]
    done = {path: path.stat().st_mtime_ns for path in Path("out").glob("[!.]*.json")}
    assert (run.returncode, len(done) < 9) == (130, True)

    assert cli(*many[3:], where, value).status == 0
    assert len(list(Path("out").glob("[!.]*.json"))) == 9
    assert {path: path.stat().st_mtime_ns for path in done} == done


def test_a_bad_number_of_jobs():
    with pytest.raises(WvbenchError, match="at least 1"):
        Workers(0)


def during_scoring(monkeypatch, event):
    """Let something happen once, after a run has taken its digests and before it loads the vectors."""
    load, events = batch.formats.load, [event]

    def interrupted(*arguments, **options):
        while events:
            events.pop()()
        return load(*arguments, **options)

    monkeypatch.setattr(batch.formats, "load", interrupted)


def test_two_runs_into_one_folder_keep_each_others_suites(files, monkeypatch):
    during_scoring(monkeypatch, lambda: wvbench.compare(files[0], "simlex999", out="out"))
    assert wvbench.compare(files[0], "rg65", out="out").suites == ["rg65"]
    assert [set(result.suites) for result in saved().values()] == [{"rg65", "simlex999"}]


def test_a_lock_lets_one_in_at_a_time_and_leaves_no_file(tmp_path):
    (count := tmp_path / "count").write_text("0")

    def add_one(_):
        with locked(count, wait=True):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(100)))
    assert (count.read_text(), list(tmp_path.iterdir())) == ("100", [count])


def test_what_a_killed_writer_leaves_stops_no_rerun(cli, files):
    cli("evaluate", *files, *QUICK, "--out", "out")
    before = saved()
    die_while_saving = (
        "import os, sys; from wvbench.io.files import atomic, locked\n"
        "with locked(sys.argv[1], wait=True), atomic(sys.argv[1]) as draft: draft.touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", die_while_saving, Path("out", min(before))]).returncode == 9
    assert sorted(path.suffix for path in Path("out").glob(".*")) == [".json", ".lock"]
    assert (saved(), len(wvbench.compare("out").models)) == (before, 2)
    assert cli("evaluate", *files, "--suite", "men", "--out", "out").status == 0
    assert [len(result.suites) for result in saved().values()] == [3, 3]


def test_scores_of_a_file_that_changed_after_its_digest_are_not_saved(files, monkeypatch):
    first, second = (file.read_bytes() for file in files)
    during_scoring(monkeypatch, lambda: files[0].write_bytes(second))
    with pytest.warns(wvbench.WvbenchWarning, match="changed while it was scored"):
        wvbench.compare(files[0], "rg65", out="out")
    files[0].write_bytes(first)
    again = wvbench.compare(files[0], "rg65", out="out").results["v"]
    assert again["rg65"].score == wvbench.evaluate(files[0], "rg65")["rg65"].score


def test_a_rerun_sees_which_companion_plays_which_part(good_vectors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("m.npy", good_vectors.matrix)
    Path("m_words.txt").write_text("\n".join(good_vectors.words))
    Path("words.txt").write_text("\n".join(reversed(good_vectors.words)))
    assert wvbench.compare("m.npy", "rg65", out="out").results["m"]["rg65"].score > 0.7
    Path("m_words.txt").rename("labels.txt")
    Path("words.txt").rename("m_words.txt")
    assert wvbench.compare("m.npy", "rg65", out="out").results["m"]["rg65"].score < 0.4


def test_a_reference_in_memory_is_known_by_its_content(files, damaged, scored):
    for noise in 0, 0, 1:
        wvbench.compare(files[0], "rg65", out="out", reference=damaged("mature", noise))
    assert len(scored) == 2
    for length in 1, 2:
        wvbench.compare(files[0], "rg65", out="out", reference=lambda word, length=length: [length, 1])
    assert len(scored) == 4


def test_random_vectors_stand_beside_a_model_without_words():
    def spelling(word):
        return [len(word), ord(word[0]), ord(word[-1])]

    results = wvbench.compare([spelling, "baseline:random"], "rg65").results
    assert {name: result["rg65"].coverage for name, result in results.items()} == {
        "spelling": 1,
        "baseline:random": 1,
    }


def test_files_on_another_drive_than_the_folder_are_saved_and_reused(files, scored, monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda path, start: ntpath.relpath(f"C:/{path}", f"D:/{start}"))
    for folder in "a", "../b", "../a":
        monkeypatch.chdir(folder)
        wvbench.compare("v.txt", "rg65", out="../out")
    assert (len(scored), len(saved("../out"))) == (2, 2)


def test_models_can_be_named_but_a_path_that_exists_wins(files):
    Path("x=a").mkdir()
    Path("x=a/v.txt").write_bytes(files[1].read_bytes())
    Path("a/w.txt").write_bytes(files[1].read_bytes())
    listed = ["old=a/v.txt", "lr=0.1=b/v.txt", "x=a/v.txt", "y=x=a/v.txt", "floor=baseline:random", "all=a"]
    assert [(model.name, Path(model.address).as_posix()) for model in gather(listed, {})] == [
        ("old", "a/v.txt"),
        ("lr=0.1", "b/v.txt"),
        ("v", "x=a/v.txt"),
        ("y", "x=a/v.txt"),
        ("floor", "baseline:random"),
        ("all/v", "a/v.txt"),
        ("all/w", "a/w.txt"),
    ]
    with pytest.raises(WvbenchError, match="'old' is given to 2"):
        gather(["old=a/v.txt", "old=b/v.txt"], {})


@pytest.fixture
def scheduler():
    """A scheduler in this process, without workers."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, processes=False, **options) as cluster:
        yield cluster


def test_a_scheduler_that_closes_is_one_line(cli, files, scheduler):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (wait_for(lambda: scheduler.scheduler.tasks), scheduler.close()))
        run = cli("evaluate", *files, *QUICK, "--scheduler", (address := scheduler.scheduler_address))
    assert (run.status, run.err) == (
        2,
        f"error: the Dask scheduler at {address} closed before the work was done\n",
    )


def test_a_scheduler_without_wvbench_is_named(cli, files, scheduler, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(distributed.Client, "run_on_scheduler", lambda client, function: None)
    run = cli("evaluate", *files, *QUICK, "--scheduler", scheduler.scheduler_address)
    assert (run.status, "has no wvbench; install wvbench" in run.err) == (2, True)
