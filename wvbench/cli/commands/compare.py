from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import output_option
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import OutFolder, ScoringFlags, WorkerFlags
from wvbench.core.errors import BatchError, WvbenchError
from wvbench.io.files import write_text


def run(
    inputs: Annotated[list[str], typer.Argument(help="Vector files, saved results, or folders of either.")],
    flags: ScoringFlags,
    workers: WorkerFlags,
    reporting: ReportFlags,
    json: Annotated[Path | None, output_option("Save the ranks and every paired test as JSON.")] = None,
    csv: Annotated[Path | None, output_option("Save the leaderboard as CSV.")] = None,
    markdown: Annotated[Path | None, output_option("Save the leaderboard as a Markdown table.")] = None,
    latex: Annotated[Path | None, output_option("Save the leaderboard as a booktabs table.")] = None,
    out: OutFolder = None,
) -> None:
    """Rank models, with a paired test between each two."""
    from wvbench.analysis.comparison import Comparison
    from wvbench.render.leaderboard import comparison_view
    from wvbench.render.terminal import show
    from wvbench.running.inputs import gather

    page = reporting.build()
    problems: list[WvbenchError] = []
    models = gather(inputs, problems, flags.reading.member)
    scoring = flags.build(workers=workers.build(), out=out, extract=page and page.words)
    if results := scoring.results(models, problems):
        comparison = Comparison(results)
        show(comparison_view(comparison))
        if json:
            comparison.save(json)
        for kind, path in {"csv": csv, "markdown": markdown, "latex": latex}.items():
            if path:
                write_text(path, comparison.to_text(kind))
        if page:
            page.write(comparison, scoring.extracts)
    if problems:
        raise BatchError(problems)
