from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import file_option, output_option
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import HeldoutFlags, RunFlags

NONE_PASSED = 1


def run(
    vectors: Annotated[str, typer.Argument(help="A vector file in any format, or hf:org/name.")],
    scoring: RunFlags,
    heldout: HeldoutFlags,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Save the choice: a .npz file, or a folder for a tokenizer model."
        ),
    ] = None,
    max_loss: Annotated[float, typer.Option(help="The most of the overall score that may be lost.")] = 0.01,
    min_overlap: Annotated[float, typer.Option(help="The least share of neighbours to keep.")] = 0.75,
    corpus: Annotated[Path | None, file_option("Your own text, to try smaller vocabularies on.")] = None,
    try_all: Annotated[
        bool, typer.Option("--try-all", help="Score every variant, for a full chart.")
    ] = False,
    json: Annotated[Path | None, output_option("Save every variant's size and loss as JSON.")] = None,
    report: Annotated[Path | None, output_option("Write a report with a chart: .html or .md.")] = None,
) -> None:
    """Find the smallest copy of a model that is provably as good."""
    from wvbench.analysis.shrink import run_search
    from wvbench.analysis.shrink.judge import Limits
    from wvbench.io.corpus import CorpusText
    from wvbench.render.blocks import Line
    from wvbench.render.terminal import show
    from wvbench.running.naming import one_model

    page, limits = ReportFlags(report).build(), Limits(max_loss, min_overlap)
    text = CorpusText(corpus) if corpus else None
    if text is None and heldout.heldout:
        text = CorpusText(heldout.heldout, **heldout.reading())
    outcome = run_search(one_model(vectors, scoring.reading), scoring, limits, text, output, try_all)
    show(outcome.view())
    if output:
        show([Line(f"Wrote {output}." if outcome.chosen else f"Nothing was written to {output}.")])
    if json:
        outcome.save(json)
    if page:
        page.write(outcome)
    if not outcome.chosen:
        raise typer.Exit(NONE_PASSED)
