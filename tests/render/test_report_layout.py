"""Pages at phone and desktop widths, in Chromium and in Firefox."""

import os
import shutil
import socket
import subprocess

import pytest

import wvbench

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
WIDTHS = [390, 1440]

# Each check runs inside the page, and gives a list of what is wrong.
OVERFLOWS = """
    const cut = [...document.querySelectorAll("header .scroll, .scroll:has(.prose, .cards)")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent.slice(0, 60));
    const page = document.documentElement;
    return page.scrollWidth > page.clientWidth ? [...cut, "the page"] : cut;
"""
OUT_OF_VIEW = """
    const box = document.querySelector(".board").parentNode, wrong = [];
    if (innerWidth > 1000 && box.scrollWidth > box.clientWidth + 1) wrong.push("a suite");
    const words = new Range();
    words.selectNode(box.querySelector("td.name").firstChild);
    if (innerWidth > 1000 && words.getClientRects().length > 1) wrong.push("a name on one line");
    box.scrollTo(9999, 9999);
    const frame = box.getBoundingClientRect();
    const [header, name] = ["th.pinned", "tr:last-child .name"]
        .map((selector) => box.querySelector(selector).getBoundingClientRect());
    if (name.left < frame.left - 1) wrong.push("the names");
    if (Math.abs(header.left - name.left) > 1 || header.top < frame.top - 1) wrong.push("the header");
    scrollTo(0, 99999);
    if (Math.abs(document.querySelector("nav").getBoundingClientRect().top) > 1) wrong.push("the menu");
    return wrong;
"""


@pytest.fixture(scope="module")
def pages(damaged, good_vectors, tmp_path_factory):
    """A leaderboard of 30 models on 15 suites, a failed gate, a diagnosis and a trend."""
    folder, men = tmp_path_factory.mktemp("pages"), wvbench.load_suites("men")[0].data
    for number in range(15):
        rows = list(zip(men.first, men.second, men.scores, strict=True))[number::15]
        (folder / f"domainspecific{number}.txt").write_text(
            "".join(f"{a} {b} {score}\n" for a, b, score in rows)
        )
    suites, quick = wvbench.load_suites(folder.glob("*.txt")), wvbench.Protocol(resamples=100)
    models = [damaged(f"skipgram-window{number}-dim300", number / 20, seed=number) for number in range(30)]
    wvbench.report(wvbench.compare(models, suites, quick), folder / "board.html")
    cut = damaged("candidate-of-" + "tuesday" * 5, 1, without=set(good_vectors.words[::4]))
    wvbench.report(wvbench.gate(cut, good_vectors, suites=["men", "rg65"]), folder / "gate.html")
    wvbench.report(wvbench.diagnose(cut, "men"), folder / "diagnosis.html")
    wvbench.report(wvbench.trend([good_vectors, cut], "men", quick), folder / "trend.html")
    return folder


@pytest.fixture(scope="module")
def in_chromium(chromium):
    def run(path, width, script):
        page = chromium.new_page(viewport={"width": width, "height": 800})
        page.goto(path.as_uri())
        return page.evaluate(f"() => {{ {script} }}")

    return run


@pytest.fixture(scope="module")
def in_firefox(tmp_path_factory):
    marionette = pytest.importorskip("marionette_driver.marionette")
    if not FIREFOX:
        pytest.skip("there is no firefox on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    profile = tmp_path_factory.mktemp("firefox")
    # Every request goes to a proxy that does not exist, so that Firefox calls no one.
    settings = {"marionette.port": port, "network.proxy.type": 1, "network.proxy.socks": '"127.0.0.1"'}
    settings |= {"network.proxy.socks_port": 9, "network.proxy.socks5_remote_dns": "true"}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{key}", {value});\n' for key, value in settings.items())
    )
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(
        command, env=os.environ | {"HOME": str(profile)}, stderr=subprocess.DEVNULL
    ) as process:
        try:
            client = marionette.Marionette("127.0.0.1", port)
            client.raise_for_port(timeout=120)
            client.start_session()

            def run(path, width, script):  # in a frame, since a window cannot be as narrow as a phone
                frame = path.with_name("frame.html")
                frame.write_text(f'<iframe src="{path.name}" width="{width}" height="800"></iframe>')
                client.navigate(frame.as_uri())
                client.switch_to_frame(0)
                return client.execute_script(script, sandbox=None)

            yield run
            client.delete_session()
        finally:
            process.terminate()


@pytest.fixture(params=["in_chromium", "in_firefox"])
def check(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_is_cut_or_off_the_screen(check, pages, width):
    for name in ["board", "gate", "diagnosis", "trend"]:
        assert (name, check(pages / f"{name}.html", width, OVERFLOWS)) == (name, [])


@pytest.mark.parametrize("width", WIDTHS)
def test_a_large_leaderboard_keeps_its_names_and_header_in_view(check, pages, width):
    assert check(pages / "board.html", width, OUT_OF_VIEW) == []


def test_print_splits_no_name(chromium, pages):
    page = chromium.new_page(viewport={"width": 720, "height": 1000})
    page.goto((pages / "board.html").as_uri())
    page.emulate_media(media="print")
    lines = page.locator(".board .name").evaluate_all(
        "cells => cells.map(cell => { const range = new Range(); range.selectNode(cell.firstChild);"
        " return range.getClientRects().length; })"
    )
    assert lines == [1] * 30
    assert page.locator(".board").bounding_box()["width"] <= 720
