from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import in_panel, output_option
from wvbench.cli.protocol import ProtocolFlags
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import RunFlags
from wvbench.core.errors import WvbenchError
from wvbench.io.files import read_text, write_json, write_text

GATE_FAILED = 1


_rule = in_panel("Rules", show_default=False)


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
    min_coverage: Annotated[list[str] | None, _rule("A floor on coverage.", metavar="[SUITE=]SHARE")] = None,
    margin: Annotated[
        list[str] | None, _rule("The drop that is let pass; 0.02.", metavar="[SUITE=]DROP")
    ] = None,
    coverage_margin: Annotated[
        list[str] | None, _rule("The same for coverage; 0.02.", metavar="[SUITE=]LOSS")
    ] = None,
    significance: Annotated[
        float | None, _rule("The p below which a drop is real; 0.001.", metavar="P")
    ] = None,
    config: Annotated[
        Path | None, _rule("Rules; by default wvbench.toml or pyproject.toml.", metavar="FILE")
    ] = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Write margins that fit these seeds' noise.")
    ] = False,
    junit: Annotated[Path | None, output_option("Save the checks as JUnit XML.")] = None,
    summary: Annotated[Path | None, output_option("Add a Markdown summary to this file.")] = None,
    json: Annotated[Path | None, output_option("Save the checks, with every lost word, as JSON.")] = None,
) -> None:
    """Exit with 1 if vectors fall below a floor or behind a baseline."""
    from wvbench.analysis.gate.exports import gate_junit, gate_markdown
    from wvbench.analysis.gate.rules import read_rules
    from wvbench.analysis.gate.verdict import run_gate

    page = reporting.build()
    if calibrate:
        if page or junit or summary or json:
            raise WvbenchError("--calibrate writes only margins; for a report on the seeds, use `compare`")
        _calibrate(inputs, scoring, protocol, config)
        return
    if len(inputs) != 1:
        raise WvbenchError("a gate checks one input; name the other with --baseline")
    limits = {"min": min, "min_coverage": min_coverage, "margin": margin, "coverage_margin": coverage_margin}
    in_file = read_rules(config)
    rules = in_file.adding(
        baseline=baseline,
        suites=scoring.suites or None,
        protocol=protocol.over(in_file.protocol),
        significance=significance,
        **{name: _by_suite(values) for name, values in limits.items() if values},
    )
    report = run_gate(inputs[0], rules, replace(scoring, extract=page.words if page else None))
    print(report)
    if junit:
        write_text(junit, gate_junit(report))
    if summary:
        earlier = read_text(summary) if summary.is_file() else ""
        write_text(summary, earlier + "\n" * bool(earlier) + gate_markdown(report))
    if json:
        write_json(json, report.to_dict())
    if page:
        page.write(report, report.extracts)
    if not report.passed:
        raise typer.Exit(GATE_FAILED)


def _by_suite(settings: list[str]) -> dict[str, float]:
    from wvbench.analysis.gate.rules import EVERY_SUITE

    limits = {}
    for setting in settings:
        suite, _, value = setting.rpartition("=")
        try:
            limits[suite.strip() or EVERY_SUITE] = float(value)
        except ValueError:
            raise WvbenchError(f"{setting!r} must have the form SUITE=NUMBER, as in simlex999=0.35") from None
    return limits


def _calibrate(inputs: list[str], scoring: RunFlags, protocol: ProtocolFlags, config: Path | None) -> None:
    from wvbench.analysis.gate.calibration import calibrate, write_margins
    from wvbench.analysis.gate.rules import Rules, find_config, read_rules, rule_table
    from wvbench.render.blocks import Table, signature
    from wvbench.render.terminal import show
    from wvbench.running.batch import score_all
    from wvbench.running.naming import gather

    path = config or find_config() or Path("wvbench.toml")
    rules = read_rules(path) if path.exists() and rule_table(path) is not None else Rules()
    scoring = replace(
        scoring, suites=[*rules.suites, *scoring.suites], given_protocol=protocol.over(rules.protocol)
    )
    seeds = score_all(gather(inputs, scoring.reading), scoring).complete().results
    margins = calibrate(seeds)
    write_margins(path, margins)
    rows = [[suite, str(margin)] for suite, margin in margins["margin"].items()]
    show([Table("", ["suite", ">margin"], rows), signature(seeds[0].protocol)])
    print(f"Wrote margins from {len(seeds)} seeds to {path}")
