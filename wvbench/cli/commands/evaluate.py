from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import output_option
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import OutFolder, RunFlags, WorkerFlags
from wvbench.core.errors import BatchError, WvbenchError


def run(
    vectors: Annotated[
        list[str], typer.Argument(help="Vector files, folders, or hf:org/name. NAME=PATH names one.")
    ],
    scoring: RunFlags,
    workers: WorkerFlags,
    reporting: ReportFlags,
    json: Annotated[
        Path | None, output_option("Save the result; for several models, a list of them.")
    ] = None,
    out: OutFolder = None,
) -> None:
    """Score vectors on built-in suites, your own files or held-out text."""
    from wvbench.analysis.compare import Comparison
    from wvbench.io.files import write_json
    from wvbench.render.blocks import Line, signature
    from wvbench.render.terminal import show
    from wvbench.results import Result
    from wvbench.running.batch import score_all
    from wvbench.running.naming import gather

    page = reporting.build()
    problems: list[WvbenchError] = []
    models = gather(vectors, scoring.reading, problems, outputs=[json, out])
    several = len(models) > 1

    def show_result(result: Result) -> None:
        *scores, protocol = result.view(brief=several)
        show([*scores, Line() if several else protocol])

    scoring = replace(scoring, workers=workers.build(), out=out, extract=page.words if page else None)
    batch = score_all(models, scoring, show_result)
    if several:
        show(dict.fromkeys(signature(result.protocol) for result in batch.results))
    if json and batch.results:
        saved = [result.to_dict() for result in batch.results]
        write_json(json, saved if several else saved[0])
    if page and batch.results:
        page.write(Comparison(batch.results), batch.extracts)
    if problems := problems + batch.problems:
        raise BatchError(problems)
