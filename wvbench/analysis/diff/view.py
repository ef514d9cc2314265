"""A diff as sentences, tables and a chart."""

from collections.abc import Iterator, Sequence

import numpy as np

from wvbench.analysis.diff.records import NEIGHBOURS, Changes, Group, WordChange
from wvbench.core.agreement import SCRAMBLED_BELOW
from wvbench.render import figures
from wvbench.render.blocks import Cell, Table
from wvbench.render.pages import Chart

_AGREEMENT = (
    "Agreement is 1 for a word that kept its place among all the others, and about 0 for a stray row."
)


def headline(changes: Changes) -> str:
    return f"What changed from {changes.old.name} to {changes.new.name}"


def sentences(changes: Changes) -> Iterator[str]:
    old, new = changes.old, changes.new
    if old.rows != new.rows:
        verb = "fell" if new.rows < old.rows else "grew"
        yield f"The vocabulary {verb} from {old.rows:,} to {new.rows:,} words."
    else:
        yield f"Both have {old.rows:,} words."
    if old.dim != new.dim:
        yield f"The dimension went from {old.dim} to {new.dim}."
    if not changes.shares:
        return
    yield from (_amount(changes, group) for group, share in changes.shares.items() if share)
    if not any(changes.shares.values()):
        yield f"No word{' in the sample' if changes.estimated else ''} was added, lost or zeroed."
    shared = f"{changes.compared:,} {'sampled' if changes.estimated else 'shared'} words"
    if changes.scrambled is None:
        yield "Too few words are shared to tell how they moved."
    elif changes.scrambled:
        yield f"Of the {shared}, {_percent(changes.scrambled)} are scrambled: they lost their place."
    else:
        yield f"None of the {shared} is scrambled."
    if changes.agreement is not None and changes.overlap is not None:
        yield (
            f"The median agreement is {changes.agreement:.2f}, and a word keeps "
            f"{NEIGHBOURS * changes.overlap:.1f} of its {NEIGHBOURS} nearest neighbours."
        )


def tables(changes: Changes, brief: bool) -> dict[str, list[Table]]:
    """By heading. `brief` cuts them to what a terminal can show."""
    changed, neighbours = (changes.changed[:10], 5) if brief else (changes.changed, NEIGHBOURS)
    groups = {
        "Your words": [_words("Your words, the most changed first", _worst_first(changes.words), neighbours)],
        "Vocabulary": [_vocabulary(changes, 8 if brief else 60), _traits(changes)],
        "Movement": [_bands(changes), _words("The most changed words", changed, neighbours)],
    }
    filled = {heading: [table for table in group if table.rows] for heading, group in groups.items()}
    return {heading: group for heading, group in filled.items() if group}


def histogram(changes: Changes) -> Chart:
    from wvbench.render.charts import MUTED, chart, inline_svg

    scores = np.fromiter(changes.agreements.values(), float)
    title = "Agreement of every shared word"
    with chart(520, 260, (12, 16, 44, 64)) as axes:
        axes.hist(scores, np.linspace(-1, 1, 81).tolist(), log=True)
        axes.axvline(SCRAMBLED_BELOW, color=MUTED, linestyle="--", linewidth=1)
        axes.set(xlabel="agreement", ylabel="words", ylim=(0.5, max(10, 2 * len(scores))))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
        caption = (
            "A row that belongs to another word lands left of the dashed line. The counts are on a log scale."
        )
        return Chart(title, caption, inline_svg(axes, title))


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else figures.share(share)


def _amount(changes: Changes, group: Group) -> str:
    share = _percent(changes.shares[group])
    if changes.estimated:
        return f"Going by the sample, {share} of the words were {group}."
    count = len(getattr(changes, group))
    return f"{count:,} words ({share}) were {group}." if count > 1 else f"One word was {group}."


def _joined(words: Sequence[str], most: int) -> str:
    return ", ".join(word if len(word) <= 40 else f"{word[:39]}…" for word in words[:most])


def _vocabulary(changes: Changes, most: int) -> Table:
    rows = [
        [group, f"{len(words):,}", _percent(share), _joined(words, most)]
        for group, share in changes.shares.items()
        if (words := getattr(changes, group))
    ]
    return Table("Words lost, added and zeroed", ["change", ">words", ">share", "the first of them"], rows)


def _traits(changes: Changes) -> Table:
    rows = [
        [
            group,
            f"{trait.share:.0%} {trait.description}",
            f"{trait.share_of_others:.0%}",
            _joined(trait.examples, 4),
        ]
        for group, traits in changes.traits.items()
        for trait in traits
    ]
    headers = ["change", "trait", ">of the other words", "examples"]
    if not any(row[-1] for row in rows):
        headers, rows = headers[:-1], [row[:-1] for row in rows]
    return Table("What the changed words have in common", headers, rows)


def _bands(changes: Changes) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(f"{band.first_row:,} to {band.last_row:,}", order=band.first_row),
            f"{band.words:,}",
            figures.score(band.agreement, 2),
            _percent(band.scrambled),
            figures.score(band.overlap, 2),
            "all" if band.searched == band.words else f"{band.searched:,}",
            _joined(band.most_changed, 3),
        ]
        for band in changes.bands
    ]
    headers = [
        "rows",
        ">words",
        ">agreement",
        ">scrambled",
        ">top-10 overlap",
        ">words searched",
        "most changed",
    ]
    note = f"The rows are those of {changes.old.name}; most files put frequent words first. {_AGREEMENT}"
    if any(band.searched < band.words for band in changes.bands):
        note += " Every shared word has an agreement, and the overlap is of a seeded sample of each band."
    return Table("By frequency band", headers, rows, note)


def _worst_first(words: list[WordChange]) -> list[WordChange]:
    order = ["lost", "zeroed", "kept", "added", "absent"]
    return sorted(words, key=lambda change: (order.index(change.status), change.agreement or 0))


def _words(title: str, words: Sequence[WordChange], neighbours: int) -> Table:
    kinds = {"lost": "bad", "zeroed": "bad", "absent": "absent"}
    rows: list[list[Cell | str]] = [
        [
            Cell(_joined([change.word], 1), kind="name"),
            figures.score(change.agreement, 2)
            if change.status == "kept"
            else Cell(change.status, kind=kinds.get(change.status, "")),
            figures.score(change.overlap, 1),
            _joined(change.before, neighbours),
            _joined(change.after, neighbours),
        ]
        for change in words
    ]
    return Table(title, ["word", ">agreement", ">overlap", "neighbours before", "neighbours after"], rows)
