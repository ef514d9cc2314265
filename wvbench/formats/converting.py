"""Rewrite vectors in another format."""

import numpy as np

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.vectors import TokenComposer, Vectors, unit_rows
from wvbench.formats import registry
from wvbench.formats.writing import unwritable_rows


def prepare(
    vectors: Vectors, format: str, *, normalise: bool, limit: int | None, skip_unwritable: bool
) -> Vectors:
    """The words and rows to write in the format."""
    if format == "model2vec" and isinstance(vectors.composer, TokenComposer):
        if limit is not None:
            raise WvbenchError(
                "--limit cannot cut a model that keeps its tokenizer; write a file such as .npz"
            )
        return vectors.composer.with_matrix(unit_rows(vectors.matrix)) if normalise else vectors
    if format == "model2vec":
        return vectors  # `save` says why it cannot be written
    words = dict(enumerate(vectors.words))
    if isinstance(vectors.composer, TokenComposer):
        whole = vectors.composer.whole_words()
        # GPT-2's "king" is a fragment and "Ġking" is the word, which no reader of the new file would know.
        if any(words[row] != word for row, word in whole.items()):
            words = whole
            warn(f"only the {len(whole):,} tokens that are whole words are written, decoded")
    if vectors.composer and words and format != "fasttext":
        warn(f"the {format} format has no subwords, so unseen words will not be composed from the new file")
    if skip_unwritable:
        rows, pattern = list(words), registry.built_in(format).UNWRITABLE
        if skipped := [words.pop(rows[place]) for place in unwritable_rows(list(words.values()), pattern)]:
            warn(f"left out {len(skipped):,} words that {format} cannot hold, such as {skipped[0][:80]!r}")
    rows = list(words)[:limit]
    if not rows:
        raise WvbenchError(f"{vectors.name}: there are no words to write")
    matrix = vectors.matrix[: len(rows)] if rows[-1] == len(rows) - 1 else vectors.matrix[np.array(rows)]
    return Vectors(
        [words[row] for row in rows],
        unit_rows(matrix) if normalise else matrix,
        composer=vectors.composer if format == "fasttext" else None,
        training=vectors.training,
    )
