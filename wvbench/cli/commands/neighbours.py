from typing import Annotated

import typer

from wvbench.cli.loading import LoadFlags
from wvbench.cli.protocol import LookupFlags
from wvbench.cli.scoring import Count


def run(
    vectors: Annotated[str, typer.Argument(help="A vector file in any format, or hf:org/name.")],
    words: Annotated[list[str], typer.Argument(help="One word or more.")],
    protocol: LookupFlags,
    reading: LoadFlags,
    count: Count = 10,
) -> None:
    """Show the nearest neighbours of words."""
    from wvbench.analysis.queries import answers_table, neighbours_of
    from wvbench.core.lookup import Lookup
    from wvbench.render.blocks import signature
    from wvbench.render.terminal import show

    lookup = Lookup(reading.load(vectors), protocol.build())
    found = zip(words, neighbours_of(lookup, words, count), strict=True)
    show([answers_table({f"near {word}": near for word, near in found}), signature(lookup.protocol)])
