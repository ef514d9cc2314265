"""Retrieval: does a query find its relevant items among its nearest neighbours?"""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from wvbench.core.lookup import Lookup
from wvbench.render.blocks import Table
from wvbench.tasks.candidates import NO_WORD_LIST
from wvbench.tasks.needs import Needs
from wvbench.tasks.retrieval import scoring
from wvbench.tasks.retrieval.reading import Queries, QueryReader
from wvbench.tasks.retrieval.scoring import NDCG_DEPTH, RECALL_DEPTHS, Judgements, QueryOutcomes
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Heading, Mistakes, Task, TaskOptions, records_of


class Retrieval(QueryReader, Task):
    name = "retrieval"
    metrics = {
        "mrr": Metric(label="MRR"),
        f"ndcg@{NDCG_DEPTH}": Metric(label=f"nDCG@{NDCG_DEPTH}"),
        **{f"recall@{depth}": Metric(label=f"recall@{depth}") for depth in RECALL_DEPTHS},
    }
    Outcomes = QueryOutcomes
    heading = Heading(
        "retrieval", "Retrieval", "How high each query ranks its relevant items among all candidates."
    )

    def score(self, data: Queries, lookup: Lookup, options: TaskOptions) -> SuiteResult:
        if not lookup.has_vocabulary and not data.candidates:
            return SuiteResult.unavailable(NO_WORD_LIST)
        return scoring.score(data, lookup)

    def words(self, data: Queries) -> list[str]:
        return list(dict.fromkeys(chain(data.relevant, *data.relevant.values(), data.candidates)))

    def needs(self, data: Queries, scores: SuiteResult, lookup: Lookup) -> Needs:
        return Judgements(data, lookup).needs()

    def details(self, suite: str, scores: SuiteResult, brief: bool) -> Iterator[Table]:
        if scores.score is not None and not brief:
            yield self.metrics_table("", "retrieval", {suite: scores})

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterator[Table]:
        yield self.metrics_table(suite, "model", by_model)

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        items = scores.items
        assert isinstance(items, QueryOutcomes)
        missed = np.flatnonzero(items.covered & (items.ranks > 1))
        worst = missed[np.argsort(-items.ranks[missed], kind="stable")]
        records = records_of(items, worst[:count])
        rows = [
            [suite, query["query"], query["expected"], query["nearest"], f"{query['rank']:,.0f}"]
            for query in records
        ]
        headers = ["suite", "query", "should find", "finds", ">rank of first relevant item"]
        return Mistakes(Table("Queries that miss by most", headers, rows), {"queries": records})
