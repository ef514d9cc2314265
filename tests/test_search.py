import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wvbench.core.nearest import nearest
from wvbench.tasks.analogy.methods import methods
from wvbench.tasks.analogy.search import Search

EPSILON = 0.001
METHODS = methods(EPSILON)


@pytest.fixture(scope="class", params=["table", "wide"])
def _either_scan(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wvbench.tasks.analogy.search.is_wide", lambda *_: request.param == "wide")
        yield


def plain_scores(matrix, allowed, excluded, question, method):
    """One question's scores by the published formulas, in float64, a row at a time."""
    unit = [row / np.linalg.norm(row) if row.any() else None for row in matrix.astype(float)]
    scores = np.full(len(matrix), -np.inf)
    barred = {row for word in question for row in excluded[word]}
    for row, candidate in enumerate(unit):
        if candidate is not None and allowed[row] and row not in barred:
            a, b, c = (float((unit[word] * candidate).sum()) for word in question)
            shifted = (b + 1) / 2 * (c + 1) / 2 / ((a + 1) / 2 + EPSILON)
            scores[row] = {"3cosadd": b - a + c, "3cosmul": shifted, "only-c": c}[method]
    return scores


@pytest.mark.usefixtures("_either_scan")
@given(seed=st.integers(0, 10**6), size=st.sampled_from([3, 4, 5, 17, 60, 300]), dim=st.integers(2, 20))
def test_equals_a_plain_loop_with_repeated_zero_and_excluded_rows(seed, size, dim):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(size, dim)).astype(np.float32)
    duplicates = random.integers(size, size=(2, size // 2))
    matrix[duplicates[0]] = matrix[duplicates[1]] * random.choice([1, 2], (size // 2, 1))
    words = min(size, 6)
    matrix[words:][random.random(size - words) < 0.2] = 0
    allowed = random.random(size) < 0.9
    excluded = [[word, *random.integers(size, size=random.integers(2))] for word in range(words)]
    questions = random.integers(words, size=(5, 3))

    found = Search(matrix, allowed, matrix[:words], excluded).best(questions, list(METHODS.values()))

    for method, rows in zip(METHODS, found, strict=True):
        for question, row in zip(questions, rows, strict=True):
            scores = plain_scores(matrix, allowed, excluded, question, method)
            near_best = np.flatnonzero(scores > scores.max() - 1e-4 * max(1, abs(scores.max())))
            if scores.max() == -np.inf:
                assert row == -1
            else:  # float32 may swap nearly equal scores, but never equal rows
                assert row in near_best
                assert row == np.flatnonzero(scores == scores[row])[0]


@pytest.mark.usefixtures("_either_scan")
@pytest.mark.parametrize("threads", ["1", "2", "3"])
def test_equals_a_full_product_across_blocks_and_threads(monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(30_000, 12)) + 0.5).astype(np.float32)
    matrix[20_000:] = matrix[100:10_100]
    questions = random.integers(40, size=(300, 3))
    search = Search(matrix, np.ones(30_000, bool), matrix[:40], [[word] for word in range(40)])

    found = search.best(questions, [METHODS["3cosadd"], METHODS["3cosmul"]])

    unit = matrix[:20_000] / np.linalg.norm(matrix[:20_000].astype(float), axis=1, keepdims=True)
    a, b, c = ((unit[:40] @ unit.T + 1) / 2)[questions.T]
    for rows, scores in zip(found, [b - a + c, b * c / (a + EPSILON)], strict=True):
        np.put_along_axis(scores, questions, -np.inf, axis=1)
        assert rows.tolist() == scores.argmax(axis=1).tolist()


@pytest.mark.usefixtures("_either_scan")
def test_a_tie_between_different_rows_goes_to_the_lowest():
    matrix = np.eye(300, dtype=np.float32)
    search = Search(matrix, np.ones(300, bool), matrix[[0, 1, 3]], [[0], [1], [3]])
    assert search.best(np.array([[0, 1, 2]]), list(METHODS.values())).ravel().tolist() == [2, 2, 2]


@pytest.mark.parametrize("method", METHODS)
def test_ranked_gives_the_published_scores(method):
    matrix = np.random.default_rng(1).normal(size=(50, 8)).astype(np.float32)
    allowed, excluded = np.ones(50, bool), [[0], [1], [2]]
    expected = plain_scores(matrix, allowed, excluded, (0, 1, 2), method)
    best = nearest(matrix, matrix[:3, None], 47, allowed, [[0, 1, 2]], METHODS[method].of_cosines)
    rows, scores = best.rows[0], best.scores[0]
    assert list(rows) == np.argsort(-expected)[:47].tolist()
    assert scores == pytest.approx(expected[list(rows)], abs=1e-4)


def test_memory_does_not_grow_with_questions_times_vocabulary(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    random = np.random.default_rng(0)
    matrix = random.normal(size=(100_000, 16)).astype(np.float32)
    search = Search(matrix, np.ones(100_000, bool), matrix[:20], [[word] for word in range(20)])
    tracemalloc.start()
    search.best(random.integers(20, size=(4000, 3)), [METHODS["3cosadd"]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 100_000 * 4 / 50
