import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import wvbench
from wvbench.formats import check_writable, save

# For each extension, the words that it cannot hold.
UNWRITABLE = {
    "txt": lambda word: set(word) & set(" \t\n\r"),
    "bin": lambda word: set(word) & set(" \n"),
    "npz": lambda word: word.endswith("\0"),
    "parquet": lambda word: False,
    "tsv": lambda word: set(word) & set("\t\n\r\0") or not word.strip() or word.startswith("\ufeff"),
}


@pytest.mark.parametrize("extension", UNWRITABLE)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    words=st.lists(
        st.text('a1. \t\n\r\0",[{\x1c\x85\ufeff\ud800é', max_size=3), min_size=1, max_size=4, unique=True
    ),
    dim=st.integers(1, 4),
    data=st.data(),
)
def test_a_table_comes_back_exactly_or_is_refused(extension, words, dim, data, tmp_path):
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    matrix = np.array([data.draw(st.lists(values, min_size=dim, max_size=dim)) for _ in words], np.float32)
    path = tmp_path / f"v.{extension}"
    if any("\ud800" in word or UNWRITABLE[extension](word) for word in words):
        with pytest.raises(wvbench.WvbenchError, match="cannot hold the word"):
            save(wvbench.Vectors(words, matrix), path)
        return
    save(wvbench.Vectors(words, matrix), path)
    vectors = wvbench.load(path)
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.vec.gz", "v.bin.bz2", "v.txt.xz"])
def test_gensim_reads_what_we_write(name, table, tmp_path):
    save(table, tmp_path / name)
    keyed = pytest.importorskip("gensim").models.KeyedVectors.load_word2vec_format(
        str(tmp_path / name), binary=".bin" in name
    )
    assert keyed.index_to_key == table.words
    np.testing.assert_array_equal(keyed.vectors, table.matrix)


def test_numpy_and_pandas_read_what_we_write(table, tmp_path):
    for name in ("v.npz", "v.parquet", "tensors.tsv"):
        save(table, tmp_path / name)
    arrays, frame = np.load(tmp_path / "v.npz"), pd.read_parquet(tmp_path / "v.parquet")
    labels = (tmp_path / "metadata.tsv").read_text(encoding="utf-8").split("\n")[:-1]
    assert arrays["words"].tolist() == frame["word"].tolist() == labels == table.words
    for matrix in (arrays["vectors"], np.stack(frame["vector"]), np.loadtxt(tmp_path / "tensors.tsv", "f4")):
        np.testing.assert_array_equal(matrix, table.matrix)


@pytest.mark.parametrize(
    ("precision", "atol"), [("float16", 0.002), ("int8", 0.01), ("int4", 0.16), ("int1", 1.5)]
)
def test_fewer_bits(precision, atol, table, tmp_path, check):
    save(table, tmp_path / "v.npz", precision=precision)
    assert not np.array_equal(check(tmp_path / "v.npz", atol=atol).matrix, table.matrix)
    with pytest.raises(wvbench.WvbenchError, match=r"write a \.npz"):
        save(table, tmp_path / "v.txt", precision=precision)


def test_a_refusal_leaves_the_old_file(write):
    path = write("v.txt", "old")
    with pytest.raises(wvbench.WvbenchError, match=r"v\.txt: .*'new york' \(row 2\)"):
        save(wvbench.Vectors(["a", "new york"], np.eye(2)), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_training_settings_follow_the_vectors(table, tmp_path):
    save(wvbench.Vectors(table.words, table.matrix, training={"seed": 1}), path := tmp_path / "v.txt.zst")
    assert wvbench.load(path).training == {"seed": 1}
    save(table, path)
    assert wvbench.load(path).training is None


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [
        ("v.xyz", None, "names no format"),
        ("v.gz", None, "names no format"),
        ("v.txt", "spacy", "unknown output format"),
        ("v.tsv.gz", None, "cannot be compressed"),
        ("", None, "is a folder"),
    ],
)
def test_bad_targets_fail_early(name, format, cause, tmp_path):
    with pytest.raises(wvbench.WvbenchError, match=cause):
        check_writable(tmp_path / name, format)
