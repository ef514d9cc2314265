"""Outliers: is the word that does not belong to a group the least like the others?"""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from wvbench.catalog.suite import Suite
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.io.tables import Role
from wvbench.io.tables import Table as File
from wvbench.render.blocks import Table
from wvbench.tasks.dependence import FEWEST_GROUPS, GroupedOutcomes, clusters_of
from wvbench.tasks.needs import NO_WORD, numbered
from wvbench.tasks.packing import Integers, Singles
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Heading, Mistakes, Task, TaskOptions, records_of
from wvbench.tasks.word_lists import holds_lists, word_lists

MAX_GROUP = 2000
_TIE = 1e-9


class Group(NamedTuple):
    words: list[str]
    outliers: list[str]


class CaseOutcomes(GroupedOutcomes):
    """An item is a group with one of its outliers, which is its input. Its value is 1 if that comes last."""

    inputs: Integers
    position: Singles
    """The share of the group's words that rank above the outlier."""
    last: Integers
    """The word that ranks last, into `words`, or -1 for an uncovered case."""

    def columns(self) -> dict[str, Any]:
        words = np.array([*self.words, ""], object)
        return {
            "outlier": words[self.inputs[0]],
            "last": words[self.last],
            "position": np.where(self.covered, self.position, np.nan),
            "covered": self.covered,
        }


class Outliers(Task):
    name = "outliers"
    roles = {
        "words": Role("words members|inliers|terms cluster group"),
        "outliers": Role("outliers? intruders?"),
    }
    metrics = {"accuracy": Metric(label="accuracy"), "opp": Metric(label="OPP")}
    Outcomes = CaseOutcomes
    heading = Heading(
        "outliers",
        "Outliers",
        "Accuracy is the share of cases in which the outlier is the least like the other words. "
        "OPP is the mean share of a group's words that rank above it.",
    )

    def read(self, tables: list[File], suite: Suite) -> list[Group]:
        groups = []
        for table in tables:
            for record in self.records(table, suite):
                group = Group(*word_lists(record["words"], record["outliers"]))
                if not (2 <= len(group.words) <= MAX_GROUP and 1 <= len(group.outliers) <= MAX_GROUP):
                    counts = f"{len(group.words):,} words and {len(group.outliers):,} outliers"
                    raise WvbenchError(
                        f"{table.origin}: the row of {record['words'][:60]!r} has {counts}; "
                        f"it needs at least two words and one outlier, and at most {MAX_GROUP:,} of each"
                    )
                groups.append(group)
        return groups

    def may_read(self, table: File) -> bool:
        return super().may_read(table) and holds_lists(table)

    def count(self, data: list[Group]) -> int:
        return sum(len(group.outliers) for group in data)

    def score(self, data: list[Group], lookup: Lookup, options: TaskOptions) -> SuiteResult:
        words = self.words(data)
        number = {word: place for place, word in enumerate(words)}
        found = lookup.with_phrases(partial=True).find(words)
        vectors = found.vectors.astype(np.float64)
        has_vector = np.asarray(vectors.any(axis=1))
        vectors[has_vector] /= np.linalg.norm(vectors[has_vector], axis=1, keepdims=True)

        cases = []
        for group in data:
            members, outliers = (np.array([number[word] for word in listed]) for listed in group)
            covered = found.covered[outliers] & (found.covered[members].sum() >= 2)
            cases.append((outliers, covered, *_ranked(vectors, members[has_vector[members]], outliers)))
        outlier, covered, position, last = map(np.concatenate, zip(*cases, strict=True))
        # A group that has a row for each of its outliers is still one group.
        _, group_of = numbered(frozenset(group.words) for group in data for _ in group.outliers)
        items = CaseOutcomes(
            words=words,
            sources=found.sources,
            inputs=outlier[None],
            values=position == 1,
            is_covered=covered,
            cluster=clusters_of(group_of, FEWEST_GROUPS),
            chance=fmean(1 / (len(group.words) + 1) for group in data for _ in group.outliers),
            position=position,
            last=np.where(covered, last, NO_WORD),
        )
        if lookup.protocol.uncovered == "zero":
            position[~covered] = 0.5  # as by guessing
        return items.summary("accuracy", lookup.protocol, opp=position)

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterator[Table]:
        yield self.metrics_table(suite, "model", by_model)

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        items = scores.items
        assert isinstance(items, CaseOutcomes)
        missed = np.flatnonzero(items.covered & (items.values == 0))
        records = records_of(items, missed[np.argsort(items.position[missed], kind="stable")[:count]])
        rows = [[suite, case["outlier"], case["last"], f"{case['position']:.0%}"] for case in records]
        headers = ["suite", "outlier", "taken for the outlier", ">of the group ranked above it"]
        return Mistakes(Table("Outliers that blend in most", headers, rows), {"cases": records})


def _ranked(unit: Array, members: Array, outliers: Array) -> tuple[Array, Array]:
    """For each outlier, the share of the members that rank above it, and the word that ranks last."""
    if not len(members):
        return np.zeros(len(outliers)), outliers
    group = unit[members]
    between = unit[outliers] @ group.T
    member_sums = group @ group.sum(axis=0) - 1 + between
    position = (member_sums > between.sum(axis=1, keepdims=True) + _TIE).mean(axis=1)
    return position, np.where(position == 1, outliers, members[member_sums.argmin(axis=1)])
