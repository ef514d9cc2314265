import json

import numpy as np
import pytest

import wvbench
from tests.sequences import IDS, product_vectors
from wvbench import Vectors, WvbenchError
from wvbench.analysis.diff import vectors as by_word
from wvbench.analysis.diff.terms import read_terms


@pytest.fixture(scope="module")
def old():
    return product_vectors(noise=0.5, name="old")


@pytest.fixture(scope="module")
def broken(old):
    """Without its last 100 words, with 2 new ones, 5 zeroed, and 24 holding another category's row."""
    matrix = old.matrix[:-98].copy()
    matrix[:5] = 0
    matrix[500:524] = np.roll(matrix[500:524], 1, axis=0)
    return Vectors([*IDS[:-100], "<b>new</b>", "newer"], matrix, name="new")


def test_a_rotated_reordered_copy_of_another_dimension_has_not_changed(old):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(50, 50))).Q[: old.dim]
    changes = wvbench.diff(old, Vectors(old.words[::-1], old.matrix[::-1] @ rotation))
    assert changes.added == changes.lost == changes.zeroed == changes.changed == []
    assert (changes.scrambled, changes.compared) == (0, len(old))
    assert changes.overlap == pytest.approx(1, abs=1e-3)
    assert "from 32 to 50" in changes.verdict


def test_each_kind_of_damage_is_named(old, broken):
    changes = wvbench.diff(old, broken)
    assert (changes.lost, changes.added, changes.zeroed) == (IDS[-100:], ["<b>new</b>", "newer"], IDS[:5])
    assert {change.word for change in changes.changed[:24]} == set(IDS[500:524])
    assert changes.scrambled == pytest.approx(24 / 1095, rel=0.2)
    assert [trait.kind for trait in changes.traits["lost"]] == ["end"]
    assert [band.words for band in changes.bands] == [95, 900, 100]
    assert [band.scrambled > 0 for band in changes.bands] == [False, True, False]


def test_the_overlap_and_the_neighbours_equal_gensims(old):
    keyed_vectors = pytest.importorskip("gensim").models.KeyedVectors
    new = product_vectors(noise=0.5, seed=1, dim=40)
    near = []
    for vectors in old, new:
        keyed = keyed_vectors(vectors.dim)
        keyed.add_vectors(vectors.words, vectors.matrix)
        near.append({word: [other for other, _ in keyed.most_similar(word)] for word in IDS})
    changes = wvbench.diff(old, new)
    expected = np.mean([len(set(near[0][word]) & set(near[1][word])) / 10 for word in IDS])
    assert changes.overlap == pytest.approx(expected, abs=1e-3)
    worst = changes.changed[0]
    assert (worst.before, worst.after) == (near[0][worst.word], near[1][worst.word])


def test_a_sampled_overlap_weighs_the_bands_and_says_that_it_is_a_sample(old, monkeypatch):
    matrix = old.matrix.copy()
    matrix[100:] = product_vectors(noise=3).matrix[100:]
    new = Vectors(IDS, matrix)
    whole = wvbench.diff(old, new)
    monkeypatch.setattr(by_word, "_MOST_SEARCHED", 300)
    sampled = wvbench.diff(old, new)
    assert sampled.overlap == pytest.approx(whole.overlap, abs=0.015)
    assert sampled.agreements == whole.agreements
    assert "seeded sample" in str(sampled)
    assert "seeded sample" not in str(whole)
    assert wvbench.diff(old, new).overlap == sampled.overlap != wvbench.diff(old, new, seed=1).overlap


@pytest.mark.parametrize(
    ("form", "kinds"),
    [
        ("{}2", {"digits"}),
        ("x-{}", {"hyphens"}),
        ("X{}", {"case"}),
        ("new_{}", {"phrases"}),
        ("д{}", {"script:Cyrillic", "non-ascii"}),
        ("x{}", set()),
    ],
)
def test_what_the_lost_words_have_in_common(old, form, kinds):
    plain = [word.translate(str.maketrans("0123456789", "abcdefghij")) for word in IDS]
    words = [word if row % 7 else form.format(word) for row, word in enumerate(plain)]
    kept = np.arange(len(words)) % 7 > 0
    changes = wvbench.diff(Vectors(words, old.matrix), Vectors(np.array(words)[kept], old.matrix[kept]))
    assert {trait.kind for trait in changes.traits["lost"]} == kinds


def test_an_export_in_lower_case_shares_no_word(old):
    changes = wvbench.diff(Vectors(map(str.upper, IDS), old.matrix), old)
    assert "lower-cased" in [trait.kind for trait in changes.traits["lost"]]
    assert changes.overlap is changes.scrambled is None
    assert "Too few words are shared" in changes.verdict


def test_the_users_own_terms(old, broken):
    changes = wvbench.diff(old, broken, words=["SKU40", "sku0", IDS[-1], "newer", "nowhere", "sku510"])
    assert [change.status for change in changes.words] == [
        "kept",
        "zeroed",
        "lost",
        "added",
        "absent",
        "kept",
    ]
    assert changes.words[0].agreement > 0.9 > changes.words[-1].agreement
    assert len(changes.words[2].before) == len(changes.words[3].after) == 10


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.txt", "\ufeffword\r\n\r\n new york \r\n007\r\n"),
        ("terms.csv", "term\nword\nnew york\n007\n"),
        ("terms.csv", "Top searches\ncount;Query\n9;word\n8;new york\n7;007\n"),
    ],
)
def test_files_of_terms(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert read_terms(tmp_path / name) == ["word", "new york", "007"]


@pytest.mark.parametrize(("text", "cause"), [("\n", "has no words"), ("a,b\nc,d\n", "line 1 has several")])
def test_unclear_files_of_terms_are_refused(text, cause, tmp_path):
    (tmp_path / "terms.txt").write_text(text)
    with pytest.raises(WvbenchError, match=cause):
        read_terms(tmp_path / "terms.txt")


def test_saved_results_give_shares_but_no_words(old, broken):
    before, after = (wvbench.evaluate(vectors, "rg65") for vectors in (old, broken))
    for changes in wvbench.diff(before, after), wvbench.diff(before, broken):
        assert changes.shares["lost"] == pytest.approx(100 / 1200)
        assert changes.scrambled == pytest.approx(24 / 1095, rel=0.3)
        assert [trait.kind for trait in changes.traits["lost"]] == ["end"]
        assert (changes.estimated, changes.lost, changes.overlap) == (True, None, None)
    with pytest.raises(WvbenchError, match="needs both models' vectors"):
        wvbench.diff(before, broken, words=["sku1"])
    before.model.fingerprint = None
    assert "fell from 1,200 to 1,102 words.\nold was saved without" in str(wvbench.diff(before, after))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("matrix", [np.ones((1, 1)), np.zeros((30, 2)), np.eye(30)])
def test_degenerate_tables_have_not_changed_from_themselves(matrix):
    vectors = Vectors(IDS[: len(matrix)], matrix)
    changes = wvbench.diff(vectors, vectors)
    assert changes.lost == changes.zeroed == changes.changed == []
    assert not changes.scrambled
    json.dumps(changes.to_dict(), allow_nan=False)


def test_a_function_has_no_words_to_compare(old):
    with pytest.raises(WvbenchError, match="has no word list"):
        wvbench.diff(old, lambda word: old[word])


def test_the_command_and_its_files(cli, old, broken, write_vectors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [write_vectors(vectors, tmp_path / f"{vectors.name}.txt") for vectors in (old, broken)]
    (tmp_path / "terms.csv").write_text("sku510\n")
    for report in "diff.html", "diff.md":
        run = cli("diff", *paths, "--words", "terms.csv", "--json", "diff.json", "--report", report)
        assert run.status == 0, run.err
        assert "<b>new" not in (tmp_path / report).read_text()
        assert "&lt;b&gt;new" in (tmp_path / report).read_text()
    assert "100 words (8.3%) were lost.\n2 words (0.1%) were added.\n5 words (0.4%) were zeroed." in run.out
    assert "<svg" in (tmp_path / "diff.html").read_text()
    saved = json.loads((tmp_path / "diff.json").read_text())
    assert (saved["lost"], saved["words"][0]["word"]) == (IDS[-100:], "sku510")
    assert saved["changed"][0]["word"] in IDS[500:524]
