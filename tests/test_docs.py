"""Runs each page's `python` blocks and the wvbench commands in its `sh` blocks, in order."""

import inspect
import re
import shlex
import shutil
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import reference_models
import wvbench

ROOT = Path(__file__).parents[1]
PAGES = [
    *(ROOT / f"{name}.md" for name in ("README", "CHANGELOG", "CONTRIBUTING")),
    *sorted(ROOT.glob("docs/*.md")),
]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
pytestmark = pytest.mark.filterwarnings("ignore::wvbench.WvbenchWarning")


@pytest.fixture(scope="module")
def files(tmp_path_factory, good_vectors, damaged, write_vectors):
    """The files that the pages speak of."""
    folder = tmp_path_factory.mktemp("docs")
    write_vectors(good_vectors, folder / "vectors.txt")
    for seed, name in enumerate(["retrained", "seed1", "seed2", "seed3"]):
        write_vectors(damaged(name, 0.03, seed=seed), folder / f"{name}.txt")
    for seed, name in enumerate(["corpus", "heldout"]):
        lines = np.random.default_rng(seed).choice(good_vectors.words[:300], (600, 12))
        (folder / f"{name}.txt").write_text("\n".join(map(" ".join, lines)), "utf-8")
    (folder / "pairs.csv").write_text("word1,word2,score\ncat,dog,7\ncat,car,2\ndog,car,1\n")
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, files, tmp_path, monkeypatch, cli):
    pytest.importorskip("torch")
    if "from gensim" in page.read_text("utf-8"):
        pytest.importorskip("gensim")
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
            for name in [name for name in names if name.startswith("test_")]:
                names.pop(name)()
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("wvbench "):
                run = cli(*shlex.split(line, comments=True)[1:])
                assert run.status == 0, f"{line}\n{run.out}{run.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"`(\w+)[(`]", (ROOT / "docs/api.md").read_text("utf-8"))
    assert {*wvbench.__all__, *reference_models.__all__} <= set(listed)


def test_the_api_page_names_only_real_parameters():
    pytest.importorskip("torch")
    calls = re.findall(r"^\| `([\w.]+)\((.*?)\)`", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    assert calls
    for name, arguments in calls:
        package = "reference_models" if name in reference_models.__all__ else "wvbench"
        parameters = inspect.signature(resolve_name(f"{package}.{name}")).parameters
        assert set(re.findall(r"(?<![*\w])\w+", arguments)) <= parameters.keys(), name
