"""NumPy, torch, safetensors, GloVe's binary, and the word lists that go with them."""

import gzip
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import wvbench


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8"])
def test_npy(dtype, order, table, tmp_path, vocab, write, check):
    np.save(path := tmp_path / "vectors.npy", table.matrix.astype(dtype, order=order))
    check(path, atol=1e-3)
    check(write("vectors.npy.gz", gzip.compress(path.read_bytes())), atol=1e-3)


LISTS = {
    "vocab.txt": lambda words: "\ufeff" + "\r\n".join(words),
    "words.txt": lambda words: "\n".join(words) + "\n\n",
    "tokens.txt": lambda words: " \n".join(words) + " \n  \n",
    "words.csv": lambda words: "word;count\n" + "".join(f"{word};5\n" for word in words) + ";\n",
    "model.vocab": lambda words: "".join(f"{word} {99 - row}\n" for row, word in enumerate(words)),
    "model.txt": lambda words: "word\n" + "\n".join(words),
    "model_vocab.tsv": lambda words: (
        "word\tid\n" + "".join(f"{w}\t{words.index(w)}\n" for w in sorted(words))
    ),
    "vocab.json": json.dumps,
    "model.json": json.dumps,
    "word2idx.json": lambda words: json.dumps({word: words.index(word) for word in sorted(words)}),
    "index2word.json": lambda words: json.dumps(dict(enumerate(words))),
    "vocab.csv": lambda words: "id,word\n" + "".join(f'{n},"{w}"\n' for n, w in enumerate(words)),
    "vocab.txt.gz": lambda words: gzip.compress("\n".join(words).encode()),
}


@pytest.mark.parametrize("name", LISTS)
def test_word_lists(name, table, tmp_path, write, check):
    words = [word for word in table.words if word != '"']
    expected = wvbench.Vectors(words, table.matrix[1:])
    np.save(tmp_path / "model.npy", expected.matrix)
    write(name, LISTS[name](words))
    check(tmp_path / "model.npy", expected)


@pytest.mark.parametrize(("first", "padding"), [(0, 0), (1, 0), (1, 1), (2, 2)])
@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("word_index.json", lambda rows: json.dumps(rows)),
        ("index_word.json", lambda rows: json.dumps({row: word for word, row in rows.items()})),
        ("words.csv", lambda rows: pd.Series(rows, name="Index").rename_axis("word").to_csv()),
        ("words.csv", lambda rows: pd.Series(rows, dtype=float, name="id").rename_axis("word").to_csv()),
        ("words.tsv", lambda rows: "token_id\ttoken\n" + "".join(f"{rows[word]}\t{word}\n" for word in rows)),
    ],
)
def test_numbered_words_get_their_own_rows(name, spell, first, padding, table, tmp_path, write, check):
    np.save(tmp_path / "model.npy", np.pad(table.matrix, ((padding, 0), (0, 0))))
    write(name, spell({word: table.index[word] + first for word in sorted(table.words)}))
    check(tmp_path / "model.npy")


def test_only_a_column_named_as_an_index_is_one(table, tmp_path, write, check, refused):
    np.save(path := tmp_path / "model.npy", table.matrix)
    numbers = np.random.default_rng(0).permutation(14)

    def listed(header, values):
        rows = "".join(f"{word}\t{value}\n" for word, value in zip(table, values, strict=True))
        return write("metadata.tsv", header + rows)

    check(path, vocab=listed("word\tfreq_rank\n", numbers))
    check(path, vocab=listed("word\tid\n", 1000 + numbers))
    check(path, vocab=listed("", range(14, 0, -1)))
    refused(path, "head it 'index'", vocab=listed("", numbers))
    refused(path, "'index' does not give each word a row", vocab=listed("word\tindex\n", 1000 + numbers))
    refused(path, "'index' does not give each word a row", vocab=listed("word\tindex\n", numbers / 4))
    refused(path, "head it 'index'", vocab=listed("", numbers.astype(float)))


@pytest.mark.parametrize("protocol", [0, 1, 2, 5])
def test_pickled_word_lists(protocol, table, tmp_path, write, check):
    np.save(path := tmp_path / "1950-w.npy", table.matrix)
    from_one = {word: table.index[word] + 1 for word in sorted(table.words)}
    keras = {"word_counts": dict.fromkeys(table, 3), "word_index": from_one, "lower": True}
    for content in (table.words, table.index, dict(enumerate(table)), np.array(table.words), keras):
        write("1950-vocab.pkl", pickle.dumps(content, protocol))
        check(path)
    assert wvbench.formats.find_models(tmp_path) == [path]


def test_the_right_list_is_taken_or_asked_for(table, tmp_path, write, check, refused):
    np.save(path := tmp_path / "a.npy", table.matrix)
    wrong = "\n".join(reversed(table.words))
    write("b_vocab.txt", wrong)
    write("a.json", '{"epochs": 5, "name": "a"}')
    refused(path, "no word list lies beside it.*--vocab")
    write("vocab.txt", wrong)
    write("words.txt", "\n".join(table.words))
    refused(path, "vocab.txt and words.txt differ")
    check(path, vocab=tmp_path / "words.txt")
    np.save(tmp_path / "a_words.npy", table.words)
    check(path)
    refused(path, "14 vectors but 2 words", vocab=write("short", "a\nb\n"))
    refused(path, "absent", vocab=tmp_path / "absent")
    refused(path, "the same row", vocab=write("counts.json", '{"a": 1, "b": 1}'))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("kind", [str, object, bytes])
def test_npz(save, kind, table, tmp_path, check):
    words = [word.encode() for word in table.words] if kind is bytes else table.words
    save(tmp_path / "v.npz", table.matrix, np.array(words, kind), counts=np.arange(14), about="a model")
    check(tmp_path / "v.npz")


def test_several_matrices_need_a_choice(table, tmp_path, vocab, check, refused):
    np.savez(path := tmp_path / "v.npz", embeddings=table.matrix, context=-table.matrix, other=np.eye(20))
    refused(path, "embeddings, context.*--tensor")
    check(path, tensor="embeddings")


def test_bad_npy(table, tmp_path, write, vocab, refused):
    np.save(path := tmp_path / "v.npy", table.matrix)
    refused(write("cut.npy", path.read_bytes()[:-8]), "truncated")
    refused(write("huge.npy", path.read_bytes().replace(b"(14, 6), }     ", b"(9999999, 6), }")), "truncated")
    np.save(path, table.matrix[0])
    refused(path, "not words x dimensions")
    np.save(path, table.matrix.astype(complex))
    refused(path, "not a matrix of real numbers")


@pytest.mark.parametrize("protocol", [0, 1, 2, 4, 5])
def test_plain_pickles(protocol, table, tmp_path, write, check):
    check(write("pair.pkl", pickle.dumps((table.words, table.matrix), protocol)))
    check(write("dict.pkl", pickle.dumps({word: table[word] for word in table}, protocol)))


@pytest.mark.parametrize("encoding", [None, "gbk"])
def test_python_2_pickles_hold_words_as_bytes(encoding, write):
    def text(value):
        return b"U" + bytes([len(value)]) + value

    matrix = np.array([[1, 2], [-3.5, 4]], "<f4")
    dtype = b"cnumpy\ndtype\n(%bK\0K\1tR(K\3%bNNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb" % (
        text(b"f4"),
        text(b"<"),
    )
    array = b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(K\0t%btR" % text(b"b")
    array += b"(K\1(K\2K\2t%bI00\n%btb" % (dtype, text(matrix.tobytes()))
    words = b"](" + text(b"cat") + text("雨傘".encode(encoding or "utf-8")) + b"e"
    path = write("v.pkl", b"}q\1(" + text(b"index2word") + words + text(b"syn0") + array + b"u.")
    vectors = wvbench.load(path, encoding=encoding)
    assert (vectors.words, vectors.matrix.tolist()) == (["cat", "雨傘"], matrix.tolist())


def test_npy_of_a_dict(table, tmp_path, check):
    np.save(tmp_path / "dict.npy", {word: table[word] for word in table})
    check(tmp_path / "dict.npy")


@pytest.mark.parametrize("zipped", [True, False])
class TestTorch:
    @pytest.fixture
    def torch(self):
        return pytest.importorskip("torch")

    @pytest.fixture
    def saved(self, torch, zipped, tmp_path):
        def save(content):
            torch.save(content, tmp_path / "model.pt", _use_new_zipfile_serialization=zipped)
            return tmp_path / "model.pt"

        return save

    def test_models(self, torch, saved, table, vocab, check):
        embedding = torch.nn.Embedding.from_pretrained(torch.tensor(table.matrix), freeze=False)
        model = torch.nn.Sequential(torch.nn.Linear(40, 30), embedding)
        moments = {"state": {0: {"exp_avg": torch.ones(14, 6)}}, "param_groups": []}
        check(saved(model.state_dict()))
        check(saved(model), tensor="1.weight")
        check(saved({"epoch": 3, "model": model.state_dict(), "optimizer": moments}))

    def test_views_and_types(self, torch, saved, table, vocab, check):
        padded = torch.tensor(np.pad(table.matrix.T, 2))
        check(saved(padded[2:-2, 2:-2].T))
        for dtype in (torch.bfloat16, torch.float16, torch.float64):
            tensor = torch.tensor(table.matrix, dtype=dtype)
            check(saved({"steps": torch.arange(3), "w": tensor}), wvbench.Vectors(table.words, tensor))

    def test_torchtext_cache(self, torch, saved, table, check):
        check(saved((table.words, table.index, torch.tensor(table.matrix), 6)))

    def test_faults(self, torch, saved, vocab, write, refused):
        refused(saved({"in.weight": torch.ones(14, 6), "out.weight": torch.ones(14, 6)}), "--tensor")
        refused(saved(torch.ones(1, 1).expand(14, 60_000)), "claims more")
        refused(write("cut.pt", saved(torch.ones(14, 6)).read_bytes()[:-30]), "truncated")


class Payload:
    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("container", ["pickle", "npy", "npz", "torch"])
def test_loading_runs_no_code(container, tmp_path, vocab, refused):
    canary = str(tmp_path / "canary")
    for payload in (Payload(os.mkdir, (canary,)), Payload(np.savetxt, (canary, [1]))):
        with (tmp_path / "model").open("wb") as file:
            if container == "pickle":
                pickle.dump(payload, file)
            elif container == "torch":
                pytest.importorskip("torch").save(payload, file)
            else:
                (np.save if container == "npy" else np.savez)(file, np.array([payload]))
        refused(tmp_path / "model", "no matrix|not word vectors")
    assert not (tmp_path / "canary").exists()
    pickle.loads(pickle.dumps(payload))  # the payload is live: an ordinary unpickler does run it
    assert (tmp_path / "canary").exists()


def test_heavy_libraries_stay_unimported(table, tmp_path, vocab):
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor(table.matrix), tmp_path / "model.pt")
    wvbench.formats.save(table, tmp_path / "model.vec")
    script = (
        "import sys, wvbench; [wvbench.load(path) for path in sys.argv[1:]]\n"
        "assert not {'torch', 'gensim', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "model.pt", tmp_path / "model.vec"], check=True)


def test_safetensors_with_a_word_list(table, tmp_path, vocab, write, check, refused):
    pytest.importorskip("safetensors.numpy").save_file(
        {"w": table.matrix}, path := tmp_path / "v.safetensors"
    )
    check(path)
    refused(write("cut", path.read_bytes()[:-4]), "truncated")


@pytest.mark.parametrize("dtype", ["u4", "i4", "u1"])
def test_packed_integers_are_refused(dtype, tmp_path, vocab, refused):
    save_file = pytest.importorskip("safetensors.numpy").save_file
    tensors = {"embed.weight": np.ones((14, 8), dtype), "embed.scales": np.ones((14, 1), "f4")}
    save_file(tensors, tmp_path / "v.safetensors")
    np.savez(tmp_path / "v.npz", **tensors)
    for name in ("v.safetensors", "v.npz"):
        refused(tmp_path / name, "packed integers", tensor="embed.weight")
        refused(tmp_path / name, "packed integers")


def test_glove_binary(table, write, glove, check, refused):
    context = np.random.default_rng(1).normal(size=(14, 7))
    parameters = np.stack([np.pad(table.matrix, ((0, 0), (0, 1))) - context, context])
    write("vocab.txt", "".join(f"{word} 5\n" for word in table))
    write("vectors.txt", glove + "<unk> 1 2 3 4 5 6\n")
    check(path := write("vectors.bin", parameters.tobytes()))
    assert wvbench.load(path.parent).words == [*table.words, "<unk>"]
    refused(write("cut.bin", parameters.tobytes()[:-8]), "truncated")
    refused(write("raw.bin", np.tile(table.matrix, 4).tobytes()), "not word vectors")
