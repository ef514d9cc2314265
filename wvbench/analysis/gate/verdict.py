"""Running a gate, and its verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from wvbench.analysis.gate.checks import Check, checks_of
from wvbench.analysis.gate.rules import EVERY_SUITE, Rules, read_rules
from wvbench.analysis.paired import refuse_other_data
from wvbench.catalog import DEFAULT_SUITES, built_in
from wvbench.core.errors import WvbenchError, printable, unknown
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.results import Result
from wvbench.running.batch import Input
from wvbench.running.evaluation import ProbeOptions
from wvbench.running.inputs import Scoring, as_list, one
from wvbench.tasks.loading import SuiteLike


@dataclass(frozen=True, repr=False)
class GateReport:
    """True if the gate passed."""

    result: Result
    baseline: Result | None
    checks: list[Check]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> str:
        against = f" against {self.baseline.model.name}" if self.baseline else ""
        failed = sum(not check.passed for check in self.checks)
        outcome = (
            f"failed {failed} of {len(self.checks)}"
            if failed
            else f"passed {len(self.checks)} of {len(self.checks)}"
        )
        return f"Gate {'failed' if failed else 'passed'}: {self.result.model.name}{against} {outcome} checks."

    def to_dict(self) -> dict[str, Any]:
        checks = list(map(asdict, self.checks))
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "protocol": self.result.protocol.signature,
            "checks": checks,
        }

    def __repr__(self) -> str:
        lines = [*map(str, self.checks), f"protocol: {self.result.protocol.signature}", self.verdict]
        return "\n".join(map(printable, lines))


def gate(
    model: Any,
    baseline: Any = None,
    *,
    min: Mapping[str, float] | None = None,
    min_coverage: float | Mapping[str, float] | None = None,
    margin: float | Mapping[str, float] | None = None,
    coverage_margin: float | Mapping[str, float] | None = None,
    significance: float | None = None,
    suites: SuiteLike | Iterable[SuiteLike] | None = None,
    protocol: Protocol | str | None = None,
    config: StrPath | None = None,
    finetune: bool = False,
    reference: Any = None,
    device: str = "cpu",
) -> GateReport:
    """Check vectors or a result against floors and a baseline.

    The arguments add to the rules in `config`, or else in ./wvbench.toml or ./pyproject.toml.
    """
    limits = {"min": min, "min_coverage": min_coverage, "margin": margin, "coverage_margin": coverage_margin}
    rules = rules_from(
        config,
        baseline=baseline,
        suites=as_list(suites) or None,
        protocol=protocol,
        significance=significance,
        **limits,
    )
    return run_gate(model, rules, Scoring(probes=ProbeOptions(finetune, reference, device)))


def assert_gate(model: Any, baseline: Any = None, **rules: Any) -> GateReport:
    """`gate` for test suites: print its lines, and raise AssertionError with them if it fails."""
    __tracebackhide__ = True
    report = gate(model, baseline, **rules)
    if not report.passed:
        raise AssertionError(f"\n{report}")
    print(report)
    return report


def rules_from(config: StrPath | None, **given: Any) -> Rules:
    """A file's rules, overridden by those given that are not None."""
    rules = Rules.checked({name: value for name, value in given.items() if value is not None}, "gate rules")
    return read_rules(config).overridden(rules)


def run_gate(model: Any, rules: Rules, scoring: Scoring) -> GateReport:
    if not rules.min and not rules.min_coverage and rules.baseline is None:
        raise WvbenchError(
            "the gate has no rules: give --min SUITE=SCORE, --min-coverage or --baseline, "
            "or write them in wvbench.toml"
        )
    if EVERY_SUITE in rules.min:
        raise WvbenchError("a floor must have the form SUITE=NUMBER, as in simlex999=0.35")
    inputs = [one(model)] + ([] if rules.baseline is None else [one(rules.baseline)])
    if len(inputs) == 2 and inputs[0].name == inputs[1].name:
        inputs[1] = Input(f"{inputs[1].name} (baseline)", inputs[1].source)
    scoring = replace(scoring, suites=rules.suites, protocol=rules.protocol)
    named = scoring.suite_names(inputs) or []
    checked = _checked_suites(rules, named, inputs)

    result, *others = replace(
        scoring, suites=[*rules.suites, *(name for name in checked if name not in named)]
    ).all_results(inputs)
    refuse_other_data([result, *others])
    baseline = others[0] if others else None
    return GateReport(
        result, baseline, [check for suite in checked for check in checks_of(suite, rules, result, baseline)]
    )


def _checked_suites(rules: Rules, named: list[str], inputs: list[Input]) -> list[str]:
    """Those that floors or `suites` name. Without `suites`, a general rule takes the saved or usual ones."""
    saved = [list(each.source.suites) for each in inputs if isinstance(each.source, Result)]
    known = [*built_in(), *named, *(name for names in saved for name in names)]
    floors = [key.partition(":")[0] for key in rules.min] + [
        key for key in rules.min_coverage if key != EVERY_SUITE
    ]
    for name in [*floors, *((rules.margin | rules.coverage_margin).keys() - {EVERY_SUITE})]:
        if name not in known:
            raise unknown("suite", name, known)
    if not named and (rules.baseline is not None or EVERY_SUITE in rules.min_coverage):
        named = saved[-1] if saved else list(DEFAULT_SUITES)
    if not named and not floors:
        raise WvbenchError("the result has no suites to check")
    return list(dict.fromkeys([*named, *floors]))
