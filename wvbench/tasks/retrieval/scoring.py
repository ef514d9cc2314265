"""Reciprocal rank, recall and nDCG, as trec_eval defines them."""

from typing import Any

import numpy as np

from wvbench.core.lookup import Lookup, Origin
from wvbench.core.nearest import Rows
from wvbench.core.stats import Array
from wvbench.tasks.candidates import searched
from wvbench.tasks.dependence import clusters_by_shared_text
from wvbench.tasks.means import MeanOutcomes
from wvbench.tasks.needs import Needs
from wvbench.tasks.packing import Integers
from wvbench.tasks.retrieval.ranking import DEPTH, deep_ranks, ranks_within, top_rows
from wvbench.tasks.retrieval.reading import Queries
from wvbench.tasks.scores import SuiteResult

RECALL_DEPTHS = (1, 10, DEPTH)
NDCG_DEPTH = 10


class QueryOutcomes(MeanOutcomes):
    """An item is a query, its value the reciprocal rank, and its one input the query itself."""

    inputs: Integers
    ranks: Integers
    """Of each query's first relevant item, or 0 if it has none."""
    expected: Integers
    """A relevant item of the highest grade, into `words`."""
    nearest: list[str]
    """What each query finds first."""
    has_candidates: bool = False

    @property
    def searches_vocabulary(self) -> bool:  # type: ignore[override]
        return not self.has_candidates

    def needs(self) -> Needs:
        return Needs(self.words, self.inputs, np.array([np.arange(len(self.expected)), self.expected]))

    def columns(self) -> dict[str, Any]:
        words = np.array(self.words, object)
        return {
            "query": words[self.inputs[0]],
            "expected": words[self.expected],
            "nearest": self.nearest,
            "rank": np.where(self.ranks > 0, self.ranks, np.nan),
            "covered": self.covered,
        }


class Judgements:
    """A suite's relevant items by query, and within a query by falling grade, with their words numbered.

    Items that the lookup cannot tell apart count once, and one that is the query itself is left out.
    """

    def __init__(self, data: Queries, lookup: Lookup) -> None:
        self.any_case = lookup.protocol.case != "exact"
        spelling = lookup.fold if self.any_case else str
        numbers: dict[str, int] = {}
        queries: list[int] = []
        judged = []
        for query, grades in data.relevant.items():
            seen = {spelling(query)}
            for item, grade in sorted(grades.items(), key=lambda graded: -graded[1]):
                if (spelled := spelling(item)) not in seen:
                    seen.add(spelled)
                    judged.append((len(queries), numbers.setdefault(item, len(numbers)), grade))
            if len(seen) > 1:
                queries.append(numbers.setdefault(query, len(numbers)))
        self.words, self.queries = list(numbers), np.array(queries, np.intp)
        table = np.array(judged).reshape(-1, 3).T
        (self.query, self.item), self.grade = table[:2].astype(np.intp), table[2]

    def needs(self) -> Needs:
        return Needs(self.words, self.queries[None], np.array([self.query, self.item]), self.any_case)

    def clusters(self) -> Array:
        query = np.r_[np.arange(len(self.queries)), self.query]
        return clusters_by_shared_text(query, np.r_[self.queries, self.item])


def score(data: Queries, lookup: Lookup) -> SuiteResult:
    judged = Judgements(data, lookup)
    if not len(judged.queries):
        return SuiteResult.of(0, 0, score=None, interval=None, removed=len(data.relevant))
    pool, found = searched(lookup, data.candidates), lookup.find(judged.words)
    rows_of_word = pool.answer_rows(judged.words, judged.any_case)
    judgement, row = Rows.of([rows_of_word[item] for item in judged.item.tolist()])
    wanted = Rows(judged.query[judgement], row)
    excluded = [rows_of_word[query] for query in judged.queries.tolist()]
    is_findable = np.bincount(wanted.owner, minlength=len(judged.queries)) > 0
    vectors = found.vectors[judged.queries] * is_findable[:, None]

    top = top_rows(pool, vectors, excluded)
    item_ranks = np.full(len(judged.item), np.inf)
    np.minimum.at(item_ranks, judgement, ranks_within(top, wanted))
    first_ranks = np.full(len(top), np.inf)
    np.minimum.at(first_ranks, judged.query, item_ranks)
    if len(far := np.flatnonzero(np.isinf(first_ranks) & vectors.any(axis=1))):
        is_far = np.isin(wanted.owner, far)
        far_wanted = Rows(np.searchsorted(far, wanted.owner[is_far]), wanted.row[is_far])
        far_excluded = Rows.of([excluded[query] for query in far])
        first_ranks[far] = deep_ranks(pool, vectors[far], far_wanted, far_excluded)

    # An item that only has a composed vector is in no table, so no search returns it.
    is_lost = ~np.array(list(map(bool, rows_of_word)))
    is_lost[judged.queries] = False
    items = QueryOutcomes(
        words=judged.words,
        sources=np.where(is_lost, Origin.MISSING, found.sources),
        inputs=judged.queries[None].astype(np.int32),
        values=1 / first_ranks,
        is_covered=found.covered[judged.queries] & is_findable,
        cluster=judged.clusters(),
        has_candidates=bool(data.candidates),
        ranks=np.nan_to_num(first_ranks, posinf=0),
        expected=judged.item[np.unique(judged.query, return_index=True)[1]],
        nearest=[pool.word(row) if row >= 0 else "" for row in top[:, 0].tolist()],
    )
    scores = items.summary("mrr", lookup.protocol, **_cut_off_metrics(judged, item_ranks))
    scores.removed = len(data.relevant) - scores.total
    return scores


def _cut_off_metrics(judged: Judgements, ranks: Array) -> dict[str, Array]:
    """Each query's nDCG and recalls. An item without a vector counts as not found."""

    def gain(at: Array) -> Array:
        return np.bincount(judged.query, judged.grade * (at <= NDCG_DEPTH) / np.log2(at + 1))

    ideal_ranks = np.arange(len(ranks)) - np.searchsorted(judged.query, judged.query) + 1
    metrics = {f"ndcg@{NDCG_DEPTH}": gain(ranks) / gain(ideal_ranks)}
    for depth in RECALL_DEPTHS:
        metrics[f"recall@{depth}"] = np.bincount(judged.query, ranks <= depth) / np.bincount(judged.query)
    return metrics
