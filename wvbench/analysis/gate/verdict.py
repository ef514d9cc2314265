"""Running a gate, and its verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from wvbench.analysis.gate.checks import Check, checks_of
from wvbench.analysis.gate.rules import EVERY_SUITE, Rules, read_rules
from wvbench.catalog import DEFAULT_SUITES, built_in
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.render.blocks import Block, Cell, Line, Table, signature
from wvbench.render.terminal import Viewable
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.running.batch import score_all, suite_names
from wvbench.running.models import Model, ModelLike, VectorsLike
from wvbench.running.naming import one_model
from wvbench.running.run import Run, Suites


@dataclass(frozen=True, repr=False)
class GateReport(Viewable):
    """True if the gate passed."""

    result: Result
    baseline: Result | None
    checks: list[Check]
    extracts: dict[str, Any] = field(default_factory=dict)
    """What the run took from the vectors for a report."""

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

    def table(self) -> Table:
        """The checks, failures first."""
        rows: list[list[Cell | str]] = [
            [Cell(check.cells[0], kind="good" if check.passed else "bad"), *check.cells[1:]]
            for check in sorted(self.checks, key=lambda check: check.passed)
        ]
        return Table("", ["verdict", "suite", "rule", ">value", ">limit", "detail"], rows)

    def view(self) -> Iterator[Block]:
        yield from (Line(str(check)) for check in self.checks)
        yield from (signature(self.result.protocol), Line(self.verdict, "heading"))


def gate(
    model: ModelLike,
    baseline: ModelLike | None = None,
    *,
    min: Mapping[str, float] | None = None,
    min_coverage: float | Mapping[str, float] | None = None,
    margin: float | Mapping[str, float] | None = None,
    coverage_margin: float | Mapping[str, float] | None = None,
    significance: float | None = None,
    suites: Suites = None,
    protocol: Protocol | str | None = None,
    config: StrPath | None = None,
    finetune: bool = False,
    reference: VectorsLike | None = None,
    device: str = "cpu",
) -> GateReport:
    """Check a model against floors and a baseline. The arguments add to the rules in a file, if there is one.

    Args:
        model: Vectors, a result, or a file of either.
        baseline: The last good model, in any of those forms.
        min: Floors, by `suite` or `suite:metric`.
        min_coverage: A floor on coverage, for every suite or by suite.
        margin: The drop from the baseline that is let pass, for every suite or by suite.
        coverage_margin: The same for coverage.
        significance: The p below which a drop is real. It is shared between the checked suites.
        suites: Those to check. By default, the baseline's.
        protocol: As for `evaluate`. It must agree with that of a saved baseline.
        config: A file of rules. By default `wvbench.toml`, or `[tool.wvbench]` in `pyproject.toml`.
        finetune: As for `evaluate`.
        reference: As for `evaluate`.
        device: As for `evaluate`.
    """
    run = Run.of(suites, protocol, reference, finetune=finetune, device=device)
    rules = read_rules(config).adding(
        baseline=baseline,
        suites=run.suites or None,
        protocol=run.given_protocol,
        min=min,
        min_coverage=min_coverage,
        margin=margin,
        coverage_margin=coverage_margin,
        significance=significance,
    )
    return run_gate(model, rules, run)


def assert_gate(model: ModelLike, baseline: ModelLike | None = None, **rules: Any) -> GateReport:
    """`gate` for test suites: print its lines, and raise AssertionError with them if it fails."""
    __tracebackhide__ = True
    report = gate(model, baseline, **rules)
    if not report.passed:
        raise AssertionError(f"\n{report}")
    print(report)
    return report


def run_gate(model: ModelLike, rules: Rules, run: Run) -> GateReport:
    if not rules.min and not rules.min_coverage and rules.baseline is None:
        raise WvbenchError(
            "the gate has no rules: give --min SUITE=SCORE, --min-coverage or --baseline, "
            "or write them in wvbench.toml"
        )
    if EVERY_SUITE in rules.min:
        raise WvbenchError("a floor must have the form SUITE=NUMBER, as in simlex999=0.35")
    models = [one_model(source, run.reading) for source in (model, rules.baseline) if source is not None]
    if len(models) == 2 and models[0].name == models[1].name:
        models[1] = replace(models[1], name=f"{models[1].name} (baseline)")

    run = replace(run, suites=rules.suites, given_protocol=rules.protocol)
    named = suite_names(models, run)
    checked = _checked_suites(rules, named, models)
    run = replace(run, suites=[*rules.suites, *(name for name in checked if name not in named)])
    batch = score_all(models, run).complete()
    refuse_incomparable(batch.results)
    result, baseline = batch.results[0], batch.results[1] if len(models) == 2 else None
    checks = [check for suite in checked for check in checks_of(suite, rules, result, baseline)]
    return GateReport(result, baseline, checks, batch.extracts)


def _checked_suites(rules: Rules, named: list[str], models: list[Model]) -> list[str]:
    """Those that floors or `suites` name. Without `suites`, a general rule takes the saved or usual ones."""
    saved = [list(model.saved.suites) for model in models if model.saved]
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
