from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import file_option
from wvbench.cli.loading import LoadFlags
from wvbench.cli.reporting import ReportFlags


def run(
    old: Annotated[str, typer.Argument(help="The earlier vectors, or their saved result.")],
    new: Annotated[str, typer.Argument(help="The later ones.")],
    reading: LoadFlags,
    words: Annotated[Path | None, file_option("Terms to report on one by one, each on a line.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sample on which neighbours are compared.")] = 0,
    json: Annotated[
        Path | None, file_option("Save the diff, with every added and lost word, as JSON.")
    ] = None,
    report: Annotated[Path | None, file_option("Write a report: .html or .md.")] = None,
    template: Annotated[Path | None, typer.Option(help="Your own templates for it.", metavar="DIR")] = None,
) -> None:
    """Show what changed between two versions of a model."""
    from wvbench.analysis.diff import diff_models
    from wvbench.core.errors import WvbenchError
    from wvbench.render.terminal import show
    from wvbench.running.naming import gather

    if reading.vocab:
        raise WvbenchError("--vocab would give both matrices one word order; put each one's list beside it")
    page = ReportFlags(report, template).build()
    given = {name: value for name, value in vars(reading).items() if value is not None}
    changes = diff_models(gather([old, new], given), words or (), seed)
    show(changes.view())
    if json:
        changes.save(json)
    if page:
        page.write(changes)
