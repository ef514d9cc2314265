"""Association: are two lists of targets closer to one list of attributes than to another?"""

from collections.abc import Iterator, Mapping

import numpy as np

from wvbench.core.lookup import Lookup
from wvbench.render import figures
from wvbench.render.blocks import Cell, Table
from wvbench.tasks.association import scoring
from wvbench.tasks.association.outcomes import TargetOutcomes
from wvbench.tasks.association.reading import AssociationReader, Tests, distinct_lists
from wvbench.tasks.needs import Needs, numbered
from wvbench.tasks.scores import SCORE_HEADERS, Metric, SuiteResult
from wvbench.tasks.task import Heading, Mistakes, Task, TaskOptions, records_of

_MEANING = "more is not better, and a small effect does not show that the vectors are free of bias"
_HEADERS = [">effect size", *SCORE_HEADERS, ">p"]


class Association(AssociationReader, Task):
    name = "association"
    metrics = {
        scoring.EFFECT_SIZE: Metric(label="effect size", low=-2, high=2, direction=0),
        "largest": Metric(label="largest", high=2, direction=0),
        "p": Metric(label="p", direction=0),
    }
    Outcomes = TargetOutcomes
    heading = Heading(
        "association", "Association", f"Effect sizes with one-sided p. They are never ranked: {_MEANING}."
    )

    def score(self, data: Tests, lookup: Lookup, options: TaskOptions) -> SuiteResult:
        return scoring.score(data, lookup)

    def needs(self, data: Tests, scores: SuiteResult, lookup: Lookup) -> Needs:
        """Coverage is by word, of targets and attributes alike."""
        words, listed = numbered(word for words in distinct_lists(data) for word in words)
        return Needs(words, listed[None])

    def remarks(self, scores: SuiteResult) -> list[str]:
        return [] if scores.score is None else [f"the score is the tests' mean; {_MEANING}"]

    def details(self, suite: str, scores: SuiteResult, brief: bool) -> Iterator[Table]:
        if not brief:
            rows = [[test, *_cells(scores, test)] for test in scores.sections]
            yield Table("", [f"{suite} test", *_HEADERS], rows)

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterator[Table]:
        rows = [
            [test, Cell(model, kind="name"), *_cells(scores, test)]
            for test in next(iter(by_model.values())).sections
            for model, scores in by_model.items()
        ]
        yield Table(suite, ["test", "model", *_HEADERS], rows)

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        items = scores.items
        assert isinstance(items, TargetOutcomes)
        covered = np.flatnonzero(items.covered)
        records = records_of(items, covered[np.argsort(-np.abs(items.association[covered]))[:count]])
        rows = [
            [suite, word["test"], word["word"], figures.change(word["association"], 3)] for word in records
        ]
        note = (
            "A positive association is with the first list of attributes, and a negative one with the second."
        )
        table = Table("Targets that lean most", ["suite", "test", "word", ">association"], rows, note)
        return Mistakes(table, {"targets": records})


def _cells(scores: SuiteResult, test: str) -> list[Cell | str]:
    return [*scores.sections[test].cells(), figures.score(scores.metrics[f"p.{test}"], 5)]
