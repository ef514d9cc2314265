"""Functions and encoders in place of a table."""

import json
from collections import Counter

import numpy as np
import pytest

import wvbench
from wvbench.core.baselines import random_like
from wvbench.core.encoders import BATCH_SIZE
from wvbench.core.lookup import Lookup
from wvbench.formats import source_files
from wvbench.running.adapters import as_vectors
from wvbench.running.needed_words import needed_words

SUITES = ["rg65", "simlex999"]


def test_a_function_scores_as_its_table_and_is_asked_once(good_vectors, good_result):
    asked, reused = Counter(), np.zeros(good_vectors.dim)

    def embed(word):
        asked[word] += 1
        reused[:] = good_vectors[word]
        return reused

    result = wvbench.evaluate(embed, [*SUITES, "google"])
    assert (result.model.name, result.model.dim, set(asked.values())) == ("embed", good_vectors.dim, {1})
    assert [result[name].score for name in SUITES] == [good_result[name].score for name in SUITES]
    assert result["google"].status == "unavailable"


def test_an_encoder_gets_batches(good_vectors, good_result):
    class Model:
        batches = ()

        def encode(self, texts):
            self.batches += (texts,)
            return np.array([good_vectors[text] for text in texts])

    result = wvbench.evaluate(model := Model(), SUITES)
    assert result["simlex999"].score == good_result["simlex999"].score
    asked = [text for batch in model.batches for text in batch]
    assert sorted(asked) == sorted(needed_words(SUITES, whole_texts=True))
    assert max(map(len, model.batches)) == BATCH_SIZE


def test_a_function_follows_the_protocol():
    table = {"ice": [1, 0], "cream": [0, 1]}
    words = ["ICE", "tea", "ice cream"]

    def found(**fields):
        return Lookup(as_vectors(table.get), wvbench.Protocol(**fields)).find(words).vectors.tolist()

    assert found(phrases="mean") == [[1, 0], [0, 0], [0.5, 0.5]]
    assert found(unseen="uncovered") == [[1, 0], [0, 0], [0, 0]]
    assert not np.any(found(case="exact"))
    assert wvbench.evaluate(lambda word: None, "rg65")["rg65"].coverage == 0


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda word: "text", "gave a str"),
        (lambda word: 1.5, "shape"),
        (lambda word: np.ones(len(word)), "values, and earlier"),
        (lambda word: [np.nan, 1], "non-finite"),
        (type("Short", (), {"encode": lambda self, texts: np.ones((1, 2))})(), "1 vectors for 48 texts"),
    ],
)
def test_bad_answers_are_named(function, cause):
    with pytest.raises(wvbench.WvbenchError, match=cause):
        wvbench.evaluate(function, "rg65")


def test_functions_compare_and_gate_beside_tables(good_vectors):
    models = {"function": good_vectors.__getitem__, "table": good_vectors, "random": "baseline:random"}
    results = wvbench.compare(models, SUITES).results
    assert (
        results["function"]["rg65"].score == results["table"]["rg65"].score > results["random"]["rg65"].score
    )
    assert wvbench.gate(good_vectors.__getitem__, good_vectors, suites=SUITES)


def test_random_vectors_beside_a_model_without_words():
    first, second = (random_like(as_vectors(len), seed=1) for _ in range(2))
    np.testing.assert_array_equal(first.encode(["a", "b"]), second.encode(["b", "a"])[::-1])
    assert not np.array_equal(first["a"], random_like(first, seed=2)["a"])


def test_needed_words_cover_the_suites(tmp_path):
    words = needed_words(["rg65", "google"])
    assert len(set(words)) == len(words) < 48 + 905 + 1
    vectors = wvbench.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 4)))
    result = wvbench.evaluate(vectors, ["rg65", "google"], wvbench.Protocol(case="exact", resamples=100))
    assert [scores.coverage for scores in result.suites.values()] == [1, 1]
    (path := tmp_path / "pairs.tsv").write_text("ice cream\ttea\t1.5\n")
    assert needed_words(path) == ["ice cream", "ice", "cream", "tea"]
    assert needed_words(path, whole_texts=True) == ["ice cream", "tea"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """A tiny random BERT in a folder, with its model and tokenizer."""
    pytest.importorskip("sentence_transformers")
    import transformers

    folder = tmp_path_factory.mktemp("encoders") / "tiny"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "##s", "dog"]
    tokenizer = transformers.BertTokenizer(vocab={token: row for row, token in enumerate(tokens)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **sizes)).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, model, tokenizer


@pytest.mark.parametrize("layer", [None, 0, 1, -1])
def test_an_encoder_in_a_folder_agrees_with_transformers(layer, bert):
    folder, model, tokenizer = bert
    texts = ["cats dog cat", "dog"]
    lookup = Lookup(wvbench.load(f"encoder:{folder}", layer=layer), wvbench.Protocol())
    for text, vector in zip(texts, lookup.find_texts(texts, [[], []]).vectors, strict=True):
        states = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states
        tokens = states[-1][0] if layer is None else states[layer][0, 1:-1]
        np.testing.assert_allclose(vector, tokens.mean(dim=0).detach(), atol=1e-5)


def test_an_encoder_on_the_command_line(bert, cli, tmp_path):
    address = f"encoder:{bert[0]}"
    assert cli("evaluate", address, "-s", "rg65", "--layer", 1, "--json", tmp_path / "out.json").status == 0
    model = wvbench.Result.load(tmp_path / "out.json").model
    assert (model.name, model.dim, model.training) == ("encoder:tiny", 8, {"layer": 1})
    assert "inside:model.safetensors" in source_files(address)
    assert "no layer 3" in cli("evaluate", address, "--layer", 3).err
    assert "neither a folder nor" in cli("evaluate", f"encoder:{tmp_path}/absent").err


def test_an_encoders_own_code_is_never_run(bert, tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'canary')!r}, 'w')\nclass Module: pass\n")
    (tmp_path / "modules.json").write_text(
        json.dumps([{"idx": 0, "name": "0", "path": "", "type": "custom.Module"}])
    )
    with pytest.raises(wvbench.WvbenchError, match="never runs"):
        wvbench.load(f"encoder:{tmp_path}")
    assert not (tmp_path / "canary").exists()
