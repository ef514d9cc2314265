import numpy as np
import pytest

import wvbench
from wvbench.formats.readers import fasttext
from wvbench.formats.tokenizer_model import write_tokenizer_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("a 3 4\nb 0 0\nnew york 1 2\nc 5 6\n")
    return tmp_path


@pytest.mark.parametrize("output", ["out.txt", "out.bin", "out.npz", "out.parquet", "out.tsv", "out.vec.gz"])
def test_cut_and_normalised(output, cli):
    run = cli("convert", "in.txt", output, "--limit", 2, "--normalise")
    assert (run.status, run.err) == (0, "")
    vectors = wvbench.load(output)
    assert vectors.words == ["a", "b"]
    np.testing.assert_allclose(vectors.matrix, [[0.6, 0.8], [0, 0]])


def test_a_word_that_the_target_cannot_hold(cli, folder):
    run = cli("convert", "in.txt", "out.bin")
    assert (run.status, "'new york'" in run.err, (folder / "out.bin").exists()) == (2, True, False)
    run = cli("convert", "in.txt", "out.bin", "--skip-unwritable")
    assert (run.status, "left out 1" in run.err) == (0, True)
    assert wvbench.load("out.bin")["c"].tolist() == [5, 6]


def test_inputs_are_not_overwritten(cli, folder):
    assert cli("convert", "in.txt", "x_tensor.tsv").status == 0
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for source, output in (("in.txt", "./in.txt"), ("x_tensor.tsv", "x.tsv")):
        run = cli("convert", source, output, "--limit", 1)
        assert (run.status, "this run reads it" in run.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_ngrams_survive_only_in_fasttexts_format(cli):
    rows = np.random.default_rng(0).normal(size=(52, 4))
    settings = {"minn": 2, "maxn": 3, "buckets": 50, "model": "skipgram"}
    fasttext.write_model("model.bin", ["cat", "dog"], [2, 1], rows, rows[:2], **settings)
    assert cli("convert", "model.bin", "kept.bin", "--limit", 1).err == ""
    for word in ("cat", "cats"):
        np.testing.assert_allclose(wvbench.load("kept.bin")[word], wvbench.load("model.bin")[word], atol=1e-6)
    assert "no subwords" in cli("convert", "model.bin", "plain.bin", "--to", "word2vec-binary").err
    assert wvbench.load("plain.bin").composer is None


def test_word_start_marks_are_decoded(cli):
    pytest.importorskip("tokenizers")
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    model = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0], ["cat", -1.0], ["▁cat", -1.0]]}
    write_tokenizer_model("model", {"version": "1.0", "pre_tokenizer": metaspace, "model": model}, np.eye(3))
    assert cli("convert", "model", "out.txt").status == 0
    vectors = wvbench.load("out.txt")
    assert (vectors.words, vectors.matrix.tolist()) == (["cat"], [[0, 0, 1]])
    assert [cli("convert", "model", "copy").status for _ in range(2)] == [0, 0]
    assert wvbench.load("copy").composer.whole_words() == {2: "cat"}
    assert "only a model with a tokenizer" in cli("convert", "in.txt", "no", "--to", "model2vec").err
