from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wvbench
from wvbench.core import lengths
from wvbench.core import nearest as search


@given(
    seed=st.integers(0, 10**6),
    size=st.integers(1, 90),
    count=st.sampled_from([1, 3, 20, 200]),
    threads=st.sampled_from("123"),
    is_discounted=st.booleans(),
)
def test_equals_a_full_sort_with_ties_zeros_and_exclusions(seed, size, count, threads, is_discounted):
    """Rows along the axes make every cosine exact, and ties common."""
    random = np.random.default_rng(seed)
    matrix = (np.eye(6)[random.integers(6, size=size)] * random.integers(-2, 3, (size, 1))).astype(np.float32)
    queries = random.normal(size=(7, 6)).astype(np.float32)
    allowed, excluded = random.random(size) < 0.9, random.integers(size, size=(7, 2)).tolist()
    factors = 0.5 ** random.integers(5 if is_discounted else 1, size=(7, 6))  # for each query and axis
    discount = (lambda asked, rows: factors[asked] @ np.abs(rows).T) if is_discounted else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", threads)
        patch.setattr(search, "_ROWS_AT_ONCE", 8)
        patch.setattr(search, "_QUERIES_AT_ONCE", 3)
        found = search.nearest(matrix, queries, count, allowed, excluded, discount=discount)
    for query, barred, rows in zip(queries * factors, excluded, found.rows, strict=True):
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


CHANGES = {
    "a row shrinks": lambda matrix: np.copyto(matrix[700], matrix[3] / 100),
    "a row grows": lambda matrix: np.multiply(matrix[701], 50, out=matrix[701]),
    "the last row": lambda matrix: np.copyto(matrix[-1], matrix[3] / 100),
    "a zero row is filled": lambda matrix: np.copyto(matrix[9], matrix[3]),
    "the nearest is zeroed": lambda matrix: matrix[4].fill(0),
    "two rows swap": lambda matrix: np.copyto(matrix[4:6], matrix[[5, 4]]),
    "a row is huge": lambda matrix: np.copyto(matrix[700], matrix[3] * 1e25),
    "all rows move": lambda matrix: np.add(matrix, 0.3, out=matrix),
}


@pytest.mark.parametrize("change", CHANGES)
def test_kept_lengths_follow_any_change_in_place(change):
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(20_010, 64)) * random.lognormal(size=(20_010, 1))).astype(np.float32)
    matrix[4], matrix[9] = (matrix[3] + 0.01) / 200, 0
    vectors = wvbench.Vectors([f"w{row}" for row in range(len(matrix))], matrix)
    for _ in range(2):
        norms = np.linalg.norm(matrix.astype(float), axis=1)
        cosines = matrix.astype(float) @ matrix[3] / norms[3] / np.where(norms, norms, np.inf)
        rows = [row for row in np.argsort(-cosines)[:6] if row != 3]
        assert wvbench.neighbours(vectors, "w3", 5) == [
            (f"w{row}", pytest.approx(cosines[row], abs=1e-5)) for row in rows
        ]
        CHANGES[change](matrix)


def test_an_unchanged_table_is_measured_once(monkeypatch):
    matrix = np.random.default_rng(0).normal(1, size=(20_010, 64))
    vectors, measured, measure = wvbench.Vectors(map(str, range(len(matrix))), matrix), [], lengths._measured
    monkeypatch.setattr(lengths, "_measured", lambda matrix: measured.append(len(matrix)) or measure(matrix))
    singly = [wvbench.neighbours(vectors, word) for word in vectors.words[:20]]
    assert measured == [20_010]
    assert list(map(dict, singly)) == [
        pytest.approx(dict(near), abs=1e-5) for near in wvbench.neighbours(vectors, vectors.words[:20])
    ]
