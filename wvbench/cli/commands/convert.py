from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.loading import LoadFlags
from wvbench.core.errors import printable


def run(
    source: Annotated[str, typer.Argument(metavar="VECTORS", help="A file, a folder or hf:org/name.")],
    output: Annotated[
        Path,
        typer.Argument(
            metavar="OUTPUT",
            help="The file to write: .txt, .vec, .bin, .npz, .parquet, .tsv for the projector, or a folder.",
        ),
    ],
    reading: LoadFlags,
    to: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="The output format, if not the extension's.")
    ] = None,
    normalise: Annotated[
        bool, typer.Option("--normalise", "--normalize", help="Scale every vector to length 1.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep the first N words.")] = None,
    skip_unwritable: Annotated[
        bool, typer.Option("--skip-unwritable", help="Leave out words that the output format cannot hold.")
    ] = False,
) -> None:
    """Write vectors in another format."""
    from wvbench.formats import converting, saving

    vectors = reading.load(source)
    format = saving.output_format(vectors, output, to)
    vectors = converting.prepare(
        vectors, format, normalise=normalise, limit=limit, skip_unwritable=skip_unwritable
    )
    saving.save(vectors, output, format=format)
    if output.is_file() or output.is_dir():  # and not a pipe, which may be stdout itself
        print(f"Wrote {len(vectors):,} words x {vectors.dim} to {printable(str(output))} as {format}.")
