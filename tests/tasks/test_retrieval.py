import numpy as np
import pytest

import wvbench
from wvbench import Result, Vectors, WvbenchError
from wvbench.tasks.registry import task_of

WORDS = [f"w{number}" for number in range(1500)]
TREC_NAMES = {
    "mrr": "recip_rank",
    "ndcg@10": "ndcg_cut_10",
    "recall@1": "recall_1",
    "recall@10": "recall_10",
    "recall@100": "recall_100",
}


@pytest.fixture(scope="module")
def vectors():
    return Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 8)))


@pytest.fixture(scope="module")
def judgements(vectors):
    """Items near and far, with grades from 0 to 3, and some that have no vector."""
    random, judged = np.random.default_rng(1), {}
    for query in WORDS[:80]:
        ranked = list(cosines(vectors, query, WORDS))
        places = random.choice(random.choice([12, 150, 1400]), size=random.integers(1, 6), replace=False)
        judged[query] = {ranked[place]: int(random.integers(4)) for place in places} | {ranked[places[0]]: 2}
        if random.random() < 0.3:
            judged[query]["unknown"] = 1
    return judged


def cosines(vectors, query, candidates):
    others = [word for word in candidates if word != query]
    matrix = vectors.matrix[[vectors.index[word] for word in others]].astype(float)
    values = matrix @ vectors[query] / np.linalg.norm(matrix, axis=1)
    return {others[at]: float(values[at]) for at in np.argsort(-values)}


def as_rows(judged):
    rows = [f"{query},{item},{grade}\n" for query, grades in judged.items() for item, grade in grades.items()]
    return "query,item,grade\n" + "".join(rows)


def assert_as_trec_eval(scores, vectors, judged, candidates):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    evaluator = pytrec_eval.RelevanceEvaluator(judged, {"recip_rank", "ndcg_cut.10", "recall.1,10,100"})
    by_query = evaluator.evaluate({query: cosines(vectors, query, candidates) for query in judged})
    covered = [measures for measures in by_query.values() if measures["recip_rank"]]
    assert scores.covered == len(covered)
    for metric, name in TREC_NAMES.items():
        assert scores.metrics[metric] == pytest.approx(np.mean([row[name] for row in covered]), abs=1e-6)


def test_every_metric_equals_trec_eval(vectors, judgements, load, score):
    scores = score(vectors, load(as_rows(judgements)))
    assert (scores.data.task, scores.data.items) == ("retrieval", 80)
    assert scores.items.ranks.max() > 100
    assert_as_trec_eval(scores, vectors, judgements, WORDS)


def test_a_candidate_list_replaces_the_vocabulary(vectors, judgements, load, score, tmp_path):
    (tmp_path / "candidates.txt").write_text("\n".join(WORDS[::2]))
    suite = load(as_rows(judgements), candidates=tmp_path / "candidates.txt")
    assert suite.about.sha256 != load(as_rows(judgements)).about.sha256
    assert_as_trec_eval(score(vectors, suite), vectors, judgements, WORDS[::2])


def test_a_model_without_words_needs_candidates(vectors, judgements, load, score, tmp_path):
    embed = dict(zip(vectors.words, vectors.matrix, strict=True)).get
    plain = load(as_rows(judgements))
    assert score(embed, plain).status == "unavailable"
    (tmp_path / "candidates.txt").write_text("\n".join(WORDS))
    suite = load(as_rows(judgements), candidates=tmp_path / "candidates.txt")
    assert score(embed, suite).metrics == pytest.approx(score(vectors, plain).metrics)


@pytest.mark.filterwarnings("ignore:.*no header")
@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("a,b,c\nd,e\n", {}, {"a": "bc", "b": "ac", "c": "ab", "d": "e", "e": "d"}),
        ("a b c\na d e\n", {}, {"a": "bcde", "b": "ac", "c": "ab", "d": "ae", "e": "ad"}),
        ("# Solr\na => b\nc, d => e\nf => g\n", {}, {"a": "b", "c": "e", "d": "e", "f": "g"}),
        ("a,b\nc,d\n", {}, {"a": "b", "c": "d"}),
        ("a,b\nc,d\n", {"layout": "sets"}, {"a": "b", "b": "a", "c": "d", "d": "c"}),
        ("a\tb\t2\na\tc\t0\nd\te\t0\n", {}, {"a": "b"}),
        ("word,synonym\na,b\n", {}, {"a": "b"}),
        ('{"query": "a", "items": ["b", "c"]}\n', {}, {"a": "bc"}),
    ],
)
def test_each_layout_is_read(load, text, settings, expected):
    relevant = load(text, task="retrieval", settings=settings).data.relevant
    assert {query: "".join(items) for query, items in relevant.items()} == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("query,item,grade\na,b,high\n", "line 2: 'high' is not a number"),
        ("query,item,grade\na,b,1\na,c,\n", "line 3: the grade is missing"),
        ("query,item,grade\na,b,0\n", "no query has a relevant item"),
        ("a => b\n=> c\n", "line 2: words are expected on both sides"),
        (",".join(f"w{number}" for number in range(3000)), "more than 5,000,000 pairs"),
    ],
)
def test_a_faulty_file_names_its_fault(load, text, cause):
    with pytest.raises(WvbenchError, match=cause):
        load(text, task="retrieval")


def test_case_variants_of_the_query_are_skipped_and_those_of_an_item_count(load, score):
    cased = Vectors(["cup", "Cup", "Mug", "pot", "mug"], [[1, 0], [1, 0.1], [1, 0.2], [1, 0.3], [1, 0.4]])
    suite = load("query,item\ncup,mug\npot,POT\n")
    scores = score(cased, suite)
    assert (scores.score, scores.total, scores.removed) == (1, 1, 1)
    assert score(cased, suite, case="exact").score == 1 / 4


def test_uncovered_queries_are_dropped_or_count_as_zero(load, score):
    small = Vectors(["a", "b", "c"], [[1, 0], [1, 0.1], [0, 1]])
    suite = load("query,item\na,b\nunknown,b\nc,unknown\n")
    scores = score(small, suite)
    assert (scores.score, scores.covered, scores.total, scores.status) == (1, 1, 3, "unreliable")
    assert score(small, suite, uncovered="zero").score == pytest.approx(1 / 3)
    assert score(Vectors(["z"], [[1, 0]]), suite).score is None


def test_the_words_of_one_set_are_resampled_together(vectors, load, score):
    sets = "".join(",".join(WORDS[first : first + 4]) + "\n" for first in range(0, 40, 4))
    items = score(vectors, load(sets, task="retrieval", settings={"layout": "sets"})).items
    assert items.clusters().tolist() == np.repeat(np.arange(10), 4).tolist()


def test_a_saved_result_gates_and_lists_its_worst_queries(vectors, judgements, load, tmp_path):
    suite = load(as_rows(judgements))
    wvbench.evaluate(vectors, suite).save(tmp_path / "saved.json")
    saved = Result.load(tmp_path / "saved.json")
    shuffled = Vectors(WORDS, np.random.default_rng(2).permutation(vectors.matrix))
    assert wvbench.gate(wvbench.evaluate(vectors, suite), baseline=saved).passed
    assert not wvbench.gate(wvbench.evaluate(shuffled, suite), baseline=saved).passed

    scores = saved["own"]
    [worst] = task_of(scores).mistakes("own", scores, 1).records["queries"]
    ranked = list(cosines(vectors, worst["query"], WORDS))
    assert worst["nearest"] == ranked[0]
    assert worst["rank"] == scores.items.ranks.max()
    assert judgements[worst["query"]][ranked[int(worst["rank"]) - 1]] > 0
