from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.loading import LoadFlags
from wvbench.cli.scoring import ProbeFlags, ProtocolFlags, SuiteFlags


def run(
    vectors: Annotated[list[str], typer.Argument(help="Vector files in any format, or hf:org/name.")],
    suites: SuiteFlags,
    protocol: ProtocolFlags,
    probes: ProbeFlags,
    loading: LoadFlags,
    json: Annotated[Path | None, typer.Option(help="Save the result here.", metavar="FILE")] = None,
) -> None:
    """Score vectors on similarity, analogy and probe suites."""
    from wvbench.evaluation import evaluate
    from wvbench.render.terminal import result_view, show

    loaded = suites.load()
    for source in vectors:
        result = evaluate(loading.load(source), loaded, protocol.build(), **vars(probes))
        show(result_view(result))
        if json:
            result.save(json)
