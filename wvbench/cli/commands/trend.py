from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import output_option
from wvbench.cli.scoring import OutFolder, RunFlags


def run(
    results: Annotated[
        list[str],
        typer.Argument(
            help="Saved results or vector files, or folders of either, oldest first. NAME=PATH names one."
        ),
    ],
    scoring: RunFlags,
    json: Annotated[Path | None, output_option("Save the scores and the declines as JSON.")] = None,
    report: Annotated[Path | None, output_option("Write a report with charts: .html or .md.")] = None,
    out: OutFolder = None,
) -> None:
    """Follow scores over builds or epochs, and flag a slow decline."""
    from wvbench.analysis.trend import trend_of
    from wvbench.cli.reporting import ReportFlags
    from wvbench.render.terminal import show

    page = ReportFlags(report).build()
    trend = trend_of(results, replace(scoring, out=out))
    show(trend.view())
    if json:
        trend.save(json)
    if page:
        page.write(trend)
