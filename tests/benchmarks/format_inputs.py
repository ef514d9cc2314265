"""One table of vectors written in every format, for the loading benchmarks. Files are kept for later runs."""

import gzip
import json
import shutil
import sqlite3
import struct
import tarfile
import zipfile
from functools import cached_property, partial

import numpy as np
import pytest

import wvbench
from wvbench.core.vectors import unit_rows
from wvbench.formats import save
from wvbench.formats.readers import fasttext
from wvbench.formats.tokenizer_model import write_tokenizer_model
from wvbench.formats.writing import write_lines
from wvbench.io.compression import ENCODERS

BUCKETS = 2_000_000  # fastText's default


class FormatInputs:
    """`path(name)` builds a file on first use, in a folder of its own, by the method named after it."""

    def __init__(self, folder, inputs):
        self.folder = folder
        self.inputs = inputs

    def path(self, name):
        if name.startswith("lg-300k"):
            return self.inputs(name)
        home = self.folder / name.replace(".", "_")
        if not home.exists():
            draft = home.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            getattr(self, home.name)(draft / name)
            draft.rename(home)
        return home / name

    @cached_property
    def vectors(self):
        return wvbench.load(self.inputs("lg-300k.bin"))

    @cached_property
    def frame(self):
        import pandas as pd

        return pd.DataFrame(self.vectors.matrix, index=self.vectors.words)

    def ngram_rows(self, count):
        return np.resize(self.vectors.matrix, (count, self.vectors.dim))

    def write_words(self, path, name="vocab.txt", ending="\n"):
        path.with_name(name).write_text(ending.join([*self.vectors.words, ""]), encoding="utf-8")

    def compress(self, name, path, encoder=None):
        encoder = encoder or ENCODERS[path.suffix]
        with self.inputs(name).open("rb") as plain, path.open("wb") as file, encoder(file) as packed:
            shutil.copyfileobj(plain, packed, 1 << 20)

    def glove_txt(self, path):
        with self.inputs("lg-300k.txt").open("rb") as text, path.open("wb") as file:
            text.readline()
            shutil.copyfileobj(text, file, 1 << 20)

    def text_gz(self, path):
        self.compress("lg-300k.txt", path, partial(gzip.open, mode="wb", compresslevel=4))

    def text_zst(self, path):
        self.compress("lg-300k.txt", path)

    def word2vec_bin_bz2(self, path):
        self.compress("lg-300k.bin", path)

    word2vec_bin_xz = word2vec_bin_bz2

    def word2vec_zip(self, path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(self.inputs("lg-300k.bin"), "vectors.bin")

    def word2vec_tar_gz(self, path):
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            archive.add(self.inputs("lg-300k.bin"), "vectors.bin")

    def fasttext_bin(self, path, buckets=BUCKETS):
        words, rows = self.vectors.words, self.ngram_rows(len(self.vectors) + buckets)
        settings = {"minn": 3, "maxn": 6, "buckets": buckets, "model": "skipgram"}
        fasttext.write_model(path, words, [1] * len(words), rows, self.vectors.matrix, **settings)

    def fasttext_ftz(self, path):
        """Random codes and centroids behind a real dictionary; quantising for real takes many minutes."""
        rows, dim, random = len(self.vectors) + BUCKETS, self.vectors.dim, np.random.default_rng(0)
        with self.path("fasttext.bin").open("rb") as model, path.open("wb") as file:
            file.write(model.read(92 + sum(len(word.encode()) + 10 for word in self.vectors.words)))
            file.write(struct.pack("<??2qi", True, False, rows, dim, rows * dim // 2))
            file.write(random.bytes(rows * dim // 2) + struct.pack("<4i", dim, dim // 2, 2, 2))
            file.write(random.standard_normal(256 * dim, np.float32).tobytes())
            file.write(struct.pack("<?2q", False, 1, dim) + bytes(4 * dim))

    def floret_bin(self, path):
        self.fasttext_bin(path, buckets=200_000)
        model = path.read_bytes()
        path.write_bytes(model[:52] + struct.pack("<2i", 2, 2) + model[52:])

    def table_floret(self, path):
        with path.open("wb") as file:
            file.write(b"%d %d 3 6 2 2166136261 < >\n" % self.vectors.matrix.shape)
            write_lines(file, self.vectors.matrix, " ", list(map(str, range(len(self.vectors)))))

    def gensim_kv(self, path):
        keyed = pytest.importorskip("gensim").models.KeyedVectors(self.vectors.dim)
        keyed.add_vectors(self.vectors.words, self.vectors.matrix)
        keyed.save(str(path))

    def gensim_fasttext_kv(self, path):
        keyed = pytest.importorskip("gensim").models.fasttext.FastTextKeyedVectors(
            self.vectors.dim, 3, 6, BUCKETS
        )
        keyed.index_to_key, keyed.key_to_index = self.vectors.words, self.vectors.index
        keyed.vectors_vocab, keyed.vectors_ngrams = self.vectors.matrix, self.ngram_rows(BUCKETS)
        keyed.save(str(path))

    def vectors_npy(self, path):
        np.save(path, self.vectors.matrix)
        self.write_words(path)

    def vectors_npz(self, path):
        save(self.vectors, path)

    list_parquet = vectors_tsv = vectors_npz

    def state_pt(self, path):
        torch = pytest.importorskip("torch")
        torch.save({"embedding.weight": torch.from_numpy(self.vectors.matrix)}, path)
        self.write_words(path)

    def torchtext_pt(self, path):
        torch, vectors = pytest.importorskip("torch"), self.vectors
        torch.save((vectors.words, vectors.index, torch.from_numpy(vectors.matrix), vectors.dim), path)

    def glove_bin(self, path):
        half = np.pad(self.vectors.matrix, ((0, 0), (0, 1)), constant_values=0.1).astype("<f8") / 2
        with path.open("wb") as file:
            file.writelines([half.data, half.data])
        self.write_words(path, ending=" 1\n")

    def wide_parquet(self, path):
        self.frame.rename(columns=str).to_parquet(path, use_dictionary=False)

    def vectors_csv(self, path):
        with path.open("wb") as file:
            file.write(",".join(["", *map(str, range(self.vectors.dim))]).encode() + b"\n")
            quoted = ['"' + word.replace('"', '""') + '"' for word in self.vectors.words]
            write_lines(file, self.vectors.matrix, ",", quoted)

    def vectors_h5(self, path):
        pytest.importorskip("tables")
        self.frame.set_axis(self.frame.index.astype(object)).to_hdf(path, key="mat")

    def spacy(self, path):
        spacy = pytest.importorskip("spacy")
        vocab = spacy.vocab.Vocab(strings=self.vectors.words)
        vocab.vectors = spacy.vectors.Vectors(data=self.vectors.matrix, keys=self.vectors.words)
        vocab.to_disk(path)

    def vectors_fifu(self, path):
        ff = pytest.importorskip("finalfusion")
        lengths = np.linalg.norm(self.vectors.matrix, axis=1)
        storage = ff.storage.NdArray(unit_rows(self.vectors.matrix))
        ff.Embeddings(storage, ff.vocab.SimpleVocab(self.vectors.words), ff.norms.Norms(lengths)).write(path)

    def vectors_magnitude(self, path):
        write_magnitude(path, self.vectors)

    def model2vec(self, path):
        vocab = self.vectors.index | {"[UNK]": len(self.vectors)}
        model = {"type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]"}
        description = {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
        write_tokenizer_model(path, json.dumps(description), self.ngram_rows(len(vocab)))

    def tenfold_txt(self, path):
        with path.open("wb") as file:
            file.write(b"%d %d\n" % (10 * len(self.vectors), self.vectors.dim))
            for copy in range(10):
                with self.path("glove.txt").open("rb") as lines:
                    file.writelines(b"%d_%b" % (copy, line) for line in lines)

    def tenfold_bin(self, path):
        with path.open("wb") as file:
            file.write(b"%d %d\n" % (10 * len(self.vectors), self.vectors.dim))
            for copy in range(10):
                rows = zip(self.vectors.words, self.vectors.matrix, strict=True)
                file.writelines(b"%d_%b %b\n" % (copy, word.encode(), row.data) for word, row in rows)


def write_magnitude(path, vectors):
    """The two tables that Magnitude's converter writes in its light mode."""
    lengths = np.linalg.norm(vectors.matrix, axis=1).tolist()
    scaled = np.rint(unit_rows(vectors.matrix) * 10**7).astype(np.int32)
    columns = ", ".join(f"dim_{at} INTEGER" for at in range(vectors.dim))
    settings = {"size": len(vectors), "dim": vectors.dim, "precision": 7, "version": 2}
    database = sqlite3.connect(path)
    with database:
        database.execute("CREATE TABLE magnitude_format (key TEXT COLLATE NOCASE, value INTEGER)")
        database.executemany("INSERT INTO magnitude_format VALUES (?, ?)", settings.items())
        database.execute(f"CREATE TABLE magnitude (key TEXT COLLATE NOCASE, {columns}, magnitude REAL)")
        rows = zip(vectors.words, scaled, lengths, strict=True)
        database.executemany(
            f"INSERT INTO magnitude VALUES ({', '.join('?' * (vectors.dim + 2))})",
            ((word, *row.tolist(), length) for word, row, length in rows),
        )
    database.close()
