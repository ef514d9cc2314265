"""The numbers of a diagnosis, against plain recomputation."""

import gzip
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata, spearmanr

import wvbench
from wvbench import Protocol, Vectors, WvbenchError
from wvbench.core.vectors import Composer

PAIRS = (
    "cat\tdog\t8\ncat\tRome\t1\nice cream\tdog\t2\nlate\tdog\t3\n"
    "nil\tcat\t4\nghost\tcat\t5\nghost\tdog\t6\ndog\trome\t7\n"
)
WORDS = ["cat", "dog", "rome", "ice_cream", "nil", "late"]


def noise(rows, dim=8):
    return np.random.default_rng(0).normal(size=(rows, dim))


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "pairs.tsv").write_text(PAIRS)
    return tmp_path / "pairs.tsv"


@pytest.fixture(scope="module")
def small_suites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suites")
    (folder / "pairs.tsv").write_text(PAIRS)
    (folder / "relation.txt").write_text(
        "cat\tdog/late\nRome\tcat/ghost\ndog\tRome/ice_cream\nlate\tlate/nil\n"
    )
    return wvbench.load_suites(folder / "pairs.tsv") + wvbench.load_suites(
        folder / "relation.txt", task="analogy"
    )


@pytest.fixture(scope="module")
def sound(damaged):
    vectors = damaged("noisy", noise=0.5)
    return vectors, wvbench.diagnose(vectors, ["simlex999", "google"])


def test_each_missing_word_has_its_cause_and_cost(pairs):
    vectors = Vectors(WORDS, noise(6) * (np.arange(6) != 4)[:, None])
    diagnosis = wvbench.diagnose(vectors, pairs, Protocol(case="exact", row_limit=5))
    assert [(each.word, each.cause, each.items) for each in diagnosis.missing] == [
        ("ghost", "absent", 2),
        ("Rome", "case", 1),
        ("ice cream", "joiner", 1),
        ("late", "row-limit", 1),
        ("nil", "zero", 1),
    ]
    assert {fix.flags: fix.coverage["pairs"] for fix in diagnosis.mends} == {
        "--row-limit 0": 3 / 8,
        "--case exact-first": 3 / 8,
        "--joiner _": 3 / 8,
    }


@settings(max_examples=25)
@given(
    keys=st.lists(st.sampled_from([*WORDS, "Rome", "CAT", "ice-cream"]), min_size=3, unique=True),
    form=st.sampled_from(["{}", "/c/en/{}", "{}_NOUN"]),
    case=st.sampled_from(["exact", "exact-first", "upper"]),
    row_limit=st.sampled_from([None, 2, 4]),
    unanswerable=st.sampled_from(["keep", "remove"]),
)
def test_a_fix_brings_the_coverage_that_it_promises(small_suites, keys, form, **choices):
    vectors, protocol = Vectors(map(form.format, keys), noise(len(keys))), Protocol(resamples=100, **choices)
    for fix in wvbench.diagnose(vectors, small_suites, protocol).mends:
        mended = wvbench.evaluate(vectors, small_suites, replace(protocol, **fix.changes))
        assert fix.coverage == {name: each.coverage for name, each in mended.suites.items()}


def test_an_analogy_word_costs_every_question_that_has_it(damaged):
    diagnosis = wvbench.diagnose(damaged("gaps", without={"paris"}), "google")
    google = diagnosis.result["google"]
    assert [(each.word, each.items) for each in diagnosis.missing] == [
        ("Paris", google.total - google.covered)
    ]


def test_composed_words_are_scored_apart(good_vectors, damaged):
    class Guesses(Composer):
        def compose(self, words):
            return noise(len(words), good_vectors.dim).astype(np.float32)

    kept = damaged("half", without=set(good_vectors.words[::3]))
    diagnosis = wvbench.diagnose(Vectors(kept.words, kept.matrix, composer=Guesses()), "men")
    stored, composed = diagnosis.errors["men"].sources
    plain = wvbench.evaluate(kept, "men")["men"]
    assert (stored.items, stored.score) == (plain.covered, pytest.approx(plain.score))
    assert composed.items == plain.total - plain.covered
    assert [finding.kind for finding in diagnosis.findings] == ["composed"]


def test_disagreements_and_bands(sound):
    vectors, diagnosis = sound
    frame, errors = diagnosis.result.to_frame("simlex999"), diagnosis.errors["simlex999"]
    worst = frame.iloc[np.abs(rankdata(frame.human) - rankdata(frame.cosine)).argmax()]
    assert errors.disagreements[0].words == (worst.word1, worst.word2)
    early = frame[
        [
            max(vectors.index[a.lower()], vectors.index[b.lower()]) < 3000
            for a, b in zip(frame.word1, frame.word2, strict=True)
        ]
    ]
    assert errors.bands[0].items == len(early)
    assert errors.bands[0].score == pytest.approx(spearmanr(early.human, early.cosine).statistic)


def test_wrong_answers_and_the_nearest_neighbour_baseline(sound):
    vectors, diagnosis = sound
    unit = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    frame = diagnosis.result.to_frame("google").query("section == 'family'")
    wrong, nearest = Counter(), 0
    for question in frame[["a", "b", "c", "d"]].to_numpy():
        a, b, c, d = (vectors.index[word] for word in question)
        scores = np.array([unit @ (unit[b] - unit[a] + unit[c]), unit @ unit[c]])
        scores[:, [a, b, c]] = -np.inf
        added, closest = scores.argmax(axis=1)
        wrong[vectors.words[added]] += added != d
        nearest += closest == d
    section = next(each for each in diagnosis.errors["google"].sections if each.name == "family")
    assert section.nearest == pytest.approx(nearest / len(frame))
    assert [(each.word, each.times) for each in section.wrong] == [
        (each.word, wrong[each.word]) for each in section.wrong
    ]
    assert section.wrong[0].times == max(wrong.values())


def test_similarity_against_relatedness_and_health(sound):
    vectors, diagnosis = sound
    halves = wvbench.evaluate(vectors, ["wordsim353-sim", "wordsim353-rel"])
    assert diagnosis.leaning.similarity == pytest.approx(halves["wordsim353-sim"].score)
    assert diagnosis.leaning.relatedness == pytest.approx(halves["wordsim353-rel"].score)
    assert "window" in diagnosis.leaning.advice

    norms = np.linalg.norm(vectors.matrix, axis=1)
    unit = vectors.matrix / norms[:, None]
    variances = np.linalg.svd(unit - unit.mean(axis=0), compute_uv=False) ** 2
    assert diagnosis.health.norms["median"] == pytest.approx(np.median(norms))
    assert diagnosis.health.mean_share == pytest.approx((unit.mean(axis=0) ** 2).sum(), abs=1e-6)
    assert diagnosis.health.component_shares == pytest.approx(variances[:5] / variances.sum(), abs=1e-5)


TEXT = "cat dog ghost\nGhost ghost ghost cat.\n猫 late\n"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        gzip.compress(TEXT.encode()),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        " ".join(TEXT.split()).encode(),
    ],
    ids=["plain", "gzip", "windows", "one line"],
)
def test_the_users_own_text(pairs, tmp_path, monkeypatch, data):
    monkeypatch.setattr("wvbench.io.corpus.text.BLOCK_SIZE", 7)  # so that words are cut between blocks
    (tmp_path / "text").mkdir()
    (tmp_path / "text" / "part").write_bytes(data)
    (tmp_path / "text" / ".hidden").write_bytes(b"\xff")
    diagnosis = wvbench.diagnose(Vectors(WORDS[:3], noise(3)), pairs, corpus=tmp_path / "text")
    own = diagnosis.corpus
    assert (own.tokens, own.types, own.missing[0]) == (9, 7, ("ghost", 3))
    assert (own.token_coverage, own.type_coverage, own.trimmed_token_coverage) == pytest.approx(
        (2 / 9, 2 / 7, 3 / 9)
    )
    counts = {each.word: each.corpus_count for each in diagnosis.missing}
    assert counts == {"ghost": 3, "late": 1, "nil": 0, "ice cream": 0}
    assert own.coverage_by_min_count == {3: {"pairs": 5 / 8}, 1: {"pairs": 6 / 8}}
    assert "min_count 1 would cover 75.0%" in diagnosis.findings[0].remedy + diagnosis.findings[1].remedy


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"cat\ncaf\xe9\n", "line 2 is not utf-8"),
        ("cat".encode("utf-16-le"), "line 1 holds a NUL"),
        (b" \n", "no words"),
        (None, "no such file"),
    ],
)
def test_a_bad_corpus(good_vectors, tmp_path, data, message):
    if data:
        (tmp_path / "text.txt").write_bytes(data)
    with pytest.raises(WvbenchError, match=f"text.txt: .*{message}"):
        wvbench.diagnose(good_vectors, "rg65", corpus=tmp_path / "text.txt")
