import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wvbench
from wvbench import Vectors, WvbenchError
from wvbench.analysis.shrink.variants import Shrinker, Variant
from wvbench.core.quantising import dequantise, quantise
from wvbench.formats import save

SUITES = ["men", "simlex999"]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(seed=st.integers(0, 999), dim=st.integers(1, 21), scale=st.sampled_from([1e-20, 1, 1e20]))
def test_each_value_is_within_half_a_step(seed, dim, scale):
    matrix = (np.random.default_rng(seed).normal(size=(5, dim)) * scale).astype(np.float32)
    matrix[2] = 0
    for precision, steps in [("int8", 254), ("int4", 15)]:
        error = np.abs(dequantise(quantise(matrix, precision)) - matrix)
        assert (error <= 1.001 * np.abs(matrix).max(axis=1, keepdims=True) / steps).all()
    assert (np.sign(dequantise(quantise(matrix, "int1"))) == np.sign(matrix)).all()


@pytest.mark.parametrize("precision", ["float16", "int8", "int4", "int1"])
def test_the_manuals_reader_agrees_with_load(good_vectors, precision):
    manual = (Path(__file__).parents[1] / "docs" / "shrink.md").read_text("utf-8")
    save(Vectors(good_vectors.words, good_vectors.matrix[:, :45]), "small.npz", precision=precision)
    exec(re.search(r"```python\n(import numpy.*?)```", manual, re.DOTALL)[1], names := {})
    loaded = wvbench.load("small.npz")
    assert names["words"].tolist() == loaded.words
    np.testing.assert_allclose(names["matrix"], loaded.matrix, rtol=1e-6)


def test_pca_keeps_the_subspace_that_scikit_learn_finds(good_vectors):
    decomposition = pytest.importorskip("sklearn.decomposition")
    unit = good_vectors.matrix / np.linalg.norm(good_vectors.matrix, axis=1, keepdims=True)
    theirs = decomposition.TruncatedSVD(16, algorithm="arpack").fit(unit).transform(good_vectors.matrix[:50])
    ours = Shrinker(good_vectors).reduced(Variant(dim=16)).matrix[:50]
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=2e-3)


def test_the_file_is_as_small_as_stated_and_scores_the_same(cli, good_vectors):
    save(good_vectors, "good.bin")
    run = cli("shrink", "good.bin", "-o", "small.npz", "--json", "out.json", "--report", "out.html")
    found = json.loads(Path("out.json").read_text())
    chosen = min(
        (variant for variant in found["variants"] if variant["passed"]), key=lambda variant: variant["bytes"]
    )
    assert (run.status, found["chosen"]) == (0, chosen["name"])
    assert chosen["interval"][1] <= 0.01
    assert Path("small.npz").stat().st_size == chosen["bytes"] < Path("good.bin").stat().st_size / 3
    overall = wvbench.compare(["good.bin", "small.npz"]).to_dict()["overall"]
    assert overall["good"]["score"] - overall["small"]["score"] == pytest.approx(chosen["loss"], abs=1e-4)
    assert "Overall score against file size" in Path("out.html").read_text("utf-8")
    assert sum("loss" in variant for variant in found["variants"]) < len(found["variants"]) / 4


@pytest.mark.parametrize(("rotated", "chosen"), [(True, "pca-48+int8"), (False, "truncate-48+int8")])
def test_needless_dimensions_go_and_convert_gives_the_same_file(cli, good_vectors, rotated, chosen):
    """Only the first 48 of 96 columns matter. The others are faint, or else loud only in unused rows."""
    random = np.random.default_rng(0)
    matrix = np.hstack([good_vectors.matrix, np.zeros_like(good_vectors.matrix)])
    if rotated:
        matrix = matrix @ np.linalg.qr(random.normal(size=(96, 96)))[0]
    else:
        matrix[[word.startswith("filler") for word in good_vectors.words], 48:52] = random.normal(
            size=(1000, 4)
        )
    save(Vectors(good_vectors.words, matrix), "wide.bin")
    outcome = wvbench.shrink("wide.bin", SUITES, output="small.npz", max_loss=0.002, min_overlap=0)
    assert outcome.chosen == chosen
    assert np.array_equal(wvbench.load("small.npz").matrix, outcome.vectors.matrix)
    cli(
        "convert",
        "wide.bin",
        "same.npz",
        "--dim",
        48,
        "--reduction",
        chosen.split("-")[0],
        "--precision",
        "int8",
    )
    assert Path("same.npz").read_bytes() == Path("small.npz").read_bytes()


def test_failing_to_find_a_gap_is_not_enough(good_vectors):
    outcome = wvbench.shrink(good_vectors, "rg65", min_overlap=0, max_loss=0.003)
    (four_bits,) = (variant for variant in outcome.variants if variant["name"] == "int4")
    assert four_bits["interval"][0] < 0
    assert four_bits["loss"] < 0.003
    assert (four_bits["passed"], four_bits["reason"][:14]) == (False, "may lose up to")


def test_neighbours_and_a_collapse_each_fail_a_variant(good_vectors):
    def one_bit(**limits):
        variants = wvbench.shrink(good_vectors, "men", **limits).variants
        return next(variant["reason"] for variant in variants if variant["name"] == "int1")

    assert one_bit(max_loss=0.9) == "keeps under 75% of its neighbours"
    assert "collapses on men" in one_bit()


def test_if_none_passes_nothing_is_written(cli, good_vectors):
    save(good_vectors, "good.npz", precision="int8")
    run = cli("shrink", "good.npz", "-o", "small.npz", "-s", "men", "--max-loss", 0.0001)
    assert (run.status, Path("small.npz").exists()) == (1, False)
    assert "No smaller copy of good is provably as good" in run.out


def test_words_are_chosen_by_the_text_and_judged_on_its_other_half():
    random = np.random.default_rng(0)
    topics = random.normal(size=(20, 16))
    ids = Vectors(
        [f"id{row}" for row in range(4000)], topics[np.arange(4000) % 20] + random.normal(size=(4000, 16)) / 2
    )
    used = np.arange(3200, 4000).reshape(40, 20)  # the last rows, which a cut by position would drop first
    lines = [[f"id{row}" for row in random.choice(used[:, line % 20], 8)] for line in range(2000)]
    outcome = wvbench.shrink(ids, heldout=lines)
    assert outcome.chosen.startswith("words-1000+")
    assert set(outcome.vectors.words) >= {f"id{row}" for row in used.ravel()}
    assert any(
        variant["words"] == 400 and "of the text's tokens" in variant["reason"]
        for variant in outcome.variants
    )
    with pytest.raises(WvbenchError, match=r"no reliable score.*--heldout"):
        wvbench.shrink(ids)


def test_an_ngram_table_is_said_to_be_dropped():
    vectors = wvbench.load(Path(__file__).parent / "released" / "0.1.0" / "ngrams.bin")
    outcome = wvbench.shrink(vectors, "men", max_loss=0.5, min_overlap=0)
    assert "n-gram table is dropped" in str(outcome)
    assert outcome.vectors.composer is None


def test_a_tokenizer_model_becomes_a_folder_that_model2vec_opens(cli, good_vectors):
    model2vec, tokenizers = pytest.importorskip("model2vec"), pytest.importorskip("tokenizers")
    vocabulary = {word: row for row, word in enumerate(["[UNK]", *good_vectors.words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    table = np.vstack([np.zeros((1, 48), np.float32), good_vectors.matrix])
    model2vec.StaticModel(table, tokenizer, normalize=True).save_pretrained("model")
    assert "saved as a folder" in cli("shrink", "model", "-o", "small.npz", "-s", "men").err

    outcome = wvbench.shrink("model", "men", output="small")
    assert sum(path.stat().st_size for path in Path("small").iterdir()) == outcome.best.bytes < outcome.bytes
    small, full = (model2vec.StaticModel.from_pretrained(folder) for folder in ("small", "model"))
    assert small.embedding.dtype == np.int8
    np.testing.assert_allclose(small.encode(["king and queen"]), full.encode(["king and queen"]), atol=0.01)
    np.testing.assert_allclose(small.encode("king queen"), wvbench.load("small")["king queen"], atol=1e-5)


def test_the_source_is_never_the_output(good_vectors):
    save(good_vectors, "good.npz")
    with pytest.raises(WvbenchError, match="this run reads it"):
        wvbench.shrink("good.npz", "men", output="good.npz", force=True)
