from pathlib import Path
from typing import Annotated

import typer

from wvbench.cli.flags import file_option
from wvbench.cli.loading import LoadFlags
from wvbench.core.errors import WvbenchError, printable
from wvbench.core.precisions import Precision, Reduction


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
    corpus: Annotated[
        Path | None, file_option("With --limit, keep the words that this text uses most.")
    ] = None,
    dim: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep N dimensions.")] = None,
    reduction: Annotated[Reduction, typer.Option(help="How --dim drops the others.")] = "pca",
    precision: Annotated[
        Precision, typer.Option(help="How a .npz file or a folder stores each value.")
    ] = "float32",
    skip_unwritable: Annotated[
        bool, typer.Option("--skip-unwritable", help="Leave out words that the output format cannot hold.")
    ] = False,
) -> None:
    """Write vectors in another format, or with fewer words, dimensions or bits."""
    from wvbench.formats import converting, saving

    if corpus and not limit:
        raise WvbenchError("--corpus chooses which words to keep; say how many with --limit N")
    if reduction != "pca" and not dim:
        raise WvbenchError("--reduction needs the number of dimensions to keep: --dim N")
    vectors = reading.load(source)
    if dim or corpus:
        from wvbench.analysis.shrink.converting import reduced

        vectors = reduced(vectors, dim, reduction, limit, corpus)
    format = saving.output_format(vectors, output, to, precision)
    vectors = converting.prepare(
        vectors, format, normalise=normalise, limit=limit, skip_unwritable=skip_unwritable
    )
    saving.save(vectors, output, format=format, precision=precision)
    if output.is_file() or output.is_dir():  # and not a pipe, which may be stdout itself
        print(f"Wrote {len(vectors):,} words x {vectors.dim} to {printable(str(output))} as {format}.")
