"""The page for a result, a comparison, a gate or a diagnosis."""

from collections.abc import Mapping
from dataclasses import replace

from wvbench.analysis.compare import Comparison
from wvbench.analysis.diagnosis import Diagnosis
from wvbench.analysis.diagnosis import view as diagnosis_view
from wvbench.analysis.gate import GateReport
from wvbench.core.errors import WvbenchError
from wvbench.render.pages import HasPage, Page, Section
from wvbench.reporting import background, standings
from wvbench.reporting.scores import scores_section, summary
from wvbench.reporting.sections import leaderboard_section, mistakes_section, score_sections, word_sections
from wvbench.reporting.words import WordSample
from wvbench.results import Result

Scored = Result | Comparison | GateReport | Diagnosis
Subject = Scored | HasPage


def results_of(subject: Subject) -> list[Result]:
    if isinstance(subject, Comparison):
        return list(subject.results.values())
    if isinstance(subject, GateReport):
        return [subject.result, *filter(None, [subject.baseline])]
    if isinstance(subject, Diagnosis | Result):
        return [subject if isinstance(subject, Result) else subject.result]
    if isinstance(subject, HasPage):
        return []
    raise WvbenchError(
        f"a report is of a Result or of what a command concludes, not of {type(subject).__name__}"
    )


def page(subject: Subject, samples: Mapping[str, WordSample], drawn: bool) -> Page:
    if not isinstance(subject, Scored):
        return subject.page(drawn)
    results = results_of(subject)
    protocol = results[0].protocol
    labelled = results
    if isinstance(subject, GateReport) and subject.baseline:
        roles = zip([" (candidate)", " (baseline)"], results, strict=True)
        labelled = [result.renamed(result.model.name.removesuffix(role) + role) for role, result in roles]
    sections: list[Section] = []
    if any(result.suites for result in results):
        comparison = subject if isinstance(subject, Comparison) else Comparison(labelled)
        is_contest = isinstance(subject, Comparison) and len(results) > 1
        sections.append(leaderboard_section(comparison) if is_contest else scores_section(*results))
        sections += score_sections(comparison, drawn, is_contest)
    if isinstance(subject, Diagnosis):
        groups = diagnosis_view.tables(subject).items()
        sections[1:1] = [Section(title.lower(), title, tables=tables) for title, tables in groups]
    else:
        sections += [mistakes_section(labelled), background.coverage_section(labelled)]
    names = [result.model.name for result in results]
    sections += word_sections(
        {name: samples[name] for name in names if name in samples}, protocol.seed, drawn
    )
    sections.append(background.method_section(results))
    return replace(
        _opening(subject),
        sections=sections,
        models=names,
        scores=[row for result in results for row in result.rows()],
        signature=protocol.signature,
    )


def _opening(subject: Scored) -> Page:
    if isinstance(subject, GateReport):
        headline, _, verdict = subject.verdict.partition(": ")
        checks = replace(subject.table(), kind="cards")
        return Page("gate", headline, verdict, "pass" if subject.passed else "fail", subject.advice, [checks])
    if isinstance(subject, Diagnosis):
        name, findings = subject.result.model.name, subject.findings
        count = f"{len(findings)} finding{'s' * (len(findings) > 1)}"
        return Page(
            "diagnosis",
            findings[0].title if findings else "No fault shows in the coverage, the scores or the table",
            f"{name} has {count if findings else 'no findings'}. {summary(subject.result)}",
            "fail" if findings else "pass",
            findings=[finding.model_dump() for finding in findings],
        )
    if isinstance(subject, Result) or len(subject.models) == 1:
        (result,) = results_of(subject)
        return Page("evaluation", result.model.name, summary(result))
    return standings.opening(subject)
