"""TensorBoard's projector pair, and any other text of bare numbers with its labels beside it."""

from pathlib import Path

from wvbench.core.vectors import Vectors
from wvbench.formats import lines, word_lists
from wvbench.formats.options import Options
from wvbench.formats.writing import write_lines
from wvbench.io import files
from wvbench.io.source import Source

# The projector skips blank lines, and a byte-order mark is not part of a file's first word.
UNWRITABLE = r"[\t\n\r\x00]|^\s*\Z|^\ufeff"


def matches(source: Source) -> bool:
    rows = lines.sample(source.head)
    firsts = [row.split()[0] for row in rows]
    counts = [lines.trailing_numbers(row.rstrip(b"-+eE")) for row in rows]
    if not all(map(lines.NUMBER.fullmatch, firsts)) or 2 * sum(map(bool, counts)) <= len(rows):
        return False
    if source.name.endswith(".tsv") and source.parent.find(labels_path(Path(source.name)).name):
        return True
    if 2 * sum(not first.isalnum() for first in firsts) > len(firsts):
        return max(counts) > 1
    # A first column of distinct whole numbers is keys.
    return len(set(firsts)) < len(firsts) and min(counts) > 1 and bool(word_lists.beside(source))


def read(source: Source, options: Options) -> Vectors:
    matrix = lines.read_lines(source, labelled=False).matrix
    return Vectors(word_lists.word_list(source, options, [len(matrix)]), matrix)


def write(vectors: Vectors, path: Path) -> None:
    with path.open("wb") as file:
        write_lines(file, vectors.matrix, "\t")


def labels_path(tensors: Path) -> Path:
    """tensors.tsv goes with metadata.tsv, and X_tensor.tsv or X.tsv with X_metadata.tsv."""
    name = "" if tensors.stem == "tensors" else tensors.stem.removesuffix("_tensor") + "_"
    return tensors.with_name(f"{name}metadata.tsv")


def write_labels(vectors: Vectors, tensors: Path) -> None:
    files.write_text(labels_path(tensors), "\n".join(vectors.words) + "\n")
