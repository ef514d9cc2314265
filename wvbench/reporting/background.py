"""What the scores rest on: coverage, the protocol, training settings and credits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wvbench.core.lookup import Origin
from wvbench.render.blocks import Cell, Table
from wvbench.render.pages import Section
from wvbench.results import Result
from wvbench.tasks.needs import Available

_WORDS_SHOWN = 6


def coverage_section(results: Sequence[Result]) -> Section:
    rows = []
    for result in results:
        suites: dict[str, list[str]] = defaultdict(list)
        for name, scores in result.suites.items():
            if scores.notes:
                suites["; ".join(scores.notes)].append(name)
        notes = [f"{', '.join(names)}: {note}." for note, names in suites.items()]
        costs = _costs(result)
        words = ", ".join(f"{word}\xa0({count:,})" for word, count in costs.most_common(_WORDS_SHOWN))
        if notes or costs:
            rows.append([Cell(result.model.name, kind="name"), Cell(f"{len(costs):,}"), Cell(words, notes)])
    if not rows:
        return Section("coverage", "Coverage", note="No item is lost to a missing word.")
    headers = ["model", ">missing words", "the costliest, with the items that each costs"]
    note = "The command wvbench diagnose gives each word's cause, and what a fix would bring."
    return Section("coverage", "Coverage", tables=[Table("", headers, rows, note, "prose")])


def _costs(result: Result) -> Counter[str]:
    costs: Counter[str] = Counter()
    for scores in result.suites.values():
        if (items := scores.items) and scores.covered < scores.total and (needs := items.needs()):
            available = Available(items.sources != Origin.MISSING, items.sources == Origin.STORED)
            costs += needs.costs(available, among=~items.covered)
    return costs


def method_section(results: Sequence[Result]) -> Section:
    protocol = results[0].protocol
    settings = [[name.replace("_", " "), _written(value)] for name, value in protocol.settings().items()]
    data = {name: scores.data for result in results for name, scores in result.suites.items()}
    credits: list[list[Cell | str]] = [
        [
            Cell(name, [about.title] if about.title else [], "name"),
            about.citation or "none given",
            about.licence or "none given",
        ]
        for name, about in data.items()
    ]
    tables = [
        Table("Suites", ["suite", "citation", "licence"], credits, kind="prose"),
        *_training(results),
        Table("Every choice of the protocol", ["choice", "value"], settings, kind="folded"),
    ]
    intro = f"Protocol: {protocol.signature}. Compare these scores only with others of the same protocol."
    return Section("method", "Method and credits", intro, tables=[table for table in tables if table.rows])


def _training(results: Sequence[Result]) -> Iterator[Table]:
    """The settings that differ between models come first, since they explain the ranks."""
    known = {
        result.model.name: dict(_flattened(result.model.training))
        for result in results
        if result.model.training
    }
    shared = (
        set.intersection(*(set(settings.items()) for settings in known.values())) if len(known) > 1 else set()
    )
    rows = [
        [
            Cell(name, kind="name"),
            Cell(_listed({key: value for key, value in settings.items() if (key, value) not in shared})),
        ]
        for name, settings in known.items()
    ]
    if shared:
        rows.append([Cell("all of these", kind="absent"), Cell(_listed(dict(sorted(shared))))])
    note = "The other models do not say how they were trained." if len(known) < len(results) else ""
    yield Table("Training settings", ["model", "settings"], rows, note, "prose")


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and isinstance(value[-1], Mapping):  # one for each epoch
            yield from _flattened(value[-1], f"{prefix}final ")
        else:
            yield f"{prefix}{key}", _written(value)


def _listed(settings: Mapping[str, str]) -> str:
    return "; ".join(f"{key} = {value}" for key, value in settings.items()) or "as below"


def _written(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    return "none" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
