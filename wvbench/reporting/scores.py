"""The first table of a page that ranks nothing: one model's scores, or a candidate's and a baseline's."""

from wvbench.analysis.compare.view import score_cell
from wvbench.render import figures
from wvbench.render.blocks import Cell, Table
from wvbench.render.pages import Section
from wvbench.results import Result
from wvbench.results.references import reference_scores
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import RELIABLE_COVERAGE, SuiteResult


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
            *(score_cell(model.suites.get(suite)) for model in columns.values()),
            *(Cell(figures.score(references[suite].get(model), 3), kind="absent") for model in known),
        ]
        for suite, scores in result.suites.items()
    ]
    note = f"Each score has its 95% interval. Under {RELIABLE_COVERAGE:.0%} coverage a score is unreliable."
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
    by_metric: dict[str, list[str]] = {}
    for suite, scores in result.suites.items():
        if scores.trusted and not scores.data.sample:
            by_metric.setdefault(_label(scores), []).append(f"{figures.score(scores.score, 3)} on {suite}")
    sentences = [f"Its {metric} is {figures.listed(scored)}." for metric, scored in by_metric.items()]
    if doubtful:
        sentences.append(f"It has no reliable score on {figures.listed(doubtful)}.")
    return " ".join(sentences)


def _label(scores: SuiteResult) -> str:
    return scale_of(scores).label if scores.metric else ""
