"""Everything that a template may show, as plain data."""

from collections.abc import Mapping
from typing import Any

from wvbench import __version__
from wvbench.analysis.compare import Comparison
from wvbench.analysis.diagnosis import Diagnosis
from wvbench.analysis.diagnosis import view as diagnosis_view
from wvbench.analysis.gate import GateReport
from wvbench.core.errors import WvbenchError
from wvbench.reporting import background, standings
from wvbench.reporting.sections import Section, score_sections, word_sections
from wvbench.reporting.words import WordSample
from wvbench.results import Result

Subject = Result | Comparison | GateReport | Diagnosis


def results_of(subject: Subject) -> list[Result]:
    if isinstance(subject, Comparison):
        return list(subject.results.values())
    if isinstance(subject, GateReport):
        return [subject.result, *filter(None, [subject.baseline])]
    if isinstance(subject, Diagnosis | Result):
        return [subject if isinstance(subject, Result) else subject.result]
    raise WvbenchError(
        f"a report is of a Result, Comparison, GateReport or Diagnosis, not of {type(subject).__name__}"
    )


def page(subject: Subject, samples: Mapping[str, WordSample], drawn: bool) -> dict[str, Any]:
    """A template's variables. None has a method that reads or writes a file."""
    results = results_of(subject)
    protocol = results[0].protocol
    sections: list[Section] = []
    if any(result.suites for result in results):
        sections += score_sections(subject if isinstance(subject, Comparison) else Comparison(results), drawn)
    if isinstance(subject, Diagnosis):
        groups = diagnosis_view.tables(subject).items()
        sections[1:1] = [Section(title.lower(), title, tables=tables) for title, tables in groups]
    else:
        sections.append(background.coverage_section(results))
    names = [result.model.name for result in results]
    sections += word_sections(
        {name: samples[name] for name in names if name in samples}, protocol.seed, drawn
    )
    sections.append(background.method_section(results))
    return {
        "tone": "",
        "evidence": [],
        "findings": [],
        **_opening(subject),
        "sections": [section for section in sections if section.charts or section.tables or section.note],
        "models": names,
        "scores": [row for result in results for row in result.rows()],
        "signature": protocol.signature,
        "version": __version__,
    }


def _opening(subject: Subject) -> dict[str, Any]:
    if isinstance(subject, GateReport):
        return _gate_opening(subject)
    if isinstance(subject, Diagnosis):
        healthy = "No fault shows in the coverage, the scores or the table."
        return {
            "kind": "diagnosis",
            "headline": subject.verdict.removesuffix("."),
            "verdict": standings.summary(subject.result) if subject.findings else healthy,
            "tone": "fail" if subject.findings else "pass",
            "findings": [finding.model_dump() for finding in subject.findings],
        }
    if isinstance(subject, Result) or len(subject.models) == 1:
        (result,) = results_of(subject)
        return {"kind": "evaluation", "headline": result.model.name, "verdict": standings.summary(result)}
    level = sum(subject.place(name) == 1 for name in subject.models)
    headline = f"{subject.models[0]} ranks first" if level == 1 else f"{level} models share first place"
    return {
        "kind": "comparison",
        "headline": headline if any(subject.ranks.values()) else "No model can be ranked",
        "verdict": subject.verdict.removeprefix(f"{headline}.").strip(),
        "evidence": list(standings.top_gap(subject)),
    }


def _gate_opening(gate: GateReport) -> dict[str, Any]:
    headline, _, verdict = gate.verdict.partition(": ")
    tone = "pass" if gate.passed else "fail"
    return {
        "kind": "gate",
        "headline": headline,
        "verdict": verdict,
        "tone": tone,
        "evidence": [gate.table()],
    }
