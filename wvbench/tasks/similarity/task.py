"""Word similarity: how well cosines follow people's ratings of word pairs."""

from typing import ClassVar

import numpy as np

from wvbench.core import choices, stats
from wvbench.core.lookup import Lookup
from wvbench.render.blocks import Scatter, Table
from wvbench.tasks.scores import Metric, Record, SuiteResult
from wvbench.tasks.similarity import scoring
from wvbench.tasks.similarity.outcomes import PairOutcomes
from wvbench.tasks.similarity.reading import PairReader, Pairs
from wvbench.tasks.task import Heading, Mistakes, Task, TaskOptions

_DISAGREEMENTS = 10


class SimilarityOptions(TaskOptions):
    identical_pairs: choices.Keeping


class Disagreement(Record):
    words: tuple[str, str]
    human: float
    cosine: float
    human_rank: int
    """From 1, for the closest of the covered pairs."""
    cosine_rank: int


class Similarity(PairReader, Task):
    name = "similarity"
    metrics = {
        "spearman": Metric(label="Spearman", low=-1),
        "pearson": Metric(label="Pearson", low=-1),
    }
    Options: ClassVar[type[TaskOptions]] = SimilarityOptions
    Outcomes = PairOutcomes
    heading = Heading("pairs", "Word pairs", "Human score against cosine. Point at a dot to read its pair.")

    def score(self, data: Pairs, lookup: Lookup, options: SimilarityOptions) -> SuiteResult:
        return scoring.score(data, lookup, keep_identical=options.identical_pairs == "keep")

    def scatter(self, scores: SuiteResult) -> Scatter:
        pairs, human, cosine = _covered(scores)
        hover = [
            f"{first[:60]}, {second[:60]}: human {rating:.3g}, cosine {value:.2f}"
            for (first, second), rating, value in zip(pairs, human, cosine, strict=True)
        ]
        y_range = min(-0.35, cosine.min() - 0.05), 1.05
        return Scatter("human score", "cosine", human.tolist(), cosine.tolist(), hover, y_range)

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        pairs, human, cosine = _covered(scores)
        human_ranks, cosine_ranks = stats.ranks(-human), stats.ranks(-cosine)
        gaps = np.abs(human_ranks - cosine_ranks)
        worst = [
            Disagreement(
                words=tuple(pairs[pair]),
                human=human[pair],
                cosine=cosine[pair],
                human_rank=int(human_ranks[pair] + 0.5),
                cosine_rank=int(cosine_ranks[pair] + 0.5),
            )
            for pair in np.argsort(-gaps, kind="stable")[:_DISAGREEMENTS]
            if gaps[pair]
        ]
        rows = [
            [
                suite,
                ", ".join(pair.words),
                f"{pair.human:g}",
                f"{pair.human_rank:,}",
                f"{pair.cosine:.2f}",
                f"{pair.cosine_rank:,}",
            ]
            for pair in worst[:count]
        ]
        headers = ["suite", "pair", ">people", ">rank", ">cosine", ">rank"]
        title = "Pairs whose ranks disagree most with people's"
        return Mistakes(
            Table(title, headers, rows, "Rank 1 is a suite's closest pair."), {"disagreements": worst}
        )


def _covered(scores: SuiteResult) -> tuple[stats.Array, stats.Array, stats.Array]:
    """The words, ratings and cosines of the covered pairs."""
    items = scores.items
    assert isinstance(items, PairOutcomes)
    words = np.array(items.words, object)[items.pairs.T]
    return words[items.covered], items.human[items.covered], items.cosine[items.covered]
