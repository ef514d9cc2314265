"""Running a gate, and its verdict."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wvbench.analysis.gate.advice import advice
from wvbench.analysis.gate.bounds import Bound, bounds_of
from wvbench.analysis.gate.checks import Check, CheckOrNotice
from wvbench.analysis.gate.regressions import Regression
from wvbench.analysis.gate.report import GateReport
from wvbench.analysis.gate.rules import EVERY_SUITE, Rules, read_rules
from wvbench.analysis.gate.selection import Selection, select
from wvbench.analysis.gate.vocabulary import ROW_COUNT, VOCABULARY, churn, drift_between, vocabulary_findings
from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.io.addresses import split_name
from wvbench.io.files import StrPath
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.running.batch import score_all
from wvbench.running.models import ModelLike, VectorsLike
from wvbench.running.naming import one_model
from wvbench.running.run import Heldout, Run, Suites
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import RELIABLE_COVERAGE


def gate(
    model: ModelLike,
    baseline: ModelLike | None = None,
    *,
    min: Mapping[str, float] | None = None,
    max: Mapping[str, float] | None = None,
    min_coverage: float | Mapping[str, float] | None = None,
    margin: float | Mapping[str, float] | None = None,
    coverage_margin: float | Mapping[str, float] | None = None,
    significance: float | None = None,
    max_lost: float | None = None,
    max_zeroed: float | None = None,
    max_scrambled: float | None = None,
    new_model: bool | None = None,
    suites: Suites = None,
    heldout: Heldout = None,
    protocol: Protocol | str | None = None,
    config: StrPath | None = None,
    analogy_methods: str | Sequence[str] = (),
    finetune: bool = False,
    reference: VectorsLike | None = None,
    device: str = "cpu",
) -> GateReport:
    """Check a model against floors, caps and a baseline. The arguments add to the rules in a file, if any.

    Args:
        model: Vectors, a result, or a file of either.
        baseline: The last good model, in any of those forms.
        min: Floors, by `suite` or `suite:metric`.
        max: Caps, given in the same way.
        min_coverage: A floor on coverage, for every suite or by suite.
        margin: The drop from the baseline that is let pass, for every suite or by suite.
        coverage_margin: The same for coverage.
        significance: The p below which a drop is real. It is shared between the checked suites.
        max_lost: The share of the baseline's words that may be gone.
        max_zeroed: The share of rows that may have become zero.
        max_scrambled: The share of words that may have lost their place.
        new_model: Whether the model is meant to be another one, so that its words may be lost or scrambled.
        suites: Those to check. By default, the baseline's.
        heldout: As for `evaluate`.
        protocol: As for `evaluate`. It must agree with that of a saved baseline.
        config: A file of rules. By default `wvbench.toml`, or `[tool.wvbench]` in `pyproject.toml`.
        analogy_methods: As for `evaluate`.
        finetune: As for `evaluate`.
        reference: As for `evaluate`.
        device: As for `evaluate`.
    """
    run = Run.of(suites, protocol, reference, analogy_methods, heldout, finetune=finetune, device=device)
    rules = read_rules(config).adding(
        baseline=baseline,
        suites=run.suites or None,
        protocol=run.given_protocol,
        min=min,
        max=max,
        min_coverage=min_coverage,
        margin=margin,
        coverage_margin=coverage_margin,
        significance=significance,
        max_lost=max_lost,
        max_zeroed=max_zeroed,
        max_scrambled=max_scrambled,
        new_model=new_model,
    )
    return run_gate(model, rules, run)


def assert_gate(model: ModelLike, baseline: ModelLike | None = None, **rules: Any) -> GateReport:
    """`gate` for test suites: print its lines, and raise AssertionError with them if it fails.

    It takes the keywords of `gate`.
    """
    __tracebackhide__ = True
    report = gate(model, baseline, **rules)
    if not report.passed:
        raise AssertionError(f"\n{report}")
    print(report)
    return report


def run_gate(model: ModelLike, rules: Rules, run: Run) -> GateReport:
    started = time.perf_counter()
    if not (rules.min or rules.max or rules.min_coverage) and rules.baseline is None:
        raise WvbenchError(
            "the gate has no rules: give --min SUITE=SCORE, --max, --min-coverage or --baseline, "
            "or write them in wvbench.toml"
        )
    if EVERY_SUITE in rules.min | rules.max:
        raise WvbenchError("a floor or a cap must have the form SUITE=NUMBER, as in simlex999=0.35")
    models = [one_model(source, run.reading) for source in (model, rules.baseline) if source is not None]
    if len(models) == 2 and models[0].name == models[1].name:
        models[1] = replace(models[1], name=f"{models[1].name} (baseline)")

    selection = select(rules, run, models)
    batch = score_all(models, selection.run).complete()
    refuse_incomparable(batch.results)
    result, baseline = batch.results[0], batch.results[1] if len(models) == 2 else None
    if baseline is None:
        findings = list(_alone(result, rules, selection))
    else:
        findings = list(_against(baseline, result, rules, selection))
    checks = [finding for finding in findings if isinstance(finding, Check)]
    return GateReport(
        result,
        baseline,
        checks,
        batch.extracts,
        advice=advice(checks, _as_typed(model), _as_typed(rules.baseline)),
        notices=[finding for finding in findings if isinstance(finding, str)],
        seconds=time.perf_counter() - started,
    )


def _as_typed(source: ModelLike | None) -> str | None:
    return split_name(os.fspath(source))[1] if isinstance(source, str | Path) else None


def _alone(result: Result, rules: Rules, selection: Selection) -> Iterator[CheckOrNotice]:
    for suite in selection.checked:
        for bound in bounds_of(suite, rules) or [Bound(suite, "coverage", RELIABLE_COVERAGE)]:
            yield bound.check(result.suites.get(suite))
    if idle := rules.needing_baseline():
        yield f"There is no baseline, so these rules do not apply: {', '.join(idle)}."


def _against(baseline: Result, result: Result, rules: Rules, selection: Selection) -> list[CheckOrNotice]:
    moved = drift_between(baseline.model, result.model)
    findings = list(vocabulary_findings(baseline.model, result.model, moved, rules))
    for suite in selection.checked:
        findings += [bound.check(result.suites.get(suite)) for bound in bounds_of(suite, rules)]
        is_named = suite not in selection.unnamed
        findings += Regression(suite, rules, result, baseline, is_named, churn(moved)).findings()

    unjudged = [
        suite
        for suite in selection.checked
        if suite in baseline and not scale_of(baseline[suite]).direction
        if all(bound.is_coverage for bound in bounds_of(suite, rules))
    ]
    for suite in unjudged:
        notice = f"neither more nor less is better on {suite}, so only a cap checks it: --max {suite}=VALUE"
        if unjudged == selection.checked and not rules.min_coverage:
            raise WvbenchError(f"the gate would check no score: {notice}")
        findings.append(f"{notice[0].upper()}{notice[1:]}.")
    if not any(
        isinstance(check, Check) and check.rule not in (ROW_COUNT, "rows zeroed") for check in findings
    ):
        reason = "no suite is covered and no word is compared; add --heldout FILE, or save the baseline again"
        findings.append(Check(VOCABULARY, "anything to compare", None, 0, False, reason, "unchecked"))
    if _is_same(result, baseline):
        findings.append("The model is identical to its baseline, so this gate compared it with itself.")
    return findings


def _is_same(result: Result, baseline: Result) -> bool:
    """As far as two results can tell."""
    new, old = result.model, baseline.model
    if new.rows != old.rows or (new.fingerprint and old.fingerprint and new.fingerprint != old.fingerprint):
        return False
    return all(
        name in result and result[name].items == scores.items for name, scores in baseline.suites.items()
    )
