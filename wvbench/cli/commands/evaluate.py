from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import output_option
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import OutFolder, ScoringFlags, WorkerFlags
from wvbench.core.errors import BatchError, WvbenchError


def run(
    vectors: Annotated[
        list[str], typer.Argument(help="Vector files in any format, folders, or hf:org/name.")
    ],
    flags: ScoringFlags,
    workers: WorkerFlags,
    reporting: ReportFlags,
    json: Annotated[
        Path | None, output_option("Save the result; for several models, a list of them.", results=True)
    ] = None,
    out: OutFolder = None,
) -> None:
    """Score vectors on similarity, analogy and probe suites."""
    from wvbench.analysis.comparison import Comparison
    from wvbench.render.terminal import result_view, show
    from wvbench.results import Result, write_json
    from wvbench.running.inputs import gather

    page = reporting.build()
    problems: list[WvbenchError] = []
    inputs = gather(vectors, problems, flags.reading.member)

    def show_result(result: Result) -> None:
        show(result_view(result, sections=len(inputs) == 1))
        print(end="\n" * (len(inputs) > 1))

    scoring = flags.build(workers=workers.build(), out=out, extract=page and page.words)
    results = scoring.results(inputs, problems, show_result)
    if json and results:
        saved = [result.to_dict() for result in results]
        write_json(json, saved if len(inputs) > 1 else saved[0])
    if page and results:
        page.write(Comparison(results), scoring.extracts)
    if problems:
        raise BatchError(problems)
