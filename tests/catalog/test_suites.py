import json
import os
from pathlib import Path

import pytest

import wvbench
from wvbench import WvbenchError, load_suites
from wvbench.catalog import built_in, define, gated, groups

BUNDLED = {
    "wordsim353": 353,
    "wordsim353-sim": 203,
    "wordsim353-rel": 252,
    "simlex999": 999,
    "men": 3000,
    "rg65": 65,
}
DOWNLOADED = {
    "rw": 2034,
    "simverb3500": 3500,
    "mturk287": 287,
    "mturk771": 771,
    "card660": 660,
    "zh-wordsim240": 240,
    "zh-wordsim297": 297,
    "msr": 8000,
    "bats": 98_000,
    "ca8": 17_813,
    "multisimlex-en": 1888,
    "multisimlex-et": 1887,
    "semeval17-fa": 500,
    "leviant-de": 999,
    "ja-jwsd": 4429,
    "ko-ws353": 353,
    "ru-hj": 398,
    "mayosrs": 101,
    "de-analogy": 18_552,
    "it-analogy": 19_791,
    "pt-analogy": 17_558,
    "ko-analogy": 10_000,
    "trec": 5952,
    "ud-en-pud": 1000,
    "zh-weibo-ner": 1890,
}
needs_data = pytest.mark.skipif("WVBENCH_DATA" not in os.environ, reason="WVBENCH_DATA names no folder")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*BUNDLED, *(pytest.param(name, marks=needs_data) for name in DOWNLOADED)])
def test_built_in_suites_have_their_published_sizes(name):
    assert load_suites(name)[0].about.items == (BUNDLED | DOWNLOADED)[name]


@needs_data
def test_bats_has_1049_unanswerable_questions(good_vectors):
    assert wvbench.evaluate(good_vectors, "bats")["bats"].removed == 1049


def test_every_built_in_suite_is_credited_and_pinned():
    for suite in built_in().values():
        assert all(
            [
                suite.title,
                suite.language,
                suite.citation,
                suite.licence,
                *(file.sha256 for file in suite.files),
            ]
        )


def test_a_toml_names_columns_and_the_digest_follows_the_items(tmp_path):
    (tmp_path / "wide.csv").write_text("x,y,anna,ben\r\na,b,1,4\r\nc,d,3,2\r\n")
    (tmp_path / "plain.txt").write_text("a b 4\nc d 2\n")
    (tmp_path / "mine.toml").write_text('file = "wide.csv"\nheader = true\ncolumns = { score = "ben" }\n')
    mine, plain = load_suites([tmp_path / "mine.toml", tmp_path / "plain.txt"])
    assert (mine.name, mine.about.sha256) == ("mine", plain.about.sha256)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('fil = "a.txt"', "did you mean 'files'"),
        ('file = "a.txt"', "a.txt: no such file"),
        ("file = ", "not valid TOML"),
        (f'[[files]]\npath = "../a"\nurl = "http://localhost/a"\nsha256 = "{"0" * 64}"', "must stay inside"),
        ('[[files]]\npath = "a"\nurl = "http://localhost/a"', "sha256"),
    ],
)
def test_a_bad_toml_is_refused(tmp_path, toml, cause):
    (tmp_path / "mine.toml").write_text(toml)
    with pytest.raises(WvbenchError, match=cause):
        load_suites(tmp_path / "mine.toml")


def test_names(tmp_path):
    with pytest.raises(WvbenchError, match="did you mean 'simlex999'"):
        load_suites("simlex")
    (tmp_path / "men.txt").write_text("a b 1\n")
    with pytest.raises(WvbenchError, match="two different suites are named 'men'"):
        load_suites(["men", tmp_path / "men.txt"])
    assert [suite.name for suite in load_suites(["men", "default"])][:2] == ["men", "wordsim353"]


def test_languages_and_tasks_are_groups():
    assert set(groups()["de"]) == {"de-analogy", "leviant-de", "semeval17-de"}
    assert set(groups()["classification"]) == {"sst2", "trec"}
    assert groups()["default"] == ["wordsim353", "simlex999", "men", "rg65", "google"]
    assert not groups().keys() & built_in().keys()


def test_in_a_gate_a_group_grows_only_with_the_baseline():
    released = json.loads((Path(__file__).parents[1] / "released/0.1.0/suite-digests.json").read_text())
    assert set(gated("all")) == released.keys()
    assert set(gated("probes", in_baseline=["trec", "men"])) == {"sst2", "wikigold", "wnut17", "trec"}
    assert gated("men") == ["men"]


def test_the_list_of_suites_is_filtered(cli):
    listed = cli("suites", "--language", "DE", "--task", "similarity").out
    assert [name for name in built_in() if f"{name} " in listed] == ["leviant-de", "semeval17-de"]
    assert "did you mean 'analogy'" in cli("suites", "--task", "analogies").err


def test_candidates_reach_built_in_suites_and_lie_beside_a_toml(tmp_path):
    (tmp_path / "mine.toml").write_text('file = "pairs.txt"\ncandidates = "words.txt"')
    assert define(tmp_path / "mine.toml", {})[0].candidates == tmp_path / "words.txt"
    for wanted in ("google", tmp_path / "mine.toml"):
        assert define(wanted, {"candidates": "here.txt"})[0].candidates == Path("here.txt")
    assert built_in()["google"].candidates is None


def test_suites_may_be_named_by_keyword():
    assert [suite.name for suite in load_suites(suites="rg65")] == ["rg65"]


@pytest.mark.parametrize(
    ("suite", "options", "cause"),
    [
        ("rg65", {"colums": {}}, "unknown suite option 'colums'"),
        ("rg65", {"phrases": "mean"}, "only to your own files"),
        ("heldout", {}, "--heldout FILE"),
        ("retrieval", {}, "your own file"),
    ],
)
def test_what_the_built_in_suites_do_not_offer_is_refused(suite, options, cause):
    with pytest.raises(WvbenchError, match=cause):
        load_suites(suite, **options)
