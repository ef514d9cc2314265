"""Write vectors in the format that a file's extension names."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.precisions import Precision
from wvbench.core.vectors import TokenComposer, Vectors
from wvbench.formats import registry
from wvbench.formats.faults import naming
from wvbench.formats.names import training_record
from wvbench.formats.readers import fasttext, npz
from wvbench.formats.tokenizer_model import write_model2vec
from wvbench.formats.writing import refuse_words
from wvbench.io import files
from wvbench.io.compression import ENCODERS
from wvbench.io.files import StrPath

_EXTENSIONS = {
    ".txt": "word2vec-text",
    ".vec": "word2vec-text",
    ".bin": "word2vec-binary",
    ".npz": "npz",
    ".parquet": "parquet",
    ".tsv": "projector",
}
_WRITABLE = [*dict.fromkeys(_EXTENSIONS.values()), "fasttext", "model2vec"]
_PRECISIONS = {"npz": get_args(Precision), "model2vec": ("float32", "float16", "int8")}


def check_writable(path: StrPath, format: str | None = None, precision: Precision = "float32") -> str:
    """The format that `path` asks for. Call it before long work, to fail early on a bad name."""
    target = Path(path)
    if format is not None and format not in _WRITABLE:
        raise unknown("output format", format, _WRITABLE)
    if target.is_dir() and format != "model2vec":
        raise WvbenchError(f"{path}: is a folder; name the file to write")
    format = format or _format_of_extension(target)
    if format is None:
        raise WvbenchError(f"{path}: its extension names no format; use one of {', '.join(_EXTENSIONS)}")
    if format == "projector" and target.suffix.lower() in ENCODERS:
        raise WvbenchError(f"{path}: projector files cannot be compressed")
    if precision not in _PRECISIONS.get(format, ("float32",)):
        raise WvbenchError(f"{path}: {format} cannot hold {precision} values; write a .npz file")
    return format


def names_folder(path: StrPath, format: str | None = None) -> bool:
    """Whether a model with a tokenizer would be saved there as a folder."""
    return format == "model2vec" or (format is None and _format_of_extension(Path(path)) is None)


def _format_of_extension(target: Path) -> str | None:
    extension = Path(target.stem).suffix if target.suffix.lower() in ENCODERS else target.suffix
    return _EXTENSIONS.get(extension.lower())


def output_format(
    vectors: Vectors, path: StrPath, format: str | None = None, precision: Precision = "float32"
) -> str:
    """The format that `save` writes. A .bin keeps n-grams, and a folder keeps a tokenizer."""
    if isinstance(vectors.composer, TokenComposer) and names_folder(path, format):
        format = "model2vec"
    chosen = check_writable(path, format, precision)
    return "fasttext" if not format and chosen == "word2vec-binary" and fasttext.holds(vectors) else chosen


def save(
    vectors: Vectors, path: StrPath, *, format: str | None = None, precision: Precision = "float32"
) -> None:
    """Write the vectors atomically, with `vectors.training` beside them as `<path>.training.json`.

    Args:
        vectors: What to write. A word that the format cannot hold is refused.
        path: Its extension picks the format: .txt or .vec, .bin, .npz, .parquet, or .tsv for a projector
            pair. A further .gz, .bz2, .xz or .zst compresses the file. A model with a tokenizer and
            a path with no such extension give a model2vec folder.
        format: The format's name, when the extension should not decide.
        precision: How each value is stored. Only .npz files and model2vec folders take other than float32.
    """
    target, format = Path(path), output_format(vectors, path, format, precision)
    if format == "model2vec":
        write_model2vec(vectors, target, precision)
    else:
        _write_file(vectors, target, format, precision)
    write_training_record(vectors, target)


def write_training_record(vectors: Vectors, target: Path) -> None:
    """Beside the vectors that were saved at `target`."""
    if vectors.training is not None:
        files.write_text(training_record(target), json.dumps(dict(vectors.training), indent=2) + "\n")
    elif training_record(target).is_file():  # it describes the vectors that were just replaced
        training_record(target).unlink()


def _write_file(vectors: Vectors, target: Path, format: str, precision: Precision) -> None:
    writer = registry.built_in(format)
    with naming(target):
        if not vectors.words:
            raise WvbenchError("there are no words to write")
        refuse_words(vectors.words, writer.UNWRITABLE, format)
    with files.atomic(target) as draft, _compressing(draft, target.suffix.lower()) as plain:
        if format == "npz":
            npz.write(vectors, plain, precision)
        else:
            writer.write(vectors, plain)
        if format == "projector":
            writer.write_labels(vectors, target)


@contextmanager
def _compressing(draft: Path, suffix: str) -> Iterator[Path]:
    if suffix not in ENCODERS:
        yield draft
        return
    with tempfile.TemporaryDirectory(prefix=".wvbench-", dir=draft.parent) as folder:
        plain = Path(folder, "plain")
        yield plain
        with plain.open("rb") as stream, draft.open("wb") as file, ENCODERS[suffix](file) as packed:
            shutil.copyfileobj(stream, packed, 1 << 20)
