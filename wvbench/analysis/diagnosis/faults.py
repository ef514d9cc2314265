"""Findings about the numbers in the table, which no protocol can fix."""

from collections.abc import Iterator

from wvbench.analysis.diagnosis.records import Correlation, Finding, Health, Shift
from wvbench.render import figures

_ENOUGH_ROWS = 200  # below this, any table has a large mean and a leading direction
_DUPLICATES = 0.05
_HUGE_NORM = 1000  # times the median


def table_findings(health: Health) -> Iterator[Finding]:
    """Scores at chance are a finding only where no other fault explains them."""
    shift = health.correlation.shift
    causes = [_shifted(shift, health.correlation)] if shift else []
    if health.rows - health.zero_rows >= _ENOUGH_ROWS:
        causes += [*_repeated(health)] or [*_common_offset(health), *_one_direction(health)]
        yield from _huge_rows(health)
    yield from causes or _at_chance(health)


def _shifted(shift: Shift, correlation: Correlation) -> Finding:
    distance = f"{abs(shift.offset)} row{'s' * (abs(shift.offset) > 1)}"
    where = f", from about row {float(f'{shift.from_row:.2g}'):,.0f} on" if shift.from_row > 1 else ""
    return Finding(
        kind="shift",
        title=f"The rows are shifted against their words by {abs(shift.offset)}{where}",
        evidence=f"On {correlation.pairs:,} covered pairs, the correlation with people is "
        f"{figures.score(correlation.score, 2)}. It becomes {shift.repaired:.2f} when each shifted word "
        f"takes the vector {distance} {'below' if shift.offset > 0 else 'above'} it.",
        remedy="Pair the words and rows again. Look for a header, a padding token or a skipped line that is "
        "in the word list or the matrix, but not in both.",
        weight=1,
    )


def _at_chance(health: Health) -> Iterator[Finding]:
    if not health.at_chance:
        return
    correlation = health.correlation
    evidence = "Hardly any answer is right."
    if correlation.score is not None:
        evidence = (
            f"On {correlation.pairs:,} covered pairs, the correlation with people is {correlation.score:.2f}."
        )
    if health.structureless:
        cause = "the vectors look untrained"
        evidence += " No direction stands out in the table, just as in random numbers."
        remedy = "Check that training ran, and that the trained table was saved and not the initial one."
    elif health.mean_share > 0.5:
        cause = "the vectors look barely trained"
        evidence += f" All point much the same way: two random words have cosine {health.mean_share:.2f}."
        remedy = "Train for more epochs or on more text, and check the learning rate."
    else:
        cause = "the rows may be shuffled against their words"
        evidence += " The table is not random numbers, and no small shift of its rows helps."
        remedy = "Check that the words and rows were saved in one order. If so, train longer or on more text."
    title = f"The scores are at chance though the words are covered: {cause}"
    yield Finding(kind="chance", title=title, evidence=evidence, remedy=remedy, weight=1)


def _repeated(health: Health) -> Iterator[Finding]:
    """Sound tables repeat rows too, for spellings of one word, so the count alone is no fault."""
    weight = max(health.duplicate_words, (health.commonest_row - 1) / health.rows)
    if weight >= _DUPLICATES:
        yield Finding(
            kind="repeated",
            title="Different words share the same vector",
            evidence=f"{health.repeated_rows:,} of the {health.rows:,} rows repeat another, and one vector "
            f"stands in {health.commonest_row:,} rows. {figures.share(health.duplicate_words)} of the "
            "suites' words cannot be told from another of them.",
            remedy="Use the table from before pruning, and leave out words that got a default row.",
            weight=weight,
        )


def _common_offset(health: Health) -> Iterator[Finding]:
    """Models of small corpora reach a mean share of 0.6 or more, but with a strong first component too."""
    plain = not health.component_shares or health.component_shares[0] < 0.1
    if health.mean_share < (0.25 if health.flat_mean else 0.65 if plain else 0.85):
        return
    correlation = health.correlation
    if health.at_chance and (correlation.centred or 0) < 0.2:
        return
    evidence = (
        f"The mean holds {figures.share(health.mean_share)} of the variance, so even unrelated words have a "
        f"cosine near {health.mean_share:.2f}."
    )
    if health.flat_mean:
        evidence += " It is about the same number in every column, which training does not produce."
    if correlation.score is not None and correlation.centred is not None:
        evidence += (
            f" The correlation with people is {correlation.score:.2f}, "
            f"and {correlation.centred:.2f} without it."
        )
    yield Finding(
        kind="offset",
        title="All rows share a large constant offset: the mean vector dominates them",
        evidence=evidence,
        remedy="Subtract the mean from every row. Look for a bias that was added on export"
        + ("." if health.flat_mean else ", or for too little training."),
        weight=health.mean_share,
    )


def _one_direction(health: Health) -> Iterator[Finding]:
    top, correlation = max(health.component_shares, default=0), health.correlation
    if correlation.score is None or correlation.without_top_component is None:
        return
    if (
        top > 0.3
        and correlation.without_top_component > max(correlation.score, correlation.centred or 0) + 0.1
    ):
        yield Finding(
            kind="component",
            title="One direction drowns the others",
            evidence=f"The top principal component holds {figures.share(top)} of the variance. The "
            f"correlation with people is {correlation.score:.2f}, "
            f"and {correlation.without_top_component:.2f} without it.",
            remedy="Centre the rows and remove that component. Look for a column of counts or row numbers.",
            weight=top,
        )


def _huge_rows(health: Health) -> Iterator[Finding]:
    median, most = health.norms["median"], health.norms["most"]
    if most > _HUGE_NORM * median:
        yield Finding(
            kind="norms",
            title="Some rows are vastly longer than the rest",
            evidence=f"The median norm is {median:.3g} and the largest {most:.3g}. "
            "Cosines ignore this, but dot products, means and probes do not.",
            remedy="Training may have diverged: lower the learning rate or clip the gradients.",
            weight=0.02,
        )
