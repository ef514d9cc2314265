from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import file_option, output_option
from wvbench.cli.loading import LoadFlags
from wvbench.cli.protocol import ProtocolFlags
from wvbench.cli.reporting import ReportFlags
from wvbench.cli.scoring import HeldoutFlags, SuiteFlags


def run(
    vectors: Annotated[str, typer.Argument(help="A vector file in any format, or hf:org/name.")],
    suites: SuiteFlags,
    heldout: HeldoutFlags,
    protocol: ProtocolFlags,
    reading: LoadFlags,
    reporting: ReportFlags,
    corpus: Annotated[
        Path | None, file_option("Your own text, or a folder of it, to check coverage on.")
    ] = None,
    json: Annotated[Path | None, output_option("Save the findings and every measurement as JSON.")] = None,
) -> None:
    """Say why a score is low, and what to try."""
    from wvbench.analysis.diagnosis import diagnose
    from wvbench.analysis.diagnosis.view import tables
    from wvbench.render.blocks import Line
    from wvbench.render.terminal import show
    from wvbench.running.run import Run

    page, rules = reporting.build(), protocol.build()
    loaded = Run(suites.suite or (), suite_options=suites.options(), heldout=heldout.load()).loaded_suites
    model = reading.load(vectors)
    diagnosis = diagnose(model, loaded, rules, corpus=corpus)
    show(diagnosis.view())
    for group in tables(diagnosis, brief=True).values():
        show(block for table in group for block in (Line(), table))
    if json:
        diagnosis.save(json)
    if page:
        page.write(diagnosis, {model.name: page.words(model, rules)})
