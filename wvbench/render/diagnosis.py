"""A diagnosis as tables of text, which the terminal and both kinds of report show."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from wvbench.analysis.diagnosis.records import CAUSES, Diagnosis
from wvbench.render import figures
from wvbench.render.tables import Table
from wvbench.render.terminal import plain, result_view, table

_EXAMPLE = "{0} : {1} :: {2} : {4}, not {3}"


def findings_view(diagnosis: Diagnosis) -> Group:
    parts: list[RenderableType] = [plain(diagnosis.verdict, "bold" if diagnosis.findings else "bold green")]
    for number, finding in enumerate(diagnosis.findings, 1):
        body = Group(plain(finding.evidence), Text.assemble(("Try: ", "bold"), plain(finding.remedy)))
        parts += ["", plain(f"{number}. {finding.title}", "bold yellow"), Padding(body, (0, 3), expand=False)]
    return Group(*parts, "", result_view(diagnosis.result, sections=False))


def diagnosis_view(diagnosis: Diagnosis) -> Group:
    parts: list[RenderableType] = [findings_view(diagnosis)]
    for each in chain(*tables(diagnosis, brief=True).values()):
        parts += ["", plain(each.title, "bold"), table(each.headers, each.rows)]
        parts += [plain(each.note, "dim")] if each.note else []
    return Group(*parts)


def tables(diagnosis: Diagnosis, brief: bool = False) -> dict[str, list[Table]]:
    """By heading. `brief` cuts them to what a terminal can show."""
    longest = 10 if brief else 25
    groups = {
        "Coverage": [*_coverage(diagnosis, longest), *_corpus(diagnosis, longest)],
        "Mistakes": [*_parts(diagnosis), *_mistakes(diagnosis, brief)],
        "Health": [_health(diagnosis)],
    }
    shown = {heading: [each for each in group if each.rows] for heading, group in groups.items()}
    return {heading: group for heading, group in shown.items() if group}


def _coverage(diagnosis: Diagnosis, longest: int) -> Iterator[Table]:
    suites = diagnosis.result.suites
    options = {mend.flags: mend.coverage for mend in diagnosis.mends}
    if diagnosis.corpus:
        options |= {f"min_count {n}": row for n, row in diagnosis.corpus.coverage_by_min_count.items()}
    if options:
        now = {name: suites[name].coverage for name in next(iter(options.values()))}
        rows = [
            [name, *map(figures.share, row.values())] for name, row in ({"as it is": now} | options).items()
        ]
        yield Table("Coverage that each mend would bring", ["mend", *(f">{name}" for name in now)], rows)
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
    for each in diagnosis.missing[:longest]:
        rows.append([each.word, f"{each.items:,}", CAUSES[each.cause], ", ".join(each.suites)])
        if (count := each.corpus_count) is not None:
            keeps = "none" if not count else f"{count:,} or less"
            rows[-1] += [f"{count:,}", keeps if each.cause == "absent" else figures.NONE]
    causes = Counter(CAUSES[each.cause] for each in diagnosis.missing)
    yield Table(
        "Missing words, by the items that each costs",
        headers + ([">in the corpus", ">min_count to keep it"] if diagnosis.corpus else []),
        rows,
        "In all: " + "; ".join(f"{cause}, {count:,}" for cause, count in causes.most_common()) + ".",
    )


def _corpus(diagnosis: Diagnosis, longest: int) -> Iterator[Table]:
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
    missing = [[word, f"{count:,}"] for word, count in corpus.missing[:longest]]
    yield Table(f"The most frequent missing words of {corpus.name}", ["word", ">count"], missing)


def _parts(diagnosis: Diagnosis) -> Iterator[Table]:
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


def _mistakes(diagnosis: Diagnosis, brief: bool) -> Iterator[Table]:
    yield Table(
        "Pairs whose ranks disagree most with people's",
        ["suite", "pair", ">people", ">rank", ">cosine", ">rank"],
        [
            [
                name,
                ", ".join(it.words),
                f"{it.human:g}",
                f"{it.human_rank:,}",
                f"{it.cosine:.2f}",
                f"{it.cosine_rank:,}",
            ]
            for name, errors in diagnosis.errors.items()
            for it in errors.disagreements[: 3 if brief else 5]
        ],
        "Rank 1 is a suite's closest pair.",
    )
    headers = ["section", ">3CosAdd", ">nearest to c", "commonest wrong answers"] + ["example"] * (not brief)
    for name, errors in diagnosis.errors.items():
        rows = [
            [
                section.name,
                figures.score(section.score, 3),
                figures.score(section.nearest, 3),
                ", ".join(f"{each.word} ({each.times:,})" for each in section.wrong),
                "".join(_EXAMPLE.format(*each.question, each.word) for each in section.wrong[:1]),
            ][: len(headers)]
            for section in errors.sections
        ]
        note = "Where the nearest neighbour of c scores as well as 3CosAdd, the example pair adds nothing."
        yield Table(f"Wrong answers on {name}", headers, rows, note)
    if leaning := diagnosis.leaning:
        rows = [[half, figures.score(getattr(leaning, half), 3)] for half in ("similarity", "relatedness")]
        yield Table(
            "Similarity against relatedness", ["half of WordSim-353", ">Spearman"], rows, leaning.advice
        )


def _health(diagnosis: Diagnosis) -> Table:
    health, agreement = diagnosis.health, diagnosis.health.agreement
    rows = {
        "zero rows": f"{health.zero_rows:,} of {health.rows:,}",
        "repeated rows": f"{health.repeated_rows:,}",
        "norms": ", ".join(f"{name} {value:.3g}" for name, value in health.norms.items()),
        "variance in the mean": figures.share(health.mean_share),
        "in the top components": ", ".join(map(figures.share, health.component_shares)),
    }
    if agreement.score is not None:
        centred, trimmed = (
            figures.score(it, 3) for it in (agreement.centred, agreement.without_top_component)
        )
        rows["correlation with people"] = f"{agreement.score:.3f} on {agreement.pairs:,} pairs: " + (
            "at chance" if health.at_chance else "above chance" if agreement.score > 0.1 else "low"
        )
        rows["after removing the mean"] = f"{centred}, and {trimmed} without the top component too"
    return Table("The table's health", ["measure", "value"], [[name, it] for name, it in rows.items() if it])
