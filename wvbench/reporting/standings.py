"""The tables that rank models."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from wvbench.analysis.compare import Comparison, verdict
from wvbench.analysis.compare.view import EVIDENCE, evidence, leads_table, tests_table
from wvbench.render.blocks import Cell, Table
from wvbench.render.pages import Page

_NAMED_IN_HEADLINE = 3
_NAMED_COLUMNS = 6
_WIDE_COLUMNS = 24
_TESTS_LISTED = 300


def opening(comparison: Comparison) -> Page:
    """The verdict on two models or more, with the tests that it rests on."""
    headline, *reasons = verdict.sentences(comparison)
    if len(comparison.level) >= _NAMED_IN_HEADLINE:
        headline, reasons = f"No winner: {len(comparison.level) + 1} models are level", [headline, *reasons]
    first, second = comparison.models[:2]
    rows = [
        [test.suite, *evidence(test, 1 if test.first == first else -1)]
        for test in comparison.tests_between(first, second)
    ]
    tables = [Table(f"The lead of {first} over {second}", ["suite", *EVIDENCE], rows, kind="gap cards")]
    return Page(
        "comparison",
        headline.removesuffix("."),
        " ".join(reasons),
        cautions=comparison.cautions,
        evidence=tables if rows else [],
    )


def who_beats_whom(comparison: Comparison) -> Iterator[Table]:
    models, tests = comparison.models, comparison.all_tests()
    if comparison.leads:
        yield leads_table(comparison)
    if not tests:
        return
    wins: dict[tuple[str, str], list[str]] = defaultdict(list)
    met = Counter(frozenset([test.first, test.second]) for test in tests)
    for test in tests:
        wins[test.first, test.second] += [test.suite] * (test.verdict == "win")

    def cell(model: str, other: str) -> Cell:
        if not met[frozenset([model, other])]:
            return Cell("" if model == other else "·", kind="absent")
        won, lost = wins[model, other], wins[other, model]
        lead = (len(won) - len(lost)) / len(comparison.suites)
        hover = f"{model} beats {other} on {', '.join(won) or 'no suite'}"
        return Cell(
            f"{len(won)}–{len(lost)}" if wide else str(len(won)),
            kind="loss" * (lead < 0),
            shade=abs(lead),
            hover=hover,
        )

    named, wide = len(models) <= _NAMED_COLUMNS, len(models) <= _WIDE_COLUMNS
    names = [name if named else f"{number}. {name}" for number, name in enumerate(models, 1)]
    yield Table(
        "",
        ["model", *(f">{name if named else number}" for number, name in enumerate(models, 1))],
        [
            [Cell(name, kind="name"), *(cell(model, other) for other in models)]
            for name, model in zip(names, models, strict=True)
        ],
        f"Suites that the row's model wins{', then loses,' * wide} against the column's, "
        "by more than chance. Blue is ahead and orange behind. "
        "Each two models are tested on the items that both cover, with Holm's correction. "
        "A dot marks two with no reliable suite in common.",
        "heat" if named else "heat dense" + " tiny" * (not wide),
    )
    if len(tests) <= _TESTS_LISTED:
        yield tests_table("Every paired test", tests)
