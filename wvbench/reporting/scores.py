"""The opening table of a page that ranks nothing: one model's scores, or a candidate's beside its baseline's."""

from wvbench.render import figures
from wvbench.render.blocks import Cell, Table
from wvbench.render.pages import Section
from wvbench.results import Result
from wvbench.results.references import reference_scores
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import SuiteResult


def scores_section(result: Result, baseline: Result | None = None) -> Section:
    """Well-known models stand beside the scores, so that the reader can tell whether one is good."""
    references = {suite: reference_scores(scores) for suite, scores in result.suites.items()}
    known = list(dict.fromkeys(model for by_model in references.values() for model in by_model))
    columns = {"baseline": baseline, "candidate": result} if baseline else {"score": result}
    rows = [
        [
            Cell(
                suite, ["a format sample, not a benchmark" if scores.data.sample else _label(scores)], "name"
            ),
            *(_score(model.suites.get(suite)) for model in columns.values()),
            *(Cell(figures.score(references[suite].get(model), 3), kind="absent") for model in known),
        ]
        for suite, scores in result.suites.items()
    ]
    note = "Each score has its 95% interval. Under 70% coverage a score is unreliable."
    if known:
        note += (
            " The reference models were trained on billions of words, and scored under the default protocol."
        )
    intro = (
        f"The candidate is {result.model.name}, and the baseline is {baseline.model.name}."
        if baseline
        else ""
    )
    headers = ["suite", *(f">{name}" for name in [*columns, *known])]
    return Section("leaderboard", "Scores", intro, tables=[Table("", headers, rows, note, "scores")])


def summary(result: Result) -> str:
    """One model's standing in a sentence or two."""
    doubtful = [suite for suite, scores in result.suites.items() if not scores.trusted]
    trusted = [
        f"{scale_of(scores).label} {figures.score(scores.score, 3)} on {suite}"
        for suite, scores in result.suites.items()
        if scores.trusted and not scores.data.sample
    ]
    sentences = [f"It scores {figures.listed(trusted)}."] if trusted else []
    if doubtful:
        sentences.append(f"It has no reliable score on {figures.listed(doubtful)}.")
    return " ".join(sentences)


def _label(scores: SuiteResult) -> str:
    return scale_of(scores).label if scores.metric else ""


def _score(scores: SuiteResult | None) -> Cell:
    if scores is None or scores.status == "unavailable":
        return Cell("missing" if scores is None else scores.status, kind="absent")
    details = [figures.interval(scores.interval)] if scores.interval else []
    details.append(f"{figures.share(scores.coverage)} covered")
    if not scores.trusted:
        details.append("unreliable" if scores.status == "unreliable" else "no score")
    return Cell(figures.score(scores.score, 3), details, "score" if scores.trusted else "score unreliable")
