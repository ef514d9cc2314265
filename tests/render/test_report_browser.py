"""The page in headless Chromium."""

import csv

import pytest

import wvbench

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def address(damaged, good_vectors, tmp_path_factory):
    models = {
        "noisy-" + "long" * 12: damaged("noisy", noise=1),
        SCRIPT: damaged("hostile", noise=3),
        "中文": good_vectors,
        "gaps": damaged("gaps", without=set(good_vectors.words[::3])),
    }
    path = tmp_path_factory.mktemp("page") / "report.html"
    wvbench.report(wvbench.compare(models, ["wordsim353", "rg65", "google"]), path, vectors=models)
    return path.as_uri()


@pytest.fixture
def visit(chromium, address):
    """Open the page. The test fails on any message, dialog or further request."""
    events = []

    def open_page(**options):
        page = chromium.new_page(**options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda event: events.append(event))
        page.on("request", lambda request: request.url == address or events.append(request))
        page.goto(address)
        return page

    yield open_page
    assert events == []


def names(page):
    return [text.split("\n")[0][:6] for text in page.locator(".board td.name").all_inner_texts()]


def test_sorting_keeps_unreliable_scores_last(visit):
    page = visit()
    header = page.locator(".board th", has_text="wordsim353")
    header.click()
    assert (names(page), header.get_attribute("aria-sort")) == (
        ["中文", "noisy-", SCRIPT[:6], "gaps"],
        "descending",
    )
    header.click()
    assert (names(page), header.get_attribute("aria-sort")) == (
        [SCRIPT[:6], "noisy-", "中文", "gaps"],
        "ascending",
    )
    page.get_by_role("button", name="place").press("Enter")
    assert names(page)[0] == "中文"


def test_a_dot_shows_its_pair(visit):
    page = visit()
    dot = page.locator("#pairs .points use").last
    dot.hover()
    assert page.locator("#tip").inner_text() == dot.text_content()
    assert "cosine" in dot.text_content()


def test_it_reads_without_javascript(visit):
    page = visit(java_script_enabled=False)
    assert page.locator("h1").inner_text() == "中文 ranks first"
    assert len(names(page)) == 4
    assert page.locator("#intervals svg").first.is_visible()


def test_it_fits_a_phone_and_prints_dark_on_light(visit):
    page = visit(viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def brightness():
        fill = page.locator("svg text", has_text="中文").first.evaluate("text => getComputedStyle(text).fill")
        return int(fill[4:].split(",")[0])

    assert brightness() > 200
    page.emulate_media(media="print")
    assert brightness() < 60


def test_the_leaderboard_is_copied_and_downloaded(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy CSV").click()
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Download CSV").click()
    assert saving.value.suggested_filename == "leaderboard.csv"
    assert saving.value.path().read_text("utf-8") == copied
    assert {row["model"] for row in csv.DictReader(copied.splitlines())} >= {SCRIPT, "中文"}

    page.locator(".board").select_text()
    page.keyboard.press("ControlOrMeta+c")
    assert len(page.evaluate("navigator.clipboard.readText()").splitlines()) == 1 + 4
