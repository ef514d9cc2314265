import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wvbench.core.subwords import composing, matrices
from wvbench.core.subwords.hashes import Spans, murmur3, murmur64a
from wvbench.core.subwords.ngrams import FastTextRule

words = st.lists(st.text(st.characters(codec="utf-8"), max_size=20), max_size=8)


@given(words, st.integers(1, 4), st.integers(0, 7), st.integers(1, 2_000_000))
def test_buckets_are_gensims(words, minn, maxn, buckets):
    hashes = pytest.importorskip("gensim.models.fasttext").ft_ngram_hashes
    ids, offsets = FastTextRule(minn=minn, maxn=maxn, buckets=buckets).bags(words)
    assert len(offsets) == len(words) + 1
    for word, start, stop in zip(words, offsets, offsets[1:], strict=False):
        assert ids[start:stop].tolist() == hashes(word, minn, maxn, buckets)


def test_many_words_at_once():
    many = [f"wörd{number}" for number in range(5000)]
    rule = FastTextRule(minn=3, maxn=6, buckets=1000)
    ids, offsets = rule.bags(many)
    assert ids[offsets[4321] : offsets[4322]].tolist() == rule.bags(["wörd4321"])[0].tolist()


@given(words)
def test_murmur64a_is_spacys(words):
    hash_string = pytest.importorskip("spacy.strings").hash_string
    assert murmur64a(Spans.of_texts(words), 1).tolist() == list(map(hash_string, words))


def test_murmur3_passes_smhashers_verification():
    digests = b"".join(murmur3(Spans.of([bytes(range(size))]), 256 - size).tobytes() for size in range(256))
    assert murmur3(Spans.of([digests]), 0)[0, 0] == 0x6384BA69


@pytest.mark.parametrize(("slab_rows", "words"), [(1, 5), (7, 30), (1000, 1500)])
def test_sums_from_an_unaligned_file_in_slabs(slab_rows, words, tmp_path, monkeypatch):
    monkeypatch.setattr(composing, "_SLAB_BYTES", 12 * slab_rows)
    monkeypatch.setattr(matrices, "_WINDOW_BYTES", 100)
    random = np.random.default_rng(0)
    matrix = random.normal(size=(50, 3)).astype(np.float32)
    (tmp_path / "table").write_bytes(b"x" + matrix.tobytes())
    with (tmp_path / "table").open("rb") as file:
        table = matrices.MappedMatrix(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), 1, matrix.shape)
    bags = [random.integers(50, size=random.integers(5)) for _ in range(words)]
    ids, offsets = np.concatenate(bags), np.cumsum([0, *map(len, bags)])
    np.testing.assert_array_equal(table[ids], matrix[ids])
    sums = np.zeros((words, 3), np.float32)
    composing.add_rows(sums, table, (ids, offsets))
    np.testing.assert_allclose(sums, [matrix[bag].sum(axis=0) for bag in bags], atol=1e-6)
