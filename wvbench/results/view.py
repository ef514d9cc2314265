"""One model's scores as tables."""

from collections.abc import Iterator, Mapping

from wvbench.core.protocol import Protocol
from wvbench.render import figures
from wvbench.render.blocks import Block, Cell, Line, Table, signature, stacked
from wvbench.tasks.registry import scale_of, task_of
from wvbench.tasks.scores import SCORE_HEADERS, SuiteResult


def scores_view(suites: Mapping[str, SuiteResult], protocol: Protocol, brief: bool) -> Iterator[Block]:
    rows = [row for name, scores in suites.items() for row in _rows(name, scores)]
    yield Table("", ["suite", "metric", ">score", *SCORE_HEADERS, "also"], rows)
    suites_by_note: dict[str, list[str]] = {}
    for name, scores in suites.items():
        for note in [*scores.notes, *task_of(scores).remarks(scores)]:
            suites_by_note.setdefault(note, []).append(name)
    yield from (Line(f"{', '.join(names)}: {note}") for note, names in suites_by_note.items())
    details = (
        table for name, scores in suites.items() for table in task_of(scores).details(name, scores, brief)
    )
    for table in stacked(details):
        yield from (Line(), table)
    yield signature(protocol)


def _rows(name: str, scores: SuiteResult) -> Iterator[list[Cell | str]]:
    """The suite and then its groups, each with the second metric beside its score."""
    label = scale_of(scores).label if scores.metric else ""

    def also(suffix: str) -> str:
        return "".join(
            f"{task_of(scores).metric(metric).label} {figures.score(scores.metrics.get(metric + suffix))}"
            for metric in list(scores.metrics)[1:2]
        )

    yield [f"{name} (sample)" if scores.data.sample else name, label, *scores.cells(), also("")]
    for group, part in scores.groups.items():
        yield [f"  {group}", label, *part.cells(), also(f".{group}")]
