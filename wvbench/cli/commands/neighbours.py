from typing import Annotated

import typer

from wvbench.cli.loading import LoadFlags
from wvbench.cli.scoring import Count, LookupFlags


def run(
    vectors: Annotated[str, typer.Argument(help="A vector file in any format, or hf:org/name.")],
    words: Annotated[list[str], typer.Argument(help="One word or more.")],
    protocol: LookupFlags,
    reading: LoadFlags,
    count: Count = 10,
) -> None:
    """Show the nearest neighbours of words."""
    from wvbench.analysis.queries import ranked
    from wvbench.core.lookup import Lookup
    from wvbench.render.answers import answers_view
    from wvbench.render.terminal import show

    lookup = Lookup(reading.load(vectors), protocol.build())
    columns = {f"near {word}": ranked(lookup, [word] * 3, "nearest", count) for word in words}
    show(answers_view(columns, lookup.protocol))
