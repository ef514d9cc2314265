import numpy as np
import pytest

import wvbench
from wvbench import Vectors, WvbenchError
from wvbench.core.vectors import unit_rows


def test_the_first_of_repeated_words_wins_and_later_rows_stay_with_their_words():
    vectors = Vectors(["a", "b", "a", "c"], [[1], [2], [3], [4]])
    assert (len(vectors), vectors.dim, [vectors[word][0] for word in "abc"]) == (3, 1, [1, 2, 4])
    assert "d" not in vectors
    with pytest.raises(KeyError):
        vectors["d"]


@pytest.mark.parametrize(
    ("words", "matrix", "cause"),
    [
        (["a"], [[1], [2]], "2 vectors but 1 words"),
        (["a", "b"], [[1, 2], [np.inf, 1]], "'b'"),
        (["a", "b"], [[1, 2], [1]], "equally long"),
        (["a"], [1, 2], "shape"),
        ({"a", "b"}, [[1], [2]], "a set has no order"),
        ({"a": 1, "b": 1}, [[1], [2]], "the same row"),
        ({"a": 0, "b": 7}, [[1], [2]], "numbered 0 to 7"),
        ({"a": -1, "b": 0}, [[1], [2]], "numbered -1 to 0"),
        ({"a": 1, "b": 2}, [[0], [2]], "row 0 is padding"),
        ({0: 1, 1: 2, 2: 0}, [[1], [2], [3]], "either side"),
    ],
)
def test_bad_tables_are_refused(words, matrix, cause):
    with pytest.raises(WvbenchError, match=cause):
        Vectors(words, matrix)


@pytest.mark.parametrize(("first", "padding"), [(0, 0), (1, 0), (1, 1), (2, 2)])
def test_a_map_says_which_row_each_word_has(first, padding):
    rows = {"dog": 1 + first, "emu": 2 + first, "cat": np.int64(first)}
    matrix = [[0]] * padding + [[10], [11], [12]]
    for words in (rows, {row: word for word, row in rows.items()}):
        vectors = Vectors(words, matrix)
        assert (vectors.words, vectors.matrix.tolist()) == (["cat", "dog", "emu"], [[10], [11], [12]])


def test_a_map_with_gaps_and_one_of_numbered_nodes():
    assert Vectors({"b": 2, "a": 0}, [[1], [2], [3], [4]]).matrix.tolist() == [[1], [3]]
    for nodes in ({70: 1, 90: 0}, {1: 70, 0: 90}):
        assert Vectors(nodes, [[1], [2]]).words == ["90", "70"]


def test_an_embedding_module():
    module = pytest.importorskip("torch").nn.Embedding(3, 2, padding_idx=0)
    assert Vectors({"b": 2, "a": 1}, module)["b"].tolist() == module.weight[2].tolist()


def test_unit_rows_at_any_scale():
    rows = np.array([[3, 4], [3e30, 4e30], [3e-30, 4e-30], [0, 0]], np.float32)
    assert unit_rows(rows) == pytest.approx(np.array([[0.6, 0.8]] * 3 + [[0, 0]]))


def test_every_kind_of_input_scores_the_same_and_is_left_unchanged(good_vectors, good_result):
    torch, gensim = pytest.importorskip("torch"), pytest.importorskip("gensim")
    words, before = good_vectors.words, good_vectors.matrix.copy()
    keyed = gensim.models.KeyedVectors(good_vectors.dim)
    keyed.add_vectors(words, before)
    tensor = torch.tensor(before, requires_grad=True)
    for source in [
        good_vectors,
        keyed,
        dict(zip(words, before, strict=True)),
        dict(zip(words, tensor, strict=True)),
        Vectors(words, tensor),
    ]:
        assert wvbench.evaluate(source, "rg65")["rg65"] == good_result["rg65"]
    assert np.array_equal(good_vectors.matrix, before)
    with pytest.raises(WvbenchError, match="wrap a matrix"):
        wvbench.evaluate(before)
