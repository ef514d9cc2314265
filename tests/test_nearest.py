from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wvbench
from wvbench.core import nearest as search


@given(
    seed=st.integers(0, 10**6),
    size=st.integers(1, 90),
    count=st.sampled_from([1, 3, 20, 200]),
    threads=st.sampled_from("123"),
)
def test_equals_a_full_sort_with_ties_zeros_and_exclusions(seed, size, count, threads):
    """Rows along the axes make every cosine exact, and ties common."""
    random = np.random.default_rng(seed)
    matrix = (np.eye(6)[random.integers(6, size=size)] * random.integers(-2, 3, (size, 1))).astype(np.float32)
    queries = random.normal(size=(7, 6)).astype(np.float32)
    allowed, excluded = random.random(size) < 0.9, random.integers(size, size=(7, 2)).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", threads)
        patch.setattr(search, "_ROWS_AT_ONCE", 8)
        patch.setattr(search, "_QUERIES_AT_ONCE", 3)
        found = search.nearest(matrix, queries, count, allowed, excluded)
    for query, barred, rows in zip(queries, excluded, found.rows, strict=True):
        usable = [row for row in range(size) if allowed[row] and matrix[row].any() and row not in barred]
        expected = sorted(usable, key=lambda row: -np.sign(matrix[row]) @ query)[:count]
        assert rows[rows >= 0].tolist() == expected


def test_neighbours_equal_gensims(good_vectors):
    keyed = pytest.importorskip("gensim").models.KeyedVectors(good_vectors.dim)
    keyed.add_vectors(good_vectors.words, good_vectors.matrix)
    words, cosines = zip(*wvbench.neighbours(good_vectors, "king"), strict=True)
    expected = dict(keyed.most_similar("king"))
    assert (list(words), cosines) == (list(expected), pytest.approx(list(expected.values()), abs=1e-5))


def test_a_word_is_never_its_own_neighbour():
    vectors = wvbench.Vectors(["cat", "Cat", "dog"], [[1, 0], [1, 0.1], [1, 1]])
    protocol = wvbench.Protocol(analogy_inputs="allow")
    assert [word for word, _ in wvbench.neighbours(vectors, "cat", protocol=protocol)] == ["dog"]


def test_a_list_of_words_gives_what_a_call_for_each_does(good_vectors):
    words = good_vectors.words[:200:2]  # more queries than dimensions, so the rows are scaled instead
    for word, near in zip(words, wvbench.neighbours(good_vectors, words, 3), strict=True):
        assert dict(near) == pytest.approx(dict(wvbench.neighbours(good_vectors, word, 3)), abs=1e-5)
    assert wvbench.neighbours(good_vectors, []) == []


def test_any_number_of_case_variants_is_left_out():
    variants = list(map("".join, product("wW", "oO", "rR", "dD")))
    vectors = wvbench.Vectors([*variants, "near", "far"], [[1, 0]] * 16 + [[1, 1], [0, 1]])
    assert [word for word, _ in wvbench.neighbours(vectors, "word", 2)] == ["near", "far"]


@pytest.mark.parametrize("length", [1e-3, 1e-30, 1e30])
def test_a_matrix_changed_in_place_gives_fresh_answers(length):
    matrix = np.random.default_rng(0).standard_normal((50, 8), np.float32)
    vectors = wvbench.Vectors(map(str, range(50)), matrix)
    assert wvbench.neighbours(vectors, "0", 1)[0][0] != "49"
    matrix[49] = matrix[0] * length
    assert wvbench.neighbours(vectors, "0", 1) == [("49", pytest.approx(1))]
