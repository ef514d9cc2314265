"""Folders with a tokenizer, on disk and on a mocked hub."""

import io
import json
from types import SimpleNamespace

import numpy as np
import pytest

import wvbench
from wvbench.core.vectors import unit_rows
from wvbench.formats import find_models, model2vec_size, save, source_files
from wvbench.formats.tokenizer_model import write_tokenizer_model

pytest.importorskip("tokenizers")
save_file = pytest.importorskip("safetensors.numpy").save_file

PIECES = ["[UNK]", "cat", "##s", "dog"]
WORD_PIECE = {
    "version": "1.0",
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "truncation": {"max_length": 1, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {piece: row for row, piece in enumerate(PIECES)},
    },
}
ROWS = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)
BYTES = ["t", "h", "e", "Ġ", "a", "at", "Ġa", "Ġat"]
MERGES = ["Ġ a", "Ġa t", "a t"]


@pytest.fixture
def folder(tmp_path):
    write_tokenizer_model(tmp_path / "model", WORD_PIECE, ROWS[:4])
    return tmp_path / "model"


def test_words_go_through_the_tokenizer(folder):
    for path in (folder, folder / "model.safetensors"):
        vectors = wvbench.load(path)
        assert (vectors.words, vectors.input_table) == (PIECES, False)
        np.testing.assert_allclose(vectors["Cats"], ROWS[[1, 2]].mean(axis=0))
        assert not vectors.composer.compose(["bird", "cat bird", ""]).any()
        assert vectors.composer.token_rows(["DOG", "cats", "bird"]) == [3, -1, -1]
        assert vectors.composer.whole_words() == {1: "cat", 3: "dog"}
    assert find_models(folder) == [folder]


@pytest.mark.parametrize("normalize", [False, True])
def test_model2vec_with_shared_rows_and_weights(normalize, folder):
    mapping, weights = np.array([0, 2, 1, 2]), np.array([1, 2, 3, 4], np.float32)
    save_file({"embeddings": ROWS[:3], "mapping": mapping, "weights": weights}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"normalize": normalize}))
    mean = (2 * ROWS[2] + 3 * ROWS[1]) / 2
    np.testing.assert_allclose(
        wvbench.load(folder)["cats"], mean / np.linalg.norm(mean) ** normalize, atol=1e-6
    )


@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
def test_a_saved_folder_keeps_the_tokenizer(precision, folder, tmp_path):
    (folder / "config.json").write_text('{"normalize": true}')
    vectors = wvbench.load(folder).composer.with_matrix(ROWS[4:8, :2])
    save(vectors, path := tmp_path / "small", precision=precision)
    expected = unit_rows(np.array([ROWS[[5, 6], :2].mean(axis=0), ROWS[7, :2]]))
    np.testing.assert_allclose([wvbench.load(path)[word] for word in ("cats", "DOG")], expected, atol=0.02)
    assert model2vec_size(vectors.composer, 2, precision) == sum(
        file.stat().st_size for file in path.iterdir()
    )
    model = pytest.importorskip("model2vec").StaticModel.from_pretrained(path)
    np.testing.assert_allclose(model.encode(["cats", "DOG"]), expected, atol=0.02)


def test_a_word_starts_with_a_space_in_byte_level_models(tmp_path, write):
    write("vocab.json", json.dumps({token: row for row, token in enumerate(BYTES)}))
    write("merges.txt", "\n".join(["#version: 0.2", *MERGES]))
    write("tokenizer_config.json", "{}")
    save_file({"transformer.wte.weight": ROWS[:9], "wpe.weight": ROWS}, tmp_path / "model.safetensors")
    composer = wvbench.load(tmp_path).composer
    assert composer.whole_words() == {6: "a", 7: "at"}
    np.testing.assert_allclose(composer.compose(["at", "ate"]), [ROWS[7], ROWS[[7, 2]].mean(axis=0)])


def test_unigram(tmp_path):
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    model = {
        "type": "Unigram",
        "unk_id": 0,
        "vocab": [[piece, -1.0] for piece in ("<unk>", "▁", "▁cat", "cat", "s")],
    }
    write_tokenizer_model(tmp_path, {"version": "1.0", "pre_tokenizer": metaspace, "model": model}, ROWS[:5])
    composer = wvbench.load(tmp_path).composer
    assert composer.whole_words() == {2: "cat"}
    np.testing.assert_allclose(composer.compose(["cats", "catx"]), [ROWS[[2, 4]].mean(axis=0), np.zeros(3)])


def test_a_tokenizer_without_an_unknown_token_does_not_skip_letters(tmp_path):
    model = {"type": "BPE", "vocab": {"a": 0, "t": 1, "at": 2}, "merges": ["a t"]}
    description = {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
    write_tokenizer_model(tmp_path, description, ROWS[:3])
    assert wvbench.load(tmp_path).composer.token_rows(["at", "cat"]) == [2, -1]


def test_bert_in_its_older_files(tmp_path, write):
    torch = pytest.importorskip("torch")
    write("vocab.txt", "\n".join(PIECES))
    write("tokenizer_config.json", '{"do_lower_case": false}')
    table = torch.tensor(ROWS[:6], dtype=torch.bfloat16)
    torch.save(
        {"bert.embeddings.word_embeddings.weight": table, "decoder": -table}, tmp_path / "pytorch_model.bin"
    )
    vectors = wvbench.load(tmp_path)
    np.testing.assert_array_equal(vectors.matrix, table[:4].float())
    assert (vectors.input_table, vectors.nbytes) == (True, 4 * 3 * 4)
    assert vectors.composer.token_rows(["cat", "Cat"]) == [1, -1]


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_a_sentencepiece_tokenizer(kind, tmp_path, write, refused):
    library, model = pytest.importorskip("sentencepiece"), io.BytesIO()
    text = ["the king is talking to the cats", "a cat is walking with the king"] * 20
    library.SentencePieceTrainer.train(
        sentence_iterator=iter(text), model_writer=model, vocab_size=23, model_type=kind, minloglevel=2
    )
    pieces = library.SentencePieceProcessor(model_proto=model.getvalue())
    rows = np.random.default_rng(0).normal(size=(27, 3)).astype(np.float32)
    write("model/tokenizer.model", model.getvalue())
    save_file({"shared.weight": rows}, tmp_path / "model" / "model.safetensors")
    np.save(tmp_path / "table.npy", rows)

    def assert_agrees(vectors, first_row=0):
        for word in ("the", "kings", "talk"):
            np.testing.assert_allclose(
                vectors[word], rows[first_row:][pieces.encode(word)].mean(0), atol=1e-6
            )
        assert not vectors["zebra"].any()
        whole = vectors.composer.whole_words()
        assert whole
        assert all(pieces.id_to_piece(row) == f"▁{word}" for row, word in whole.items())

    assert_agrees(wvbench.load(tmp_path / "model"))
    assert_agrees(wvbench.load(tmp_path / "table.npy", vocab=tmp_path / "model" / "tokenizer.model"))
    write("model/config.json", '{"model_type": "xlm-roberta"}')
    assert_agrees(wvbench.load(tmp_path / "model"), first_row=1)
    write("model/config.json", '{"model_type": "pegasus"}')
    refused(tmp_path / "model", "pegasus.*tokenizer.json")


def test_a_text_is_the_mean_of_its_known_tokens(folder):
    means = wvbench.load(folder).composer.compose_texts(["Cats bird dog", "bird"])
    np.testing.assert_allclose(means, [ROWS[1:4].mean(axis=0), np.zeros(3)], atol=1e-6)


def test_sentence_transformers_word_embeddings(table, tmp_path, write, check):
    write("modules.json", json.dumps([{"path": "0_Words", "type": "anything.WordEmbeddings"}]))
    write("0_Words/whitespacetokenizer_config.json", json.dumps({"vocab": table.words}))
    save_file({"emb_layer.weight": table.matrix}, tmp_path / "0_Words" / "model.safetensors")
    assert check(tmp_path).composer is None


def test_faults(folder, refused):
    save_file({"embeddings": ROWS[:2]}, folder / "model.safetensors")
    refused(folder, "4 tokens do not fit the 2 vectors")
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    refused(folder, "model.safetensors: it is a Git LFS pointer")
    (folder / "model.safetensors").unlink()
    refused(folder, "model.safetensors.* missing")


@pytest.fixture
def hub(monkeypatch):
    """Serve a folder as any repository, and note which files are fetched."""
    client = pytest.importorskip("huggingface_hub")

    def serve(folder):
        fetched = set()
        files = [SimpleNamespace(rfilename=path.name, size=path.stat().st_size) for path in folder.iterdir()]
        monkeypatch.setattr(client, "model_info", lambda *_, **__: SimpleNamespace(siblings=files))
        monkeypatch.setattr(
            client, "hf_hub_download", lambda _, name, **__: fetched.add(name) or folder / name
        )
        return fetched

    return serve


def test_the_hub_gives_only_the_files_needed(folder, write, hub):
    (folder / "model.safetensors").unlink()
    shards = {"model.embed_tokens.weight": "one.safetensors", "lm_head.weight": "two.safetensors"}
    write("model/model.safetensors.index.json", json.dumps({"weight_map": shards}))
    write("model/pytorch_model.bin", "")
    for name, file in shards.items():
        save_file({name: ROWS}, folder / file)
    fetched = hub(folder)
    assert wvbench.load("hf:org/name").name == "org/name"
    assert fetched == {
        "modules.json",
        "model.safetensors.index.json",
        "one.safetensors",
        "config.json",
        "tokenizer.json",
    }
    assert {path.name for path in source_files("hf:org/name").values()} == fetched


def test_plain_vectors_on_the_hub(glove, write, hub, check, refused):
    write("repo/README.md", "")
    fetched = hub(write("repo/small.txt", glove).parent)
    check("hf:org/name")
    assert fetched == {"small.txt"}
    fetched = hub(write("repo/large.txt", glove).parent)
    refused("hf:org/name", "--member")
    assert not fetched


def test_a_gated_repository_says_what_to_do(folder, hub, monkeypatch, refused):
    class GatedRepoError(OSError):
        response = SimpleNamespace(status_code=401)
        server_message = "Access to model org/name is restricted.\nPlease log in."

    def refuse(*_, **__):
        raise GatedRepoError("401 Client Error.")

    hub(folder)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    refused("hf:org/name", "gated.*hf auth login.*is restricted. Please log in")


def test_the_hub_offline(folder, tmp_path, write, monkeypatch, refused):
    client = pytest.importorskip("huggingface_hub")

    def fail(*_, **__):
        raise ConnectionError("no network")

    monkeypatch.setattr(client, "model_info", fail)
    monkeypatch.setattr(client.constants, "HF_HUB_CACHE", str(tmp_path))
    refused("hf:org/name", "cannot be fetched from the hub: no network")
    write("models--org--name/refs/main", "abc")
    (snapshots := tmp_path / "models--org--name" / "snapshots").mkdir()
    folder.rename(snapshots / "abc")
    assert wvbench.load("hf:org/name").words == PIECES
