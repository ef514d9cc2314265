"""The sections of a report, each made of charts and tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from wvbench.analysis.comparison import Comparison
from wvbench.core.errors import WvbenchError
from wvbench.render import figures
from wvbench.render.tables import Cell, Table
from wvbench.reporting import plots, standings
from wvbench.reporting.plots import Chart
from wvbench.reporting.standings import scores_on, suite_label
from wvbench.reporting.words import Glimpse
from wvbench.results import PairOutcomes

_POINTS = 12_000  # in all the scatter charts of a page
_NEIGHBOUR_COLUMNS = 10
_MAPS = 4
_FEWEST_MAPPED = 6
_PROBES = ("classification", "tagging")


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    intro: str = ""
    charts: Sequence[Chart] = field(default_factory=list)
    tables: Sequence[Table] = field(default_factory=list)
    note: str = ""


def score_sections(comparison: Comparison, drawn: bool) -> Iterator[Section]:
    """`drawn` is false for a report that cannot hold charts."""
    several = len(comparison.models) > 1
    scored = [
        it for it in comparison.suites if any(s.score is not None for s in scores_on(comparison, it).values())
    ]
    probes = [
        it for it in scored if any(each.data.task in _PROBES for each in scores_on(comparison, it).values())
    ]
    yield Section(
        "leaderboard", "Leaderboard" if several else "Scores", tables=[standings.leaderboard(comparison)]
    )
    yield Section(
        "intervals",
        "Each suite",
        "Scores with their 95% intervals. A ring and a star mark an unreliable score."
        + " Blue marks rank 1. Intervals can overlap though the paired test finds a real gap." * several,
        [_intervals(comparison, suite) for suite in scored if drawn and suite not in probes],
    )
    yield Section(
        "analogies",
        "Analogies",
        "The share of covered questions answered right. A star marks a section under 70% coverage.",
        tables=list(standings.analogy_maps(comparison)),
    )
    yield Section("duels", "Who beats whom", tables=list(standings.who_beats_whom(comparison)))
    yield Section(
        "probes",
        "Probes",
        "Small classifiers trained on the vectors. The floor is the same classifier on random vectors, "
        "and the lift is the score above it.",
        [_intervals(comparison, suite) for suite in probes if drawn],
        [standings.probe_table(comparison, suite) for suite in probes],
    )
    yield Section(
        "pairs",
        "Word pairs",
        "Human score against cosine"
        + ", for the top two models" * several
        + ". Point at a dot to read its pair.",
        list(_scatters(comparison)) if drawn else [],
    )


def _intervals(comparison: Comparison, suite: str) -> Chart:
    scores = {name: each for name, each in scores_on(comparison, suite).items() if each.score is not None}
    order = sorted(scores, key=lambda name: (not scores[name].trusted, -(scores[name].score or 0)))
    best = [name for name, rank in comparison.ranks[suite].items() if rank == 1]
    first = scores[order[0]]
    details = plots.legend(first) or [f"{first.total:,} items"]
    caption = ", ".join([figures.metric(first.metric or "score"), *details])
    svg = plots.intervals(suite, {name: scores[name] for name in order}, best)
    return Chart(suite_label(comparison, suite), caption, svg)


def _scatters(comparison: Comparison) -> Iterator[Chart]:
    shown = [
        (suite, number, name, each, each.items)
        for suite in comparison.suites
        for number, name in enumerate(comparison.models[:2])
        if (each := comparison.results[name].suites.get(suite))
        if isinstance(each.items, PairOutcomes) and each.score is not None
    ]
    most = _POINTS
    while sum(min(each.covered, most) for *_, each, _ in shown) > _POINTS:
        most = most * 9 // 10
    for suite, number, name, each, items in shown:
        caption = f"{name}: {figures.score(each.score, 3)}" + ", unreliable" * (not each.trusted)
        caption += f"; {most:,} of its {each.covered:,} pairs are drawn" * (each.covered > most)
        label = f"Human score against cosine on {suite} for {name}"
        yield Chart(suite, caption, plots.scatter(label, items, max(most, 1), number))


def word_sections(glimpses: Mapping[str, Glimpse], seed: int, drawn: bool) -> Iterator[Section]:
    """`glimpses` are in the order of the leaderboard."""
    shown = dict(list(glimpses.items())[:_NEIGHBOUR_COLUMNS])
    words = dict.fromkeys(word for each in shown.values() for word in each.neighbours)
    rows = [[Cell(word, kind="name"), *(_near(each, word) for each in shown.values())] for word in words]
    yield Section(
        "neighbours",
        "Neighbours",
        "The closest words by cosine, closest first." + _first_only(len(shown), len(glimpses)),
        tables=[Table("", ["word", *shown], rows, kind="neighbours")] if rows else [],
    )
    if not glimpses or not drawn:
        return
    mappable = [(name, each) for name, each in glimpses.items() if len(each.vectors) >= _FEWEST_MAPPED]
    maps, note = (
        [],
        "" if mappable else f"A map needs at least {_FEWEST_MAPPED} covered words; choose some with --words.",
    )
    try:
        for name, each in mappable[:_MAPS]:
            svg = plots.word_map(f"t-SNE map of word groups for {name}", each, seed)
            maps.append(Chart(name, f"{len(each.vectors)} covered words", svg))
    except WvbenchError as error:
        note = f"There is no map, since {error}."
    intro = f"t-SNE with seed {seed}. Close words are similar; the distances between clusters mean little."
    intro += _first_only(len(maps), len(mappable))
    yield Section("map", "Map of word groups", intro if maps else "", maps, note=note)


def _first_only(shown: int, count: int) -> str:
    return f" The best {shown} of {count} models are shown." if shown < count else ""


def _near(glimpse: Glimpse, word: str) -> Cell:
    if not (near := glimpse.neighbours.get(word)):
        return Cell("not covered", kind="absent")
    cosines = ", ".join(f"{other} {cosine:.2f}" for other, cosine in near)
    return Cell(", ".join(other for other, _ in near), hover=cosines)
