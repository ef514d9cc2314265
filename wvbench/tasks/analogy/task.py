"""Analogies: a is to b as c is to what?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wvbench.catalog.suite import Suite
from wvbench.core.lookup import Lookup
from wvbench.io.tables import Table as File
from wvbench.render import figures
from wvbench.render.blocks import Cell, Table
from wvbench.tasks.analogy.answering import AnalogyOptions, Questions, answer
from wvbench.tasks.analogy.outcomes import MAIN_METHOD, AnalogyOutcomes
from wvbench.tasks.analogy.reading import Analogies, AnalogyReader
from wvbench.tasks.analogy.relations import RELATION_METHODS, add_relation_scores
from wvbench.tasks.analogy.scoring import summarise
from wvbench.tasks.candidates import NO_WORD_LIST, read_candidates, searched
from wvbench.tasks.needs import Needs
from wvbench.tasks.scores import Metric, Score, SuiteResult
from wvbench.tasks.task import Heading, Mistakes, Task

_EXAMPLE = "{0} : {1} :: {2} : {4}, not {3}"


@dataclass
class AnalogySuite(Analogies):
    candidates: list[str] = field(default_factory=list)


class Analogy(AnalogyReader, Task):
    name = "analogy"
    metrics = {
        "3cosadd": Metric(label="3CosAdd"),
        "3cosmul": Metric(label="3CosMul"),
        "3cosavg": Metric(label="3CosAvg"),
        "lrcos": Metric(label="LRCos"),
    }
    Options = AnalogyOptions
    Outcomes = AnalogyOutcomes
    heading = Heading(
        "analogies",
        "Analogies",
        "The share of covered questions answered right. A star marks a section under 70% coverage.",
    )

    def read(self, tables: list[File], suite: Suite) -> AnalogySuite:
        return AnalogySuite(**vars(super().read(tables, suite)), candidates=read_candidates(suite))

    def content(self, data: Any) -> Any:
        questions = super().content(data)
        return [*questions, data.candidates] if data.candidates else questions

    def score(self, data: AnalogySuite, lookup: Lookup, options: AnalogyOptions) -> SuiteResult:
        if not (pool := searched(lookup, data.candidates)).has_vocabulary:
            return SuiteResult.unavailable(NO_WORD_LIST)
        scores = summarise(answer(data, lookup, pool, options), data, lookup.protocol)
        if options.analogy_methods:
            add_relation_scores(scores, data, lookup, pool, options)
        return scores

    def words(self, data: AnalogySuite) -> list[str]:
        return super().words([data.pairs, data.candidates])

    def needs(self, data: Analogies, scores: SuiteResult, lookup: Lookup) -> Needs:
        return Questions(data, lookup, AnalogyOptions(**scores.options)).needs

    def remarks(self, scores: SuiteResult) -> list[str]:
        if (agreement := scores.metrics.get("agreement")) is None:
            return []
        overall = figures.score(scores.metrics["3cosadd_all"])
        return [
            f"the two methods agree on {agreement:.1%}; "
            f"3CosAdd is {overall} with uncovered questions counted wrong"
        ]

    def details(self, suite: str, scores: SuiteResult, brief: bool) -> Iterator[Table]:
        rows = [
            [
                f"{suite}: {group}" if group else suite,
                self.metric(method).label,
                figures.score(scores.metrics[metric := f"{method}.{group}" if group else method]),
                figures.interval(scores.intervals[metric]),
                "" if group else figures.share(scores.metrics["pair_coverage"] or 0),
            ]
            for method in RELATION_METHODS
            if method in scores.metrics
            for group in ["", *scores.groups]
        ]
        yield Table("", ["each pair held out", "metric", ">score", ">95% interval", ">pairs covered"], rows)
        yield from super().details(suite, scores, brief)

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterator[Table]:
        """A heat map for each group of sections, with a row for each model and method."""
        first = next(iter(by_model.values()))
        groups: dict[str | None, list[str]] = {group: [] for group in first.groups}
        for name, section in first.sections.items():
            groups.setdefault(section.group, []).append(name)
        for group, sections in (groups or {None: []}).items():
            suffixes = [f".{group}" if group else "", *(f".{name}" for name in sections)]
            rows = [
                [
                    Cell(model, kind="name" if method == MAIN_METHOD else "name again"),
                    Cell(metric.label, kind="method"),
                    *(_heat(scores.metrics[method + end], scores.part(method + end)) for end in suffixes),
                ]
                for model, scores in by_model.items()
                for method, metric in self.metrics.items()
                if method in scores.metrics
            ]
            headers = ["model", "method", ">all", *(f">{name}" for name in sections)]
            yield Table(f"{suite}: {group}" if group else suite, headers, rows, kind="heat methods")

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        assert isinstance(scores.items, AnalogyOutcomes)
        if not scores.items.errors:
            return _hardest_pairs(suite, scores.items, count)
        rows = [
            [
                section.name,
                figures.score(section.score, 3),
                figures.score(section.nearest, 3),
                ", ".join(f"{wrong.word} ({wrong.times:,})" for wrong in section.wrong),
                "".join(_EXAMPLE.format(*wrong.question, wrong.word) for wrong in section.wrong[:1]),
            ]
            for section in scores.items.errors
        ]
        headers = ["section", ">3CosAdd", ">nearest to c", "commonest wrong answers", "example"]
        note = "Where the nearest neighbour of c scores as well as 3CosAdd, the example pair adds nothing."
        return Mistakes(
            Table(f"Wrong answers on {suite}", headers, rows, note), {"sections": scores.items.errors}
        )


def _hardest_pairs(suite: str, items: AnalogyOutcomes, count: int) -> Mistakes:
    """A saved result knows which questions were missed, though not what the answers were."""
    asked = items.questions[1]
    missed = np.bincount(asked[items.covered & ~items.correct[MAIN_METHOD]])
    times_asked = np.bincount(asked[items.covered])
    by_section: dict[int, list[str]] = {}
    for pair in np.argsort(-missed, kind="stable")[: np.count_nonzero(missed)]:
        section, word, answer = items.pairs[:, pair]
        times = f"{missed[pair]:,} of {times_asked[pair]:,}"
        by_section.setdefault(
            section, [suite, items.sections[section], items.words[word], items.words[answer], times]
        )
    headers = ["suite", "section", "word", "answer", ">questions missed"]
    return Mistakes(Table("Analogy pairs that are missed most", headers, list(by_section.values())[:count]))


def _heat(score: float | None, part: Score) -> Cell:
    hover = f"{part.covered:,} of {part.total:,} questions covered"
    if part.status == "ok" and score is not None:
        return Cell(f"{score:.2f}", shade=score, hover=hover)
    return Cell(figures.score(score, 2) + "*" * (score is not None), kind="unreliable", hover=hover)
