from typing import Annotated

import typer

from wvbench.cli.loading import LoadFlags
from wvbench.cli.scoring import Count, LookupFlags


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
    from wvbench.analysis.queries import ranked
    from wvbench.core.lookup import Lookup
    from wvbench.render import figures
    from wvbench.render.answers import answers_view
    from wvbench.render.terminal import show
    from wvbench.results import METHODS

    lookup = Lookup(reading.load(vectors), protocol.build())
    columns = {figures.metric(method): ranked(lookup, [a, b, c], method, count) for method in METHODS}
    show(answers_view(columns, lookup.protocol))
