import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import wvbench
from wvbench.catalog import downloads

PAIRS = b"cat dog 7\nsun moon 4\nking queen 8\n" * 200


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/together":
            self.server.both_arrived.wait(20)
        attempt = self.server.requests.count(self.path)
        if self.path == "/dropped" or (self.path == "/dropped-once" and attempt == 1):
            return
        if self.path == "/closed-for-the-day" or (self.path == "/busy" and attempt < 3):
            self.send_response(429 if attempt == 1 else 503)
            self.send_header("Retry-After", "7" if self.path == "/busy" else "86400")
            self.end_headers()
            return
        body = PAIRS.upper() if self.path == "/wrong" else PAIRS
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    waited = []
    monkeypatch.setattr(downloads, "time", SimpleNamespace(sleep=waited.append))
    return waited


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("WVBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("WVBENCH_DATA", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.both_arrived = [], threading.Barrier(2)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def suite(tmp_path, server):
    def define(name, port=server.server_port, scheme="http"):
        url, digest = f"{scheme}://127.0.0.1:{port}/{name}", hashlib.sha256(PAIRS).hexdigest()
        (path := tmp_path / f"{name}.toml").write_text(
            f'[[files]]\npath = "sets/{name}.txt"\nurl = "{url}"\nsha256 = "{digest}"'
        )
        return path

    return define


def test_a_file_is_fetched_once_and_again_if_damaged(suite, server, tmp_path):
    for _ in range(2):
        assert len(wvbench.load_suites(suite("good"))[0].data.scores) == 600
    assert server.requests == ["/good"]
    (tmp_path / "cache/sets/good.txt").write_text("damaged")
    assert len(wvbench.load_suites(suite("good"))[0].data.scores) == 600


@pytest.mark.parametrize(("name", "cause"), [("wrong", "wrong SHA-256"), ("cut", "cut"), ("absent", "404")])
def test_a_bad_download_leaves_nothing_and_the_other_suites_run(suite, good_vectors, tmp_path, name, cause):
    result = wvbench.evaluate(good_vectors, [suite(name), "rg65"])
    assert (result[name].status, result[name].score, result["rg65"].status) == ("unavailable", None, "ok")
    for part in [f"/{name} (", cause, str(tmp_path / f"cache/sets/{name}.txt"), "WVBENCH_DATA"]:
        assert part in result[name].notes[0]
    assert not list((tmp_path / "cache/sets").iterdir())


def test_a_silent_host_is_given_up(suite, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        suites = wvbench.load_suites([suite(name, silent.getsockname()[1]) for name in "abcde"])
        assert all("no connection" in loaded.problem for loaded in suites)
        silent.setblocking(False)
        for _ in range(4):  # two attempts at each of two files
            silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_the_data_folder_comes_first_and_is_checked(suite, server, tmp_path, monkeypatch):
    monkeypatch.setenv("WVBENCH_DATA", str(tmp_path))
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/good.txt").write_bytes(PAIRS)
    (tmp_path / "sets/old.txt").write_bytes(PAIRS[:-1])
    good, old = wvbench.load_suites([suite("good"), suite("old")])
    assert (good.problem, server.requests) == (None, [])
    assert "wrong SHA-256" in old.problem


def test_two_processes_at_once(suite, server, tmp_path):
    code = f"import wvbench; print(len(wvbench.load_suites({str(suite('together'))!r})[0].data.scores))"
    runs = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    assert [run.communicate()[0] for run in runs] == ["600\n"] * 2
    assert len(server.requests) == 2
    assert [path.name for path in (tmp_path / "cache/sets").iterdir()] == ["together.txt"]


def test_a_busy_server_is_waited_for_as_long_as_it_asks(suite, pauses):
    busy, closed = wvbench.load_suites([suite("busy"), suite("closed-for-the-day")])
    assert (busy.about.items, pauses) == (600, [7, 7])
    assert "asks to wait over 60 seconds" in closed.problem


def test_dropped_connections_are_retried_and_spare_the_other_files(suite, server, pauses, tmp_path):
    twice = suite("dropped").read_text().replace("sets/", "again/")
    (tmp_path / "again.toml").write_text(twice)
    suites = wvbench.load_suites([suite("dropped"), tmp_path / "again.toml", suite("dropped-once")])
    assert [loaded.about.items for loaded in suites] == [None, None, 600]
    assert pauses[:3] == [0.25, 0.5, 1.0]


def test_a_missing_file_is_asked_for_once(suite, server):
    wvbench.load_suites(suite("absent"))
    assert server.requests == ["/absent"]


def test_tls_and_proxy_failures_are_named(suite, monkeypatch):
    assert "TLS failed" in wvbench.load_suites(suite("good", scheme="https"))[0].problem
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "the proxy failed" in wvbench.load_suites(suite("good"))[0].problem


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_a_cached_file_has_the_permissions_of_any_new_file(suite, tmp_path):
    (path,) = [path for path in wvbench.load_suites(suite("good"))[0].files if path.suffix == ".txt"]
    (tmp_path / "new").touch()
    assert path.stat().st_mode == (tmp_path / "new").stat().st_mode


def test_an_unreadable_cache_is_bad_input(suite, tmp_path, cli):
    (tmp_path / "cache/sets/good.txt").mkdir(parents=True)
    run = cli("fetch", suite("good"))
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert "the download cache cannot be read" in run.err


def test_fetched_suites_need_no_server_afterwards(suite, server, cli, tmp_path):
    run = cli("fetch", suite("absent"), suite("good"), "rg65")
    assert (run.status, "404" in run.err) == (2, True)
    assert f"good: ready in {tmp_path / 'cache/sets'}" in run.out
    assert wvbench.load_suites(suite("good"))[0].about.items == 600
    assert server.requests == ["/absent", "/good"]
