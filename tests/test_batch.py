import json
import os
import signal
import subprocess
import sys
import time
import weakref
from pathlib import Path

import pytest

import wvbench
from wvbench import Result, WvbenchError
from wvbench.core.threads import thread_count
from wvbench.running import batch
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
    return {path.name: Result.load(path) for path in sorted(Path(folder).glob("*.json"))}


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
