"""The tables that rank models."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from wvbench.analysis.comparison import Comparison, Duel
from wvbench.render import figures
from wvbench.render.tables import Cell, Table
from wvbench.results import METHODS, Result, Score, SuiteResult

_NAMED_COLUMNS = 6
_WIDE_COLUMNS = 24
_DUELS_LISTED = 300
_EVIDENCE = [">lead", "the gap is", ">95% interval", ">Holm's p"]
_VERDICTS = {"win": "real", "tie": "may be chance", "undecided": "undecided"}


def suite_label(comparison: Comparison, suite: str) -> str:
    sample = any(each.data.sample for each in scores_on(comparison, suite).values())
    return f"{suite} (a format sample, not a benchmark)" if sample else suite


def scores_on(comparison: Comparison, suite: str) -> dict[str, SuiteResult]:
    return {name: result[suite] for name, result in comparison.results.items() if suite in result}


def leaderboard(comparison: Comparison) -> Table:
    def cell(model: str, suite: str) -> Cell:
        scores, rank = comparison.results[model].suites.get(suite), comparison.ranks[suite].get(model)
        if scores is None or scores.status == "unavailable":
            return Cell("missing" if scores is None else scores.status, kind="absent")
        details = [figures.interval(scores.interval)] * bool(scores.interval)
        standing = f"{_ordinal(rank)}, " if rank and several else ""
        details.append(f"{standing}{figures.share(scores.coverage)} covered")
        if rank is None:
            details.append("unreliable" if scores.status == "unreliable" else "no score")
            return Cell(figures.score(scores.score, 3), details, "score unreliable")
        kind = "score best" if rank == 1 and several else "score"
        return Cell(figures.score(scores.score, 3), details, kind, scores.score)

    several = len(comparison.models) > 1
    rows = [
        [
            Cell(str(place), kind="rank", order=-place),
            Cell(name, [f"{result.model.rows:,} words × {result.model.dim}"], "name"),
            Cell(f"{comparison.mean_ranks[name]:.2f}", kind="rank", order=-comparison.mean_ranks[name]),
            *(cell(name, suite) for suite in comparison.suites),
        ]
        for name, result in comparison.results.items()
        for place in [comparison.place(name)]
    ]
    headers = [
        ">place",
        "model",
        ">mean rank",
        *(f">{suite_label(comparison, it)}" for it in comparison.suites),
    ]
    note = "Each score has its 95% interval. Under 70% coverage a score is unreliable, and is not ranked."
    if not several:
        return Table("", [headers[1], *headers[3:]], [[row[1], *row[3:]] for row in rows], note, "board")
    note += " A rank is 1 plus the number of models that beat it by more than chance."
    return Table("", headers, rows, note, "board sortable")


def top_gap(comparison: Comparison) -> Iterator[Table]:
    """The paired tests between the first two models."""
    top = comparison.models[:2]
    duels = [duel for duel in _duels(comparison) if {duel.first, duel.second} == set(top)]
    if duels:
        rows = [[duel.suite, *_evidence(duel, 1 if duel.first == top[0] else -1)] for duel in duels]
        yield Table("The lead of {} over {}".format(*top), ["suite", *_EVIDENCE], rows, kind="gap")


def who_beats_whom(comparison: Comparison) -> Iterator[Table]:
    models, duels = comparison.models, _duels(comparison)
    if not duels:
        return
    wins: dict[tuple[str, str], list[str]] = defaultdict(list)
    met = Counter(frozenset([duel.first, duel.second]) for duel in duels)
    for duel in duels:
        wins[duel.first, duel.second] += [duel.suite] * (duel.verdict == "win")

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
            [Cell(name, kind="name"), *(cell(it, other) for other in models)]
            for name, it in zip(names, models, strict=True)
        ],
        f"Suites that the row's model wins{', then loses,' * wide} against the column's, "
        "by more than chance. Blue is ahead and orange behind. "
        "Each two models are tested on the items that both cover, with Holm's correction. "
        "A dot marks two with no reliable suite in common.",
        "heat" if named else "heat dense" + " tiny" * (not wide),
    )
    if len(duels) <= _DUELS_LISTED:
        headers = ["suite", "ahead", "behind", *_EVIDENCE, ">shared items"]
        rows = [[it.suite, it.first, it.second, *_evidence(it), figures.share(it.shared)] for it in duels]
        yield Table("Every paired test", headers, rows, kind="folded")


def _duels(comparison: Comparison) -> list[Duel]:
    return [duel for duels in comparison.duels.values() for duel in duels]


def _evidence(duel: Duel, sign: int = 1) -> list[Cell | str]:
    """With a sign of -1, as the model that is behind sees it."""
    verdict = Cell(_VERDICTS[duel.verdict], duel.cautions, "good" if duel.verdict == "win" else "absent")
    lead, interval = duel.difference and sign * duel.difference, duel.interval
    if interval and sign < 0:
        interval = -interval[1], -interval[0]
    p = figures.p_value(duel.p).removeprefix("p ").removeprefix("= ")
    return [figures.change(lead, 3), verdict, figures.interval(interval), p]


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def analogy_maps(comparison: Comparison) -> Iterator[Table]:
    """For each analogy suite, a heat map of each group of sections, with a row for each model and method."""
    for suite in comparison.suites:
        scored = {name: it for name, it in scores_on(comparison, suite).items() if it.metric == METHODS[0]}
        if not any(each.covered for each in scored.values()):
            continue
        first = next(iter(scored.values()))
        groups: dict[str | None, list[str]] = {group: [] for group in first.groups}
        for name, section in first.sections.items():
            groups.setdefault(section.group, []).append(name)
        for group, sections in (groups or {None: []}).items():
            suffixes = [f".{group}" if group else "", *(f".{name}" for name in sections)]
            rows = [
                [
                    Cell(name, kind="name again" if number else "name"),
                    Cell(figures.metric(method), kind="method"),
                    *(_heat(each.metrics[method + it], each.part(method + it)) for it in suffixes),
                ]
                for name, each in scored.items()
                for number, method in enumerate(METHODS)
            ]
            headers = ["model", "method", ">all", *(f">{name}" for name in sections)]
            yield Table(f"{suite}: {group}" if group else suite, headers, rows, kind="heat methods")


def _heat(score: float | None, part: Score) -> Cell:
    hover = f"{part.covered:,} of {part.total:,} questions covered"
    if part.status == "ok" and score is not None:
        return Cell(f"{score:.2f}", shade=score, hover=hover)
    return Cell(figures.score(score, 2) + "*" * (score is not None), kind="unreliable", hover=hover)


def probe_table(comparison: Comparison, suite: str) -> Table:
    scored = {name: it for name, it in scores_on(comparison, suite).items() if "random" in it.metrics}
    marks = ["sd", "random", "lift", "majority", "reference", "finetuned", "entity_coverage"]
    marks = [mark for mark in marks if any(mark in each.metrics for each in scored.values())]
    rows: list[list[Cell | str]] = [
        [
            Cell(name, kind="name"),
            Cell(
                figures.score(each.score, 3),
                ["unreliable"] * (not each.trusted),
                "score" if each.trusted else "unreliable",
            ),
            *(
                (figures.change if mark == "lift" else figures.score)(each.metrics.get(mark), 3)
                for mark in marks
            ),
        ]
        for name, each in scored.items()
    ]
    metric = figures.metric(next(iter(scored.values())).metric or "score")
    headers = ["model", f">{metric}", *(f">{mark.replace('_', ' ')}" for mark in marks)]
    return Table(suite_label(comparison, suite), headers, rows)


def summary(result: Result) -> str:
    """One model's standing, where there is none to rank it against."""
    doubtful = [name for name, each in result.suites.items() if not each.trusted]
    trusted = [
        f"{figures.score(each.score, 3)} on {name}"
        for name, each in result.suites.items()
        if each.trusted and not each.data.sample
    ]
    scores = (
        f"It scores {', '.join(trusted[:5])}{', and more below' * (len(trusted) > 5)}." if trusted else ""
    )
    doubts = (
        f"It has no reliable score on {', '.join(doubtful)}."
        if doubtful
        else "Every score rests on enough coverage."
    )
    return f"{scores} {doubts}".strip()
