from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import in_panel, output_option
from wvbench.cli.protocol import ProtocolFlags
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import RunFlags
from wvbench.core.errors import WvbenchError
from wvbench.io.files import read_text, write_text

GATE_FAILED = 1


_rule = in_panel("Rules", show_default=False)
_whole = in_panel("The whole vocabulary, against a baseline", show_default=False)


def run(
    inputs: Annotated[
        list[str], typer.Argument(help="Vectors or a saved result; with --calibrate, several.")
    ],
    scoring: RunFlags,
    protocol: ProtocolFlags,
    reporting: ReportFlags,
    baseline: Annotated[
        str | None, _rule("Fail on a regression from this result or these vectors.", metavar="INPUT")
    ] = None,
    min: Annotated[
        list[str] | None, _rule("A floor. Repeat for more.", metavar="SUITE[:METRIC]=SCORE")
    ] = None,
    max: Annotated[list[str] | None, _rule("A cap. Repeat for more.", metavar="SUITE[:METRIC]=VALUE")] = None,
    min_coverage: Annotated[list[str] | None, _rule("A floor on coverage.", metavar="[SUITE=]SHARE")] = None,
    margin: Annotated[
        list[str] | None, _rule("The drop that is let pass; for most suites, 0.02.", metavar="[SUITE=]DROP")
    ] = None,
    coverage_margin: Annotated[
        list[str] | None, _rule("The same for coverage; 0.02.", metavar="[SUITE=]LOSS")
    ] = None,
    significance: Annotated[
        float | None, _rule("The p below which a drop is real; 0.001.", metavar="P")
    ] = None,
    max_lost: Annotated[float | None, _whole("Words that may be gone; 0.07.", metavar="SHARE")] = None,
    max_zeroed: Annotated[float | None, _whole("Rows that may become zero; 0.005.", metavar="SHARE")] = None,
    max_scrambled: Annotated[
        float | None, _whole("Words that may lose their place; 0.005.", metavar="SHARE")
    ] = None,
    new_model: Annotated[
        bool, _whole("It is meant to be another model: words may be lost or move.", "--new-model")
    ] = False,
    config: Annotated[
        Path | None, _rule("Rules; by default wvbench.toml or pyproject.toml.", metavar="FILE")
    ] = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Write limits that fit these seeds' noise.")
    ] = False,
    junit: Annotated[Path | None, output_option("Save the checks as JUnit XML.")] = None,
    summary: Annotated[Path | None, output_option("Add a Markdown summary to this file.")] = None,
    json: Annotated[Path | None, output_option("Save the checks, with every lost word, as JSON.")] = None,
) -> None:
    """Exit with 1 if vectors miss a floor or a cap, or fall behind a baseline."""
    from wvbench.analysis.gate.exports import gate_junit, gate_markdown
    from wvbench.analysis.gate.rules import read_rules
    from wvbench.analysis.gate.verdict import run_gate

    page = reporting.build()
    by_suite = {
        "min": min,
        "max": max,
        "min_coverage": min_coverage,
        "margin": margin,
        "coverage_margin": coverage_margin,
    }
    given = {name: _by_suite(name, values) for name, values in by_suite.items() if values} | {
        "baseline": baseline,
        "significance": significance,
        "max_lost": max_lost,
        "max_zeroed": max_zeroed,
        "max_scrambled": max_scrambled,
        "new_model": new_model or None,
    }
    if calibrate:
        for name in [name for name, value in given.items() if value is not None]:
            raise WvbenchError(f"--calibrate checks nothing, so {_flag(name)} would not apply; leave it out")
        if page or junit or summary or json:
            raise WvbenchError("--calibrate writes only margins; for a report on the seeds, use `compare`")
        _calibrate(inputs, scoring, protocol, config)
        return
    if len(inputs) != 1:
        raise WvbenchError("a gate checks one input; name the other with --baseline")
    in_file = read_rules(config)
    rules = in_file.adding(suites=scoring.suites or None, protocol=protocol.over(in_file.protocol), **given)
    report = run_gate(inputs[0], rules, replace(scoring, extract=page.words if page else None))
    print(report)
    if junit:
        write_text(junit, gate_junit(report))
    if summary:
        earlier = read_text(summary) if summary.is_file() else ""
        write_text(summary, earlier + "\n" * bool(earlier) + gate_markdown(report))
    if json:
        report.save(json)
    if page:
        page.write(report, report.extracts)
    if not report.passed:
        raise typer.Exit(GATE_FAILED)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _by_suite(name: str, settings: list[str]) -> dict[str, float]:
    from wvbench.analysis.gate.rules import EVERY_SUITE

    limits: dict[str, float] = {}
    for setting in settings:
        suite, _, value = setting.rpartition("=")
        suite = suite.strip() or EVERY_SUITE
        try:
            limit = float(value)
        except ValueError:
            raise WvbenchError(f"{setting!r} must have the form SUITE=NUMBER, as in simlex999=0.35") from None
        if suite in limits and limits[suite] != limit:
            whose = "every suite" if suite == EVERY_SUITE else suite
            raise WvbenchError(
                f"{_flag(name)} is given twice for {whose}, as {limits[suite]:g} and {limit:g}; keep one"
            )
        limits[suite] = limit
    return limits


def _calibrate(inputs: list[str], scoring: RunFlags, protocol: ProtocolFlags, config: Path | None) -> None:
    from wvbench.analysis.gate.calibration import calibrate, write_calibration
    from wvbench.analysis.gate.rules import Rules, find_config, read_rules, rule_table
    from wvbench.analysis.gate.selection import with_rules
    from wvbench.render.blocks import Table, signature
    from wvbench.render.terminal import show
    from wvbench.running.batch import score_all
    from wvbench.running.naming import gather

    path = config or find_config() or Path("wvbench.toml")
    rules = read_rules(path) if path.exists() and rule_table(path) is not None else Rules()
    rules = rules.adding(suites=scoring.suites or None, protocol=protocol.over(rules.protocol))
    scoring = replace(with_rules(scoring, rules), suites=rules.suites)
    seeds = score_all(gather(inputs, scoring.reading), scoring).complete().results
    fitted = calibrate(seeds, rules)
    write_calibration(path, fitted)
    limits = {f"margin of {suite}": margin for suite, margin in fitted.margin.items()} | fitted.vocabulary
    rows = [[rule, str(limit)] for rule, limit in limits.items()]
    show([Table("", ["rule", ">limit"], rows), signature(seeds[0].protocol)])
    print(f"Wrote margins from {len(seeds)} seeds to {path}")
