"""Write vectors in the format that a file's extension names."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.vectors import Vectors
from wvbench.formats import registry
from wvbench.formats.faults import naming
from wvbench.formats.names import training_record
from wvbench.formats.readers import fasttext, projector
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
_WRITABLE = [*dict.fromkeys(_EXTENSIONS.values()), "fasttext"]


def check_writable(path: StrPath, format: str | None = None) -> str:
    """The format that `path` asks for. Call it before long work, to fail early on a bad name."""
    target = Path(path)
    if target.is_dir():
        raise WvbenchError(f"{path}: is a folder; name the file to write")
    extension = Path(target.stem).suffix if target.suffix.lower() in ENCODERS else target.suffix
    if format is not None and format not in _WRITABLE:
        raise unknown("output format", format, _WRITABLE)
    if format is None and extension.lower() not in _EXTENSIONS:
        raise WvbenchError(f"{path}: its extension names no format; use one of {', '.join(_EXTENSIONS)}")
    format = format or _EXTENSIONS[extension.lower()]
    if format == "projector" and target.suffix.lower() in ENCODERS:
        raise WvbenchError(f"{path}: projector files cannot be compressed")
    return format


def output_format(vectors: Vectors, path: StrPath, format: str | None = None) -> str:
    """The format that `save` writes: a .bin is fastText's if that keeps the model's n-grams."""
    chosen = check_writable(path, format)
    return "fasttext" if not format and chosen == "word2vec-binary" and fasttext.holds(vectors) else chosen


def output_files(path: StrPath, format: str | None = None) -> list[Path]:
    """Every file that `save` may write or replace."""
    labels = [projector.labels_path(Path(path))] if check_writable(path, format) == "projector" else []
    return [Path(path), *labels, training_record(path)]


def save(vectors: Vectors, path: StrPath, *, format: str | None = None) -> None:
    """Write the vectors atomically, with `vectors.training` beside them as `<path>.training.json`.

    Args:
        vectors: What to write. A word that the format cannot hold is refused.
        path: Its extension picks the format: .txt or .vec, .bin, .npz, .parquet, or .tsv for a projector
            pair. A further .gz, .bz2, .xz or .zst compresses the file.
        format: The format's name, when the extension should not decide.
    """
    target, format = Path(path), output_format(vectors, path, format)
    writer = registry.built_in(format)
    with naming(path):
        if not vectors.words:
            raise WvbenchError("there are no words to write")
        refuse_words(vectors.words, writer.UNWRITABLE, format)
    with files.atomic(target) as draft, _compressing(draft, target.suffix.lower()) as plain:
        writer.write(vectors, plain)
        if format == "projector":
            writer.write_labels(vectors, target)
    if vectors.training is not None:
        files.write_text(training_record(target), json.dumps(dict(vectors.training), indent=2) + "\n")
    elif training_record(target).is_file():  # it describes the vectors that were just replaced
        training_record(target).unlink()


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
