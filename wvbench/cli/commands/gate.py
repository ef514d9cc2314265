from pathlib import Path
from typing import Annotated, Any

import typer

from wvbench.cli.flags import output_option
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import ScoringFlags
from wvbench.errors import WvbenchError
from wvbench.files import read_text, write_text

GATE_FAILED = 1


def _rule(metavar: str, text: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Rules", show_default=False)


def run(
    inputs: Annotated[
        list[str], typer.Argument(help="Vectors or a saved result; with --calibrate, several.")
    ],
    flags: ScoringFlags,
    reporting: ReportFlags,
    baseline: Annotated[
        str | None, _rule("INPUT", "Fail on a regression from this result or these vectors.")
    ] = None,
    min: Annotated[list[str] | None, _rule("SUITE[:METRIC]=SCORE", "A floor. Repeat for more.")] = None,
    min_coverage: Annotated[list[str] | None, _rule("[SUITE=]SHARE", "A floor on coverage.")] = None,
    margin: Annotated[list[str] | None, _rule("[SUITE=]DROP", "The drop that is let pass; 0.02.")] = None,
    coverage_margin: Annotated[
        list[str] | None, _rule("[SUITE=]LOSS", "The same for coverage; 0.02.")
    ] = None,
    significance: Annotated[float | None, _rule("P", "The p below which a drop is real; 0.001.")] = None,
    config: Annotated[Path | None, _rule("FILE", "Rules; by default wvbench.toml or pyproject.toml.")] = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Write margins that fit these seeds' noise.")
    ] = False,
    junit: Annotated[Path | None, output_option("Save the checks as JUnit XML.")] = None,
    summary: Annotated[Path | None, output_option("Add a Markdown summary to this file.")] = None,
    json: Annotated[Path | None, output_option("Save the checks, with every lost word, as JSON.")] = None,
) -> None:
    """Exit with 1 if vectors fall below a floor or behind a baseline."""
    from wvbench.gating.rules import read_rules
    from wvbench.gating.verdict import rules_from, run_gate
    from wvbench.render.exports import gate_junit, gate_markdown
    from wvbench.results import write_json

    page = reporting.build()
    scoring = flags.build(extract=page and page.words)
    if calibrate:
        if page or junit or summary or json:
            raise WvbenchError("--calibrate writes only margins; for a report on the seeds, use `compare`")
        _calibrate(inputs, flags, config)
        return
    if len(inputs) != 1:
        raise WvbenchError("a gate checks one input; name the other with --baseline")
    limits = {"min": min, "min_coverage": min_coverage, "margin": margin, "coverage_margin": coverage_margin}
    rules = rules_from(
        config,
        baseline=baseline,
        suites=scoring.suites,
        protocol=flags.protocol.over(read_rules(config).protocol),
        significance=significance,
        **{name: _by_suite(values) for name, values in limits.items() if values},
    )
    report = run_gate(inputs[0], rules, scoring)
    print(report)
    if junit:
        write_text(junit, gate_junit(report))
    if summary:
        earlier = read_text(summary) if summary.is_file() else ""
        write_text(summary, earlier + "\n" * bool(earlier) + gate_markdown(report))
    if json:
        write_json(json, report.to_dict())
    if page:
        page.write(report, scoring.extracts)
    if not report.passed:
        raise typer.Exit(GATE_FAILED)


def _by_suite(settings: list[str]) -> dict[str, float]:
    from wvbench.gating.rules import EVERY_SUITE

    limits = {}
    for setting in settings:
        suite, _, value = setting.rpartition("=")
        try:
            limits[suite.strip() or EVERY_SUITE] = float(value)
        except ValueError:
            raise WvbenchError(f"{setting!r} must have the form SUITE=NUMBER, as in simlex999=0.35") from None
    return limits


def _calibrate(inputs: list[str], flags: ScoringFlags, config: Path | None) -> None:
    from dataclasses import replace

    from wvbench.gating.calibration import calibrate, write_margins
    from wvbench.gating.rules import Rules, find_config, read_rules, rule_table
    from wvbench.inputs import gather
    from wvbench.render.terminal import show, signature, table

    path = config or find_config() or Path("wvbench.toml")
    rules = read_rules(path) if path.exists() and rule_table(path) is not None else Rules()
    suites = [*rules.suites, *(flags.suites.suite or ())]
    scoring = replace(flags.build(), suites=suites, protocol=flags.protocol.over(rules.protocol))
    seeds = scoring.all_results(gather(inputs))
    margins = calibrate(seeds)
    write_margins(path, margins)
    show(table(["suite", ">margin"], margins["margin"].items()))
    show(signature(seeds[0]))
    print(f"Wrote margins from {len(seeds)} seeds to {path}")
