"""The sections of a report, each made of charts and tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from wvbench.analysis.compare import Comparison
from wvbench.analysis.compare.view import leaderboard, suite_label
from wvbench.render import figures, plots
from wvbench.render.blocks import Cell, Scatter, Table, stacked
from wvbench.render.pages import Chart, Download, Section
from wvbench.reporting import standings
from wvbench.reporting.words import WordSample
from wvbench.results import Result
from wvbench.tasks.registry import scale_of, task_of
from wvbench.tasks.scores import SuiteResult
from wvbench.tasks.task import Heading

_POINTS = 12_000  # in all the scatter charts of a page
_NEIGHBOUR_COLUMNS = 10
_MAPS = 4
_MISTAKES = 5
_FEWEST_MAPPED = 6


def leaderboard_section(comparison: Comparison) -> Section:
    downloads = [
        Download(label, f"leaderboard.{extension}", comparison.to_text(label.lower()))
        for label, extension in [("CSV", "csv"), ("Markdown", "md"), ("LaTeX", "tex")]
    ]
    return Section("leaderboard", "Leaderboard", tables=[leaderboard(comparison)], downloads=downloads)


def score_sections(comparison: Comparison, drawn: bool, ranked: bool) -> Iterator[Section]:
    """`drawn` is false for a report that cannot hold charts, and `ranked` for one that is no contest."""
    scored = {
        suite: by_model
        for suite in comparison.suites
        if (
            by_model := {
                name: scores
                for name, scores in comparison.scores_on(suite).items()
                if scores.score is not None
            }
        )
    }
    yield Section(
        "intervals",
        "Each suite",
        "Scores with their 95% intervals. A ring and a star mark an unreliable score."
        + " Blue marks rank 1. Intervals can overlap though the paired test finds a real gap." * ranked,
        [_intervals(comparison, suite, by_model, ranked) for suite, by_model in scored.items() if drawn],
    )
    if ranked:
        yield Section("wins", "Who beats whom", tables=list(standings.who_beats_whom(comparison)))

    tables: dict[Heading, list[Table]] = {}
    scatters: dict[Heading, list[tuple[str, str, Scatter]]] = {}
    for suite, by_model in scored.items():
        task = task_of(next(iter(by_model.values())))
        tables.setdefault(task.heading, []).extend(task.tables(suite_label(comparison, suite), by_model))
        drawings = (
            (model, task.scatter(by_model[model])) for model in comparison.models[:2] if model in by_model
        )
        scatters.setdefault(task.heading, []).extend((suite, model, dots) for model, dots in drawings if dots)
    for heading in tables:
        charts = list(_scatters(comparison, scatters[heading])) if drawn else []
        yield Section(*heading, charts, tables[heading])


def mistakes_section(results: Sequence[Result]) -> Section:
    """Each model's worst items. With several models, each one's tables are folded."""
    tables = []
    for result in results:
        found = (
            task_of(scores).mistakes(suite, scores, _MISTAKES)
            for suite, scores in result.suites.items()
            if scores.trusted
        )
        for table in stacked(mistakes.table for mistakes in found if mistakes):
            folded = replace(table, title=f"{result.model.name}: {table.title}", kind=f"{table.kind} folded")
            tables.append(folded if len(results) > 1 else table)
    return Section("mistakes", "Worst mistakes", tables=tables)


def _intervals(
    comparison: Comparison, suite: str, by_model: Mapping[str, SuiteResult], ranked: bool
) -> Chart:
    first = next(iter(by_model.values()))
    scale, marks = scale_of(first), task_of(first).marks
    rows = [
        plots.Estimate(
            name,
            scores.score or 0,
            scores.interval,
            scores.trusted,
            not ranked or comparison.ranks[suite].get(name) == 1,
            {label: scores.metrics.get(metric) for metric, label in marks.items()},
        )
        for name, scores in by_model.items()
    ]
    rows.sort(key=lambda row: (not row.trusted, -(scale.direction or 1) * row.score))
    caption = ", ".join([scale.label, *(plots.legend(rows[0]) or [f"{first.total:,} items"])])
    return Chart(suite_label(comparison, suite), caption, plots.intervals(suite, rows))


def _scatters(comparison: Comparison, scatters: list[tuple[str, str, Scatter]]) -> Iterator[Chart]:
    """From each chart's suite, model and dots."""
    most = _POINTS
    while sum(min(len(dots.x), most) for *_, dots in scatters) > _POINTS:
        most = most * 9 // 10
    for suite, model, dots in scatters:
        scores = comparison.results[model][suite]
        caption = f"{model}: {figures.score(scores.score, 3)}" + ", unreliable" * (not scores.trusted)
        caption += f"; {most:,} of its {len(dots.x):,} items are drawn" * (len(dots.x) > most)
        label = f"{dots.x_label.capitalize()} against {dots.y_label} on {suite} for {model}"
        yield Chart(suite, caption, plots.scatter(label, dots, max(most, 1), comparison.models.index(model)))


def word_sections(samples: Mapping[str, WordSample], seed: int, drawn: bool) -> Iterator[Section]:
    """`samples` are in the order of the leaderboard."""
    shown = dict(list(samples.items())[:_NEIGHBOUR_COLUMNS])
    words = dict.fromkeys(word for sample in shown.values() for word in sample.neighbours)
    rows = [[Cell(word, kind="name"), *(_near(sample, word) for sample in shown.values())] for word in words]
    yield Section(
        "neighbours",
        "Neighbours",
        "The closest words by cosine, closest first." + _first_only(len(shown), len(samples)),
        tables=[Table("", ["word", *shown], rows, kind="neighbours")] if rows else [],
    )
    if not samples or not drawn:
        return
    mappable = [(name, sample) for name, sample in samples.items() if len(sample.vectors) >= _FEWEST_MAPPED]
    note = (
        "" if mappable else f"A map needs at least {_FEWEST_MAPPED} covered words; choose some with --words."
    )
    maps = []
    for name, sample in mappable[:_MAPS]:
        svg = plots.word_map(f"t-SNE map of word groups for {name}", sample.groups, sample.vectors, seed)
        maps.append(Chart(name, f"{len(sample.vectors)} covered words", svg))
    intro = f"t-SNE with seed {seed}. Close words are similar; the distances between clusters mean little."
    intro += _first_only(len(maps), len(mappable))
    yield Section("map", "Map of word groups", intro if maps else "", maps, note=note)


def _first_only(shown: int, count: int) -> str:
    return f" The best {shown} of {count} models are shown." if shown < count else ""


def _near(sample: WordSample, word: str) -> Cell:
    if not (near := sample.neighbours.get(word)):
        return Cell("not covered", kind="absent")
    cosines = ", ".join(f"{other} {cosine:.2f}" for other, cosine in near)
    return Cell(", ".join(other for other, _ in near), hover=cosines)
