from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import output_option
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import OutFolder, RunFlags, WorkerFlags
from wvbench.core.errors import BatchError, WvbenchError
from wvbench.io.files import write_text


def run(
    inputs: Annotated[
        list[str],
        typer.Argument(help="Vector files, saved results, or folders of either. NAME=PATH names a model."),
    ],
    scoring: RunFlags,
    workers: WorkerFlags,
    reporting: ReportFlags,
    tests: Annotated[
        bool, typer.Option("--tests", help="Also show each suite's intervals, coverage and paired tests.")
    ] = False,
    json: Annotated[
        Path | None, output_option("Save the overall scores, the ranks and every paired test as JSON.")
    ] = None,
    csv: Annotated[Path | None, output_option("Save the leaderboard as CSV.")] = None,
    markdown: Annotated[Path | None, output_option("Save the leaderboard as a Markdown table.")] = None,
    latex: Annotated[Path | None, output_option("Save the leaderboard as a table for a paper.")] = None,
    out: OutFolder = None,
) -> None:
    """Rank models by one overall score, and test whether the lead is real."""
    from wvbench.analysis.compare import Comparison
    from wvbench.render.terminal import show
    from wvbench.running.batch import score_all
    from wvbench.running.naming import gather

    page = reporting.build()
    problems: list[WvbenchError] = []
    models = gather(inputs, scoring.reading, problems, outputs=[out])
    batch = score_all(
        models, replace(scoring, workers=workers.build(), out=out, extract=page.words if page else None)
    )
    if batch.results:
        comparison = Comparison(batch.results)
        show(comparison.view(tests))
        if json:
            comparison.save(json)
        for kind, path in {"csv": csv, "markdown": markdown, "latex": latex}.items():
            if path:
                write_text(path, comparison.to_text(kind))
        if page:
            page.write(comparison, batch.extracts)
    if problems := problems + batch.problems:
        raise BatchError(problems)
