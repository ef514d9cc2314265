"""A comparison in the terminal."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from wvbench.render import figures
from wvbench.render.terminal import STYLES, plain, signature, table

if TYPE_CHECKING:
    from wvbench.analysis.comparison import Comparison, Duel

_DUELS_SHOWN = 10


def comparison_view(comparison: "Comparison") -> Group:
    footer = signature(comparison.protocol)
    parts: list[RenderableType] = []
    for suite in comparison.suites:
        parts += [_suite_table(comparison, suite), *_duel_lines(comparison.duels[suite]), footer, ""]
    rows = [
        [comparison.place(model), model, f"{comparison.mean_ranks[model]:.2f}"]
        + [comparison.ranks[suite].get(model, figures.NONE) for suite in comparison.suites]
        for model in comparison.models
    ]
    ranks = table([">place", "model", ">mean rank", *(f">{suite}" for suite in comparison.suites)], rows)
    return Group(*parts, ranks, footer, "", plain(comparison.verdict, "bold"))


def _suite_table(comparison: "Comparison", suite: str) -> RenderableType:
    ranks = comparison.ranks[suite]
    scored = {name: result[suite] for name, result in comparison.results.items() if suite in result}
    order = sorted(scored, key=lambda name: ranks.get(name, len(scored) + 1))
    rows: list[list[object]] = [
        [
            ranks.get(name, figures.NONE),
            name,
            figures.score(scored[name].score),
            figures.interval(scored[name].interval),
            figures.share(scored[name].coverage),
            plain(scored[name].status, STYLES[scored[name].status]),
        ]
        for name in order
    ]
    rows += [
        [figures.NONE, name, "", "", "", plain("missing", "red")]
        for name in comparison.models
        if name not in scored
    ]
    metric = next((figures.metric(each.metric) for each in scored.values() if each.metric), "score")
    title = suite + (
        " (a format sample, not a benchmark)" if any(each.data.sample for each in scored.values()) else ""
    )
    return table([">rank", f"{title} ", f">{metric}", ">95% interval", ">coverage", "status"], rows)


def _duel_lines(duels: list["Duel"]) -> list[Text]:
    """Every pair if they are few, and otherwise those that need a caution."""
    shown = duels if len(duels) <= _DUELS_SHOWN else [duel for duel in duels if duel.cautions][:_DUELS_SHOWN]
    lines = [plain(f"  {_duel_line(duel)}") for duel in shown]
    if rest := len(duels) - len(shown):
        cautioned = sum(bool(duel.cautions) for duel in duels) - len(shown)
        lines.append(
            plain(f"  {rest:,} more pairs, {cautioned:,} with cautions, are written by --json", "dim")
        )
    return lines


def _duel_line(duel: "Duel") -> str:
    verb = {"win": "beats", "tie": "is not clearly ahead of", "undecided": "is undecided against"}[
        duel.verdict
    ]
    evidence = (
        f"{figures.change(duel.difference)} {figures.interval(duel.interval)}, {figures.p_value(duel.p)}"
    )
    return "; ".join(
        [
            f"{duel.first} {verb} {duel.second}: {evidence}, on {figures.share(duel.shared)} of items",
            *duel.cautions,
        ]
    )
