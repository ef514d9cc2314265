"""The files that saving vectors writes, and how to tell that an existing one is of the same kind."""

import zipfile
from pathlib import Path

from wvbench.formats import finding
from wvbench.formats.loading import load
from wvbench.formats.names import training_record
from wvbench.formats.readers import npz, projector
from wvbench.formats.saving import check_writable, names_folder
from wvbench.io.files import StrPath, read_text
from wvbench.io.outputs import Kind, Output, contents, json_kind
from wvbench.io.source import DiskSource

_QUICK_TO_LOAD = 1 << 20
_TOKENIZER_MODEL = {"model.safetensors", "tokenizer.json", "config.json", "modules.json"}
_RECORD = json_kind("a training record", "version", "corpus_sha256")


def vector_outputs(path: StrPath, format: str | None = None, source: StrPath | None = None) -> list[Output]:
    """What `save` writes or removes. `source` is the file that the vectors come from, if there is one."""
    if names_folder(path, format) and (format or (source and not Path(path).suffix)):
        return tokenizer_model_outputs(path)
    path, format = Path(path), check_writable(path, format)

    def is_record(record: Path) -> object:
        if source is not None and (carried := training_record(source)).is_file():
            return DiskSource(record).json() == DiskSource(carried).json() or _RECORD.found_at(record)
        return _RECORD.found_at(record)

    outputs = [
        Output(path, Kind(f"vectors as {format}", lambda found: _holds_vectors(found, format))),
        Output(training_record(path), Kind(_RECORD.name, is_record)),
    ]
    if format == "projector":
        labels = Kind(f"the word list of {path.name}", lambda found: _labels_rows(found, path))
        outputs.append(Output(projector.labels_path(path), labels))
    return outputs


def tokenizer_model_outputs(folder: StrPath) -> list[Output]:
    """What saving a trained model with a tokenizer writes."""
    model = Kind(
        "a model with a tokenizer", lambda found: contents(found) == _TOKENIZER_MODEL, is_folder=True
    )
    return [Output(Path(folder), model), Output(training_record(folder), _RECORD)]


def _holds_vectors(path: Path, format: str) -> bool:
    """A large file is judged by its start or its layout, and a small one by loading it."""
    found = finding.classify(DiskSource(path))
    if found != format and {found, format} != {"fasttext", "word2vec-binary"}:  # a .bin may be either
        return False
    if format == "projector":
        return projector.labels_path(path).is_file()
    if path.stat().st_size <= _QUICK_TO_LOAD:
        return len(load(path)) > 0
    if format == "npz":
        with zipfile.ZipFile(path) as archive:
            return {name.removesuffix(".npy") for name in archive.namelist()} in npz.LAYOUTS
    if format == "parquet":
        from pyarrow.parquet import read_schema

        return bool(read_schema(path).names == ["word", "vector"])
    return True


def _labels_rows(labels: Path, tensors: Path) -> bool:
    """Whether it has one label for each row of the tensors, and no further columns."""
    text = read_text(labels)
    with tensors.open("rb") as rows:
        return "\t" not in text and text.count("\n") == sum(1 for _ in rows)
