"""What the machine does to a command is no fault in wvbench."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

import wvbench.cli
from wvbench.running import batch

GATE = ["gate", "baseline:skipgram", "--suite", "rg65", "--junit", "gate.xml", "--min"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's signals and devices")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_stdout(stdout, *arguments, unbuffered=""):
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    command = [sys.executable, "-m", "wvbench", *arguments]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment, check=False
    )


@pytest.mark.parametrize(("floor", "status", "unbuffered"), [("rg65=0", 0, "1"), ("rg65=0.99", 1, "")])
def test_a_closed_pipe_changes_neither_the_status_nor_the_files(floor, status, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    run = with_stdout(writer, *GATE, floor, unbuffered=unbuffered)
    os.close(writer)
    assert (run.returncode, run.stderr, "</testsuites>" in Path("gate.xml").read_text()) == (status, "", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_on_stdout_is_one_line_and_the_files_are_written():
    with Path("/dev/full").open("w") as full:
        run = with_stdout(full, *GATE, "rg65=0")
    assert run.stderr == "error: standard output cannot be written: No space left on device\n"
    assert (run.returncode, Path("gate.xml").exists()) == (2, True)


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (MemoryError(), "there is not enough memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "there is not enough memory"),
        (
            RuntimeError("CUDA out of memory. Tried to allocate 2 GiB"),
            "there is not enough memory on the GPU",
        ),
        (PermissionError(errno.EACCES, "Permission denied", "cache"), "cache: Permission denied"),
    ],
)
@pytest.mark.parametrize("where", ["score", "suite_names"])  # inside a model's job, and outside any
def test_a_lack_of_memory_or_of_rights_is_one_line(cli, monkeypatch, error, line, where):
    monkeypatch.setattr(batch, where, Mock(side_effect=error))
    run = cli("evaluate", "baseline:skipgram", "--suite", "rg65")
    assert (run.status, run.err.count("\n"), run.err.endswith(f"{line}\n")) == (2, 1, True)


def test_any_other_error_is_a_fault(cli, monkeypatch):
    monkeypatch.setattr(batch, "score", Mock(side_effect=RuntimeError("shapes differ")))
    assert cli("evaluate", "baseline:skipgram", "--suite", "rg65").status == 3


SLOW_WRITER = """
import os, time
from pathlib import Path
from wvbench.core.signals import ending_cleanly
from wvbench.io.files import atomic, locked
from wvbench.running.workers import Workers

def work(number):
    with locked(f"out/{number}", wait=True), atomic(f"out/{number}") as draft:
        draft.write_text("half")
        Path(f"{os.getpid()}.pid").touch()
        time.sleep(300)

with ending_cleanly(), atomic("out/own") as draft:
    draft.write_text("half")
    list(Workers(2).run(work, range(4), "test"))
"""


@posix_only
def test_sigterm_ends_the_workers_and_leaves_no_draft():
    with subprocess.Popen([sys.executable, "-c", SLOW_WRITER], stderr=subprocess.PIPE, text=True) as run:
        while len(workers := list(Path().glob("*.pid"))) < 2:
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(signal.SIGTERM)
        assert run.communicate()[1] == ""
    assert (run.returncode, list(Path("out").iterdir())) == (143, [])
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker.stem), 0)


def test_click_reads_the_arguments_itself_so_that_it_expands_wildcards_on_windows(monkeypatch):
    given = []
    monkeypatch.setattr(sys, "argv", ["wvbench", "evaluate", "*.txt"])
    monkeypatch.setattr(wvbench.cli, "build_app", lambda name: lambda words, **_: given.extend([name, words]))
    wvbench.cli.main()
    assert given == ["evaluate", None]
