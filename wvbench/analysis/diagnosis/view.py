"""A diagnosis as tables of text, which the terminal and both kinds of report show."""

from collections import Counter
from collections.abc import Iterator

from wvbench.analysis.diagnosis.records import Cause, Measurements
from wvbench.render import figures
from wvbench.render.blocks import Table, stacked

_HOW_MISSING: dict[Cause, str] = {
    "absent": "not in the vocabulary",
    "zero": "with a zero vector",
    "keys": "behind a prefix or tag",
    "row-limit": "beyond the row limit",
    "case": "stored in another case",
    "joiner": "stored with another phrase joiner",
    "phrases": "of several words, which the model has",
    "uncomposed": "not composed from subwords",
    "several": "for several causes at once",
}


def tables(diagnosis: Measurements, brief: bool = False) -> dict[str, list[Table]]:
    """By heading. `brief` cuts them to what a terminal can show."""
    longest = 10 if brief else 25
    groups = {
        "Coverage": [*_coverage(diagnosis, longest), *_corpus(diagnosis, longest)],
        "Mistakes": [*_parts(diagnosis), *_mistakes(diagnosis)],
        "Health": [_health(diagnosis)] if diagnosis.health.rows else [],
    }
    shown = {heading: stacked(group) for heading, group in groups.items()}
    return {heading: group for heading, group in shown.items() if group}


def _coverage(diagnosis: Measurements, longest: int) -> Iterator[Table]:
    suites = diagnosis.result.suites
    options = {fix.flags: fix.coverage for fix in diagnosis.mends}
    if diagnosis.corpus:
        options |= {f"min_count {n}": row for n, row in diagnosis.corpus.coverage_by_min_count.items()}
    if options:
        now = {name: suites[name].coverage for name in next(iter(options.values()))}
        rows = [
            [name, *map(figures.share, row.values())] for name, row in ({"as it is": now} | options).items()
        ]
        yield Table("Coverage that each fix would bring", ["fix", *(f">{name}" for name in now)], rows)
    yield Table(
        "Sections that are not wholly covered",
        ["suite", "section", ">coverage", ">items"],
        [
            [name, section, figures.share(part.coverage), f"{part.covered:,}/{part.total:,}"]
            for name, scores in suites.items()
            for section, part in scores.sections.items()
            if part.covered < part.total and scores.covered
        ],
    )
    headers = ["word", ">items", "cause", "suites"]
    rows = []
    for missing in diagnosis.missing[:longest]:
        rows.append(
            [missing.word, f"{missing.items:,}", _HOW_MISSING[missing.cause], ", ".join(missing.suites)]
        )
        if (count := missing.corpus_count) is not None:
            keeps = "none" if not count else f"{count:,} or less"
            rows[-1] += [f"{count:,}", keeps if missing.cause == "absent" else figures.NONE]
    causes = Counter(missing.cause for missing in diagnosis.missing)
    yield Table(
        "Missing words, by the items that each costs",
        headers + ([">in the corpus", ">min_count to keep it"] if diagnosis.corpus else []),
        rows,
        _missing_in_all(causes),
    )


def _missing_in_all(causes: Counter[Cause]) -> str:
    total = "One word is missing" if causes.total() == 1 else f"{causes.total():,} words are missing"
    if causes.keys() <= {"absent"}:
        return f"{total} from the vocabulary."
    parts = [f"{count:,} {_HOW_MISSING[cause]}" for cause, count in causes.most_common()]
    return f"{total}: {', '.join(parts)}."


def _corpus(diagnosis: Measurements, longest: int) -> Iterator[Table]:
    if (corpus := diagnosis.corpus) is None:
        return
    rows = [
        ["tokens", f"{corpus.tokens:,}", figures.share(corpus.token_coverage)],
        ["types", f"{corpus.types:,}", figures.share(corpus.type_coverage)],
    ]
    note = "Tokens are what white space separates."
    if corpus.trimmed_token_coverage > corpus.token_coverage + 0.001:
        note += f" Without their punctuation, {figures.share(corpus.trimmed_token_coverage)} are covered."
    if corpus.composed_tokens:
        note += f" {figures.share(corpus.composed_tokens)} are covered only by composing."
    yield Table(f"Coverage of {corpus.name}", ["unit", ">count", ">covered"], rows, note)
    frequent = [[word, f"{count:,}"] for word, count in corpus.missing[:longest]]
    yield Table(f"The most frequent missing words of {corpus.name}", ["word", ">count"], frequent)


def _parts(diagnosis: Measurements) -> Iterator[Table]:
    by_row = "" if diagnosis.corpus else " Rows stand for frequency, as in most files; --corpus gives counts."
    for field, title, column, note in [
        (
            "sources",
            "Stored and composed words",
            "words",
            "An item with any composed word counts as composed.",
        ),
        ("bands", "Scores by frequency band", "band", f"An item is in the band of its rarest word.{by_row}"),
    ]:
        rows = [
            [name, part.name, f"{part.items:,}", figures.score(part.score, 3)]
            for name, errors in diagnosis.errors.items()
            for part in getattr(errors, field)
        ]
        yield Table(title, ["suite", column, ">items", ">score"], rows, note)


def _mistakes(diagnosis: Measurements) -> Iterator[Table]:
    yield from (errors.table for errors in diagnosis.errors.values() if errors.table)
    if leaning := diagnosis.leaning:
        rows = [[half, figures.score(getattr(leaning, half), 3)] for half in ("similarity", "relatedness")]
        yield Table(
            "Similarity against relatedness", ["half of WordSim-353", ">Spearman"], rows, leaning.advice
        )


def _health(diagnosis: Measurements) -> Table:
    health, correlation = diagnosis.health, diagnosis.health.correlation
    rows = {
        "zero rows": f"{health.zero_rows:,} of {health.rows:,}",
        "repeated rows": f"{health.repeated_rows:,}",
        "length of a vector": _lengths(health.norms),
        "variance in the mean": figures.share(health.mean_share),
        "in the top components": ", ".join(map(figures.share, health.component_shares)),
    }
    if correlation.score is not None:
        centred, trimmed = (
            figures.score(score, 3) for score in (correlation.centred, correlation.without_top_component)
        )
        rows["correlation with people"] = f"{correlation.score:.3f} on {correlation.pairs:,} pairs: " + (
            "at chance" if health.at_chance else "above chance" if correlation.score > 0.1 else "low"
        )
        rows["after removing the mean"] = f"{centred}, and {trimmed} without the top component too"
    if health.variants:
        shares = ", ".join(f"{part.closer:.0%}" for part in health.variants)
        rows["words close to their stem"] = f"{shares}, from the top of the file down; chance is 50%"
    return Table(
        "The table's health", ["measure", "value"], [[name, value] for name, value in rows.items() if value]
    )


def _lengths(norms: dict[str, float]) -> str:
    if not norms:
        return ""
    least, low, median, high, most = (f"{norm:.3g}" for norm in norms.values())
    if least == most:
        return f"all have length {least}"
    return f"typically {median}; 98% are from {low} to {high}, the shortest is {least} and the longest {most}"
