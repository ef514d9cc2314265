"""Load time and peak memory of every format at 300,000 x 300, beside that format's own loader.

Each load runs in a fresh process. The clock starts after the peer's imports, and stops when there is a word
index and a matrix. The inputs take about 30 GB, and stay in the folder that WVBENCH_BENCH_FILES names, or
else in a temporary one.
"""

import subprocess
import sys
from importlib.util import find_spec

import pytest

CHILD = """
import pathlib, re, sys, time
path = sys.argv[1]
def index(words): return {{word: row for row, word in enumerate(words)}}
def beside(name): return pathlib.Path(path).with_name(name).read_text(encoding="utf-8").split("\\n")[:-1]
import numpy as np
import {module}
start = time.perf_counter()
{code}
seconds, status = time.perf_counter() - start, pathlib.Path("/proc/self/status")
print(seconds, re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else 0)
"""

OURS = ("wvbench.formats", "assert wvbench.load(path).dim == 300")
TEXT = ("gensim", "gensim.models.KeyedVectors.load_word2vec_format(path)")
BINARY = ("gensim", "gensim.models.KeyedVectors.load_word2vec_format(path, binary=True)")
PICKLE = ("gensim", "gensim.models.KeyedVectors.load(path)")
COMPOSE = "model = {}.load_model(path); rows = [model.get_word_vector(word) for word in model.words]"
FRAME = "frame = pandas.{}; index(frame.index); frame.to_numpy(np.float32)"

FORMATS = {
    "word2vec text": ("lg-300k.txt", TEXT),
    "word2vec binary": ("lg-300k.bin", BINARY),
    "GloVe text": ("glove.txt", ("gensim", TEXT[1].replace("path", "path, no_header=True"))),
    "text, gzip": ("text.gz", TEXT),
    "text, zstd": ("text.zst", None),
    "binary, bzip2": ("word2vec.bin.bz2", BINARY),
    "binary, xz": ("word2vec.bin.xz", BINARY),
    "binary, zip": ("word2vec.zip", None),
    "binary, tar.gz": ("word2vec.tar.gz", None),
    "fastText .bin, 2M buckets": ("fasttext.bin", ("fasttext", COMPOSE.format("fasttext"))),
    "fastText .ftz, 2M buckets": ("fasttext.ftz", ("fasttext", COMPOSE.format("fasttext"))),
    "floret .bin, 200k buckets": ("floret.bin", ("floret", COMPOSE.format("floret"))),
    "floret table": (
        "table.floret",
        ("spacy.training.initialize", "spacy.training.initialize.read_vectors(path, 0, mode='floret')"),
    ),
    "gensim .kv": ("gensim.kv", PICKLE),
    "gensim FastText, 2M buckets": ("gensim_fasttext.kv", PICKLE),
    ".npy with a word list": ("vectors.npy", ("numpy", "matrix = np.load(path); index(beside('vocab.txt'))")),
    ".npz": (
        "vectors.npz",
        ("numpy", "file = np.load(path); index(file['words'].tolist()); file['vectors']"),
    ),
    "torch state dict": ("state.pt", ("torch", "state = torch.load(path); index(beside('vocab.txt'))")),
    "torchtext cache": ("torchtext.pt", ("torch", "cache = torch.load(path)")),
    "GloVe binary": (
        "glove.bin",
        (
            "numpy",
            "rows = index(line.split(' ')[0] for line in beside('vocab.txt'))\n"
            "np.fromfile(path).reshape(2, len(rows), -1)[:, :, :-1].sum(axis=0, dtype=np.float32)",
        ),
    ),
    "Parquet, one list column": (
        "list.parquet",
        (
            "pyarrow.parquet",
            "table = pyarrow.parquet.read_table(path); index(table['word'].to_pylist())\n"
            "np.from_dlpack(table['vector'].combine_chunks().flatten())",
        ),
    ),
    "Parquet, 300 columns": ("wide.parquet", ("pandas", FRAME.format("read_parquet(path)"))),
    "CSV": ("vectors.csv", ("pandas", FRAME.format("read_csv(path, index_col=0, keep_default_na=False)"))),
    "projector pair": (
        "vectors.tsv",
        ("numpy", "np.loadtxt(path, np.float32); index(beside('vectors_metadata.tsv'))"),
    ),
    "HDF5": ("vectors.h5", ("tables, pandas", FRAME.format("read_hdf(path)"))),
    "spaCy": ("spacy", ("spacy", "spacy.vocab.Vocab().from_disk(path)")),
    "finalfusion": ("vectors.fifu", ("finalfusion", "finalfusion.load_finalfusion(path)")),
    "Magnitude": (
        "vectors.magnitude",
        ("pymagnitudelight", "rows = list(pymagnitudelight.Magnitude(path, eager=False, normalized=False))"),
    ),
    "model2vec": ("model2vec", ("model2vec", "model2vec.StaticModel.from_pretrained(path)")),
}


@pytest.fixture
def loading(cost):
    def job(loader, path):
        def run():
            script = CHILD.format(module=loader[0], code=loader[1])
            child = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
            assert child.returncode == 0, child.stderr
            seconds, kibibytes = map(float, child.stdout.split()[-2:])
            return cost(seconds, kibibytes * 1024 / 1e6)

        return run

    return job


@pytest.mark.parametrize("title", FORMATS, ids=lambda title: FORMATS[title][0])
def test_format(title, files, loading, race):
    name, peer = FORMATS[title]
    path = files.path(name)
    modules = [module.partition(".")[0] for module in peer[0].split(", ")] if peer else []
    peers = {modules[-1]: loading(peer, path)} if modules and all(map(find_spec, modules)) else {}
    is_slow = name.endswith((".bz2", ".xz", ".tar.gz", ".magnitude"))
    race(f"load {title}", loading(OURS, path), peers, rounds=1 if is_slow else 3)


@pytest.mark.parametrize("extension", ["txt", "bin"])
def test_scaling(extension, files, loading, race):
    small, large = files.path(f"lg-300k.{extension}"), files.path(f"tenfold.{extension}")
    tenth = {"a tenth of the rows": loading(OURS, small)}
    whole, parts = race(f"load 3,000,000 x 300 .{extension}", loading(OURS, large), tenth)
    assert whole.megabytes <= 11 * parts["a tenth of the rows"].megabytes
