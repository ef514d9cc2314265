"""A comparison as tables, which the terminal, the exports and the reports share."""

from collections.abc import Iterator
from statistics import fmean
from typing import TYPE_CHECKING

from wvbench.analysis.compare import verdict
from wvbench.analysis.compare.counting import UNCOVERED
from wvbench.analysis.compare.pairwise import PairedTest
from wvbench.render import figures
from wvbench.render.blocks import Block, Cell, Line, Table, signature
from wvbench.results.result import ModelInfo
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import RELIABLE_COVERAGE, SuiteResult

if TYPE_CHECKING:
    from wvbench.analysis.compare.comparison import Comparison

EVIDENCE = [">lead", "the gap is", ">95% interval", ">Holm-adjusted p"]
OVERALL = (
    "Overall is the mean share of the way from chance to a perfect score, with uncovered items at chance."
)
_VERDICTS = {"win": "real", "tie": "may be chance", "undecided": "undecided"}


def comparison_view(comparison: "Comparison", tests: bool) -> Iterator[Block]:
    headline, *reasons = verdict.sentences(comparison)
    yield from (Line(headline, "heading"), *map(Line, reasons), Line())
    yield from (leaderboard(comparison) if tests else brief_leaderboard(comparison), Line())
    yield from (Line(caution, "unreliable") for caution in comparison.cautions)
    if not tests and comparison.leads:
        yield Line("compare --tests adds each suite's intervals, coverage and paired tests.", "note")
    yield signature(comparison.protocol)
    if tests:
        for table in leads_table(comparison), tests_table("Paired tests", comparison.all_tests()):
            yield from (Line(), table) if table.rows else ()


def suite_label(comparison: "Comparison", suite: str) -> str:
    return f"{suite} (a format sample, not a benchmark)" if comparison.is_sample(suite) else suite


def metrics(comparison: "Comparison") -> dict[str, list[str]]:
    """The suites by the label of their metric."""
    suites: dict[str, list[str]] = {}
    for suite in comparison.suites:
        if scores := next((scored for scored in comparison.scores_on(suite).values() if scored.metric), None):
            scale = scale_of(scores)
            suites.setdefault(scale.label + " (less is better)" * (scale.direction < 0), []).append(suite)
    return suites


def coverage(comparison: "Comparison", model: str) -> float:
    """The mean over the suites that count."""
    result = comparison.results[model]
    return fmean([result[suite].coverage for suite in comparison.counted or result.suites] or [0])


def leaderboard(comparison: "Comparison") -> Table:
    """Each score with its interval, rank and coverage."""
    several = len(comparison.models) > 1
    ranks = {suite: comparison.ranks[suite] if several else {} for suite in comparison.suites}
    rows = []
    for name, result in comparison.results.items():
        model, overall = result.model, comparison.overall[name]
        about = [_size(model)] + ["a transformer's input table"] * model.input_table
        interval = [figures.interval(overall.interval)] * bool(overall.interval)
        kind = "score best" if name == comparison.winner else "score"
        rows.append([
            _place(comparison, name),
            Cell(name, about, "name"),
            Cell(figures.score(overall.score, 3), interval, kind, overall.score),
            *(score_cell(result.suites.get(suite), ranks[suite].get(name)) for suite in comparison.suites),
        ])  # fmt: skip
    headers = [
        ">place",
        "model",
        ">overall",
        *(f">{suite_label(comparison, suite)}" for suite in comparison.suites),
    ]
    named = "; ".join(f"{label} on {', '.join(suites)}" for label, suites in metrics(comparison).items())
    note = f"{OVERALL} The scores are {named or 'missing'}, each with its 95% interval."
    note += f" Under {RELIABLE_COVERAGE:.0%} coverage a score is unreliable, and is not ranked."
    if not several:
        return Table("", headers[1:], [row[1:] for row in rows], note, "board")
    note += " A rank is 1 plus the number of models that beat it by more than chance."
    note += " = marks the models that are level with the first." * bool(comparison.level)
    return Table("", headers, rows, note, "board sortable")


def brief_leaderboard(comparison: "Comparison") -> Table:
    """One line for each model."""

    shown = [suite for suite in comparison.suites if comparison.left_out.get(suite) != UNCOVERED]
    ranks = {} if comparison.is_large or len(comparison.models) == 1 else comparison.ranks

    def cell(model: str, suite: str) -> Cell:
        rank = ranks.get(suite, {}).get(model)
        full = score_cell(comparison.results[model].suites.get(suite), rank)
        mark = f" ({rank})" if rank else " (*)" * ("unreliable" in full.details)
        return Cell(full.text + mark, kind="good" if "best" in full.kind else full.kind.removeprefix("score"))

    rows: list[list[Cell | str]] = [
        [
            _place(comparison, name),
            Cell(name + " (input table)" * result.model.input_table, kind="name"),
            Cell(figures.score(comparison.overall[name].score, 3), kind="score"),
            figures.interval(comparison.overall[name].interval),
            figures.share(coverage(comparison, name)),
            figures.size(result.model.bytes),
            *(cell(name, suite) for suite in shown),
        ]
        for name, result in comparison.results.items()
    ]
    suites = [f">{suite}" + " (sample)" * comparison.is_sample(suite) for suite in shown]
    statuses = {scores.status for suite in shown for scores in comparison.scores_on(suite).values()}
    marks = ["overall: 0 is chance, 1 is perfect"] + ["(n) rank on the suite"] * any(ranks.values())
    marks += [f"(*) under {RELIABLE_COVERAGE:.0%} coverage: unreliable"] * ("unreliable" in statuses)
    marks += ["= level with the first"] * bool(comparison.level)
    headers = [">place", "model", ">overall", ">95% interval", ">covered", ">size", *suites]
    return Table("", headers, rows, "; ".join(marks), "board")


def _size(model: ModelInfo) -> str:
    return model.shape if model.bytes is None else f"{model.shape}, {figures.size(model.bytes)}"


def _place(comparison: "Comparison", model: str) -> Cell:
    if not comparison.counted:
        return Cell(figures.NONE, kind="rank")
    place, level = comparison.place(model), comparison.level
    is_level = bool(level) and model in (comparison.models[0], *level)
    return Cell("=" * is_level + str(place), kind="rank", order=-place)


def score_cell(scores: SuiteResult | None, rank: int | None = None) -> Cell:
    """A score, with its interval, rank and coverage in small print."""
    if scores is None or scores.status == "unavailable":
        return Cell("missing" if scores is None else scores.status, kind="absent")
    details = [figures.interval(scores.interval)] * bool(scores.interval)
    standing = f"{_ordinal(rank)}, " if rank else ""
    details.append(f"{standing}{figures.share(scores.coverage)} covered")
    if not scores.trusted:
        details.append("unreliable" if scores.status == "unreliable" else "no score")
        return Cell(figures.score(scores.score, 3), details, "score unreliable")
    kind = "score best" if rank == 1 else "score"
    order = (scale_of(scores).direction or 1) * (scores.score or 0)
    return Cell(figures.score(scores.score, 3), details, kind, order)


def leads_table(comparison: "Comparison") -> Table:
    """The tests behind the verdict."""
    first = comparison.models[0]
    rows: list[list[Cell | str]] = []
    for name, lead in comparison.leads.items():
        outcome = "undecided" if lead.rests_on_gaps else "win" if lead.real else "tie"
        gap = Cell(_VERDICTS[outcome] if lead.p is not None else "untested", kind="good" * lead.real)
        rows.append(
            [
                name,
                figures.change(lead.value, 3),
                gap,
                figures.interval(lead.interval),
                figures.bare_p(lead.p),
            ]
        )
    note = f"The interval is plain. The p is adjusted for training seeds and for items that {first} lacks."
    headers = ["over", *EVIDENCE[:-1], ">adjusted p"]
    return Table(f"The overall lead of {first}", headers, rows, note, "gap cards")


def tests_table(title: str, tests: list[PairedTest]) -> Table:
    rows = [
        [test.suite, test.first, test.second, *evidence(test), figures.share(test.shared)] for test in tests
    ]
    note = (
        "On the items that both cover. The interval is plain; p is adjusted for the suite's pairs of models."
    )
    return Table(title, ["suite", "ahead", "behind", *EVIDENCE, ">shared items"], rows, note, "folded")


def evidence(test: PairedTest, sign: int = 1) -> list[Cell | str]:
    """With a sign of -1, as the model that is behind sees it."""
    if test.verdict == "win":
        gap = Cell("real", test.cautions, "good") if sign > 0 else Cell("a real loss", test.cautions, "bad")
    else:
        gap = Cell("too few items" if test.p is None else _VERDICTS[test.verdict], test.cautions, "absent")
    lead, interval = test.difference and sign * test.difference, test.interval
    if interval and sign < 0:
        interval = -interval[1], -interval[0]
    return [figures.change(lead, 3), gap, figures.interval(interval), figures.bare_p(test.p)]


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"
