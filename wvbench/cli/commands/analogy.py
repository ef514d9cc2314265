from typing import Annotated

import typer

from wvbench.cli.loading import LoadFlags
from wvbench.cli.protocol import LookupFlags
from wvbench.cli.scoring import Count


def run(
    vectors: Annotated[str, typer.Argument(help="A vector file in any format, or hf:org/name.")],
    a: Annotated[str, typer.Argument(help="As in: man")],
    b: Annotated[str, typer.Argument(help="As in: king")],
    c: Annotated[str, typer.Argument(help="As in: woman")],
    protocol: LookupFlags,
    reading: LoadFlags,
    count: Count = 10,
) -> None:
    """Answer: A is to B as C is to what?"""
    from wvbench.analysis.queries import answers_table, answers_to
    from wvbench.core.lookup import Lookup
    from wvbench.render.blocks import signature
    from wvbench.render.terminal import show

    lookup = Lookup(reading.load(vectors), protocol.build())
    columns = {
        method: answers_to(lookup, [a, b, c], method.lower(), count) for method in ("3CosAdd", "3CosMul")
    }
    show([answers_table(columns), signature(lookup.protocol)])
