import numpy as np
import pytest

from wvbench import Vectors
from wvbench.core.lookup import Lookup
from wvbench.core.vectors import unit_rows
from wvbench.running.adapters import as_vectors
from wvbench.running.evaluation import score as score_run
from wvbench.running.run import Run
from wvbench.tasks.analogy.relations import held_out_classifiers

linear_model = pytest.importorskip("sklearn.linear_model")

SECTIONS, PAIRS = ["near", "far"], 20


@pytest.fixture(scope="module")
def vectors():
    random = np.random.default_rng(0)
    sources = random.normal(size=(2, PAIRS, 12))
    answers = (
        sources + random.normal(size=(2, 1, 12)) + random.normal(size=sources.shape) * [[[0.5]], [[0.8]]]
    )
    words = [f"{kind}{section}{pair}" for kind in "qa" for section in SECTIONS for pair in range(PAIRS)]
    matrix = np.concatenate([random.normal(size=(2500, 12)), *sources, *answers])
    return Vectors([f"filler{row}" for row in range(2500)] + words, matrix)


@pytest.fixture
def questions():
    """Each pair is asked once, with the pair before it as the example."""
    lines = []
    for name in SECTIONS:
        pairs = [f"q{name}{pair} a{name}{pair}" for pair in range(PAIRS + 1)]  # the last has no vectors
        lines += [f": {name}", *(f"{pairs[at - 1]} {pair}" for at, pair in enumerate(pairs))]
    return "\n".join(lines)


def with_methods(vectors, suite, *methods):
    run = Run.of(suite, None, analogy_methods=methods).prepared()
    return score_run(Lookup(vectors, run.protocol), run)


def regression(sources, answers):
    model = linear_model.LogisticRegression(solver="liblinear", class_weight="balanced", tol=1e-8)
    return model.fit(np.concatenate([answers, *[sources] * 4]), [1] * len(answers) + [0] * 4 * len(sources))


def accuracies(vectors, section):
    unit = unit_rows(vectors.matrix)
    asked, right = (
        np.array([vectors.index[f"{kind}{section}{pair}"] for pair in range(PAIRS)]) for kind in "qa"
    )
    hits = []
    for pair in range(PAIRS):
        sources, answers = unit[np.delete(asked, pair)], unit[np.delete(right, pair)]
        scores = np.array([
            unit @ (unit[asked[pair]] + (answers - sources).mean(axis=0)),
            unit @ unit[asked[pair]] * regression(sources, answers).predict_proba(unit)[:, 1],
        ])  # fmt: skip
        scores[:, asked[pair]] = -np.inf
        hits.append(scores.argmax(axis=1) == right[pair])
    return np.mean(hits, axis=0)


@pytest.mark.parametrize(("pairs", "dim"), [(5, 30), (80, 6)])
def test_the_classifiers_are_scikit_learns(pairs, dim):
    random = np.random.default_rng(0)
    sources, answers = (unit_rows(random.normal(lean, size=(pairs, dim))) for lean in (0, 1))
    expected = regression(np.delete(sources, 3, 0), np.delete(answers, 3, 0))
    fitted = held_out_classifiers(sources, answers)[3]
    assert fitted == pytest.approx(np.r_[expected.coef_[0], expected.intercept_], abs=1e-3)


def test_both_methods_equal_a_plain_loop_and_change_nothing_else(vectors, questions, load):
    suite = load(questions, "own.txt")
    result, plain = with_methods(vectors, suite, "3cosavg", "lrcos"), with_methods(vectors, suite)
    metrics = result["own"].metrics
    for section in SECTIONS:
        expected = accuracies(vectors, section)
        assert 0 < expected.min() < 1
        assert [metrics[f"3cosavg.{section}"], metrics[f"lrcos.{section}"]] == pytest.approx(expected)
    assert metrics["lrcos"] == pytest.approx((metrics["lrcos.near"] + metrics["lrcos.far"]) / 2)
    assert metrics["pair_coverage"] == PAIRS / (PAIRS + 1)
    assert metrics.items() > plain["own"].metrics.items()
    assert result["own"].options == plain["own"].options
    assert "LRCos" in str(result)
    assert "LRCos" not in str(plain)


def test_a_function_answers_analogies_among_candidates(vectors, questions, load, tmp_path):
    embed = dict(zip(vectors.words, vectors.matrix, strict=True)).get
    (tmp_path / "candidates.txt").write_text("\n".join(vectors.words))
    plain, listed = (
        load(questions, "own.txt"),
        load(questions, "own.txt", candidates=tmp_path / "candidates.txt"),
    )
    function = as_vectors(embed)
    assert with_methods(function, plain)["own"].status == "unavailable"
    assert plain.about.sha256 != listed.about.sha256
    expected = with_methods(vectors, plain, "lrcos")["own"].metrics
    assert with_methods(function, listed, "lrcos")["own"].metrics == expected


def test_a_saved_result_lists_a_missed_pair_of_each_section(vectors, questions, load, score, mistakes):
    scores = score(vectors, load(questions, "own.txt"))
    columns = scores.items.columns()
    missed = set(columns["c"][columns["covered"] & ~columns["3cosadd"]])
    rows = mistakes(scores, 5).table.rows
    assert [row[1] for row in rows] == SECTIONS
    assert {row[2] for row in rows} <= missed
