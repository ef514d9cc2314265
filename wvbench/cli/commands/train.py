import sys
from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import Force
from wvbench.cli.scoring import SuiteFlags
from wvbench.cli.training import CorpusArgument, CorpusFlags, ModelFlags
from wvbench.core.errors import printable


def run(
    corpus: CorpusArgument,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="Where to save; its extension picks the format.", metavar="FILE"),
    ],
    model: ModelFlags,
    preparation: CorpusFlags,
    suites: SuiteFlags,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last finished epoch.")] = False,
    force: Force = False,
) -> None:
    """Train skip-gram, CBOW or GloVe vectors on a corpus. Any --suite is scored after each epoch."""
    from reference_models import train

    vectors = train(
        corpus,
        output,
        resume=resume,
        force=force,
        suites=suites.load() if suites.suite else (),
        report=lambda line: print(printable(line), file=sys.stderr),
        **vars(model),
        **vars(preparation),
    )
    print(printable(f"saved {len(vectors):,} vectors x {vectors.dim} to {output}"))
