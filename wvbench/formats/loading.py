"""What a user can name as vectors: a path, "hf:org/name", "encoder:org/name" or "baseline:NAME"."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from wvbench.core.baselines import random_like
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.vectors import Vectors
from wvbench.formats import finding, names, registry
from wvbench.formats.encoders import encoder_snapshot, load_encoder
from wvbench.formats.faults import naming
from wvbench.formats.options import Options
from wvbench.formats.tokenizer_model import TOKENIZER_FILES, is_sentencepiece
from wvbench.io import files, hub
from wvbench.io.addresses import BASELINE, ENCODER, HUB, SCHEMES
from wvbench.io.files import StrPath
from wvbench.io.source import DiskSource, Source

_BASELINES = ("random", "skipgram", "cbow")
_SELF_CONTAINED = (
    "archive",
    "fasttext",
    "finalfusion",
    "floret-table",
    "glove-text",
    "magnitude",
    "word2vec-binary",
    "word2vec-text",
)


def load(
    source: StrPath,
    *,
    format: str | None = None,
    vocab: StrPath | None = None,
    member: str | None = None,
    tensor: str | None = None,
    encoding: str | None = None,
    layer: int | None = None,
    device: str = "cpu",
) -> Vectors:
    """Read a file, folder or archive, a hub model, an encoder or a bundled baseline.

    Each option is needed only where the choice is not plain, and an error then asks for it.

    Args:
        source: A path, "hf:org/name", "encoder:org/name", "encoder:FOLDER" or "baseline:NAME".
        format: The format's name, when the content should not decide.
        vocab: The word list of a matrix that has no words.
        member: The file to take from an archive, folder or hub repository.
        tensor: The matrix to take from a file that has several.
        encoding: The encoding of the words, such as "latin-1", if it is not UTF-8.
        layer: For an encoder, the layer whose mean stands in place of the model's own output.
        device: Where an encoder runs: "cpu", "cuda" or "cuda:N".
    """
    address = os.fspath(source)
    if address.startswith(BASELINE):
        return _load_baseline(address)
    if address.startswith(ENCODER):
        with naming(address):
            return load_encoder(*_encoder_place(address), model_name(address), layer, device)
    options = Options(format, vocab, member, tensor, encoding)
    if format is not None:
        registry.named(format)
    with naming(address), _opened(address) as opened:
        vectors = finding.read(opened, options)
    if address.startswith(HUB) and not member:
        vectors.name = model_name(address)
    vectors.training = _training(names.training_record(_path(address)))
    return vectors


def model_name(source: StrPath) -> str:
    """What a source is called before it is read."""
    address = os.fspath(source)
    if address.startswith(ENCODER) and _path(place := address.removeprefix(ENCODER)).is_dir():
        return ENCODER + model_name(_path(place))
    if address.startswith(SCHEMES):
        return address.removeprefix(HUB)
    return names.stem(Path(os.path.abspath(address)).name)  # noqa: PTH100 (a link keeps its own name)


def source_files(source: StrPath, **options: Any) -> dict[str, Path]:
    """Every local file whose content can decide what `load` returns, by the part that it plays.

    The parts are "vectors", "vocab" and "training", and for any other file its name, which is what `load`
    finds it by. Local vectors are not read. A hub model is, since that is what fetches its files.
    """
    address, wanted = os.fspath(source), Options(**options)
    if address.startswith(BASELINE):
        return source_files(_baseline_file(address))
    with naming(address):
        if address.startswith(ENCODER):
            place, revision = _encoder_place(address)
            root: Source = DiskSource(
                Path(place) if Path(place).is_dir() else encoder_snapshot(place, revision)
            )
        elif address.startswith(HUB):
            root = hub.repository(address.removeprefix(HUB))
            finding.read(root, wanted)
        else:
            root = DiskSource(_path(address))
        if root.is_folder:
            parts = {f"inside:{name}": file for name, file in root.walk()}
        else:
            parts = {"vectors": root} | {f"beside:{file.name}": file for file in _companions(root, wanted)}
    named = {"training": names.training_record(_path(address)), "vocab": Path(wanted.vocab or "")}
    found = {part: file.path for part, file in parts.items() if file.path}
    return found | {part: path for part, path in named.items() if path.is_file()}


def find_models(folder: StrPath) -> list[Path]:
    """The folder if it is one model, or else its entries that are models or look meant as such."""
    root = DiskSource(Path(folder))
    with naming(folder):
        if not root.is_folder or registry.recognise(root):
            return [Path(folder)]
        return [Path(folder, entry.name) for entry in finding.candidates(root) if _is_model(entry)]


def holds_vectors(path: StrPath) -> bool:
    """Whether a small file loads, or a large one starts as vectors or an archive does."""
    if Path(path).stat().st_size > 1 << 20:
        return finding.classify(DiskSource(Path(path))) is not None
    with suppress(WvbenchError):
        return load(path).dim > 1
    return False


def _is_model(entry: Source) -> bool:
    if finding.classify(entry):
        return True
    if entry.is_folder:
        return len(list(islice(finding.models_in(entry), 2))) == 1
    if not names.suggests_vectors(entry.name):
        return False
    owners = [file for file in entry.parent.entries.values() if names.word_list_rank(entry.name, file.name)]
    return all(finding.classify(owner) in (None, *_SELF_CONTAINED) for owner in owners)


def _companions(file: Source, options: Options) -> list[Source]:
    format = finding.classify(file)
    if format in _SELF_CONTAINED and options.format in (None, format):
        return []
    return [
        other
        for name, other in file.parent.entries.items()
        if not other.is_folder
        and name != file.name
        and (
            name.startswith(f"{names.stem(file.name)}.")
            or names.word_list_rank(name, file.name) is not None
            or name in (*TOKENIZER_FILES, "strings.json", "key2row", "vectors.cfg")
            or is_sentencepiece(other)
        )
    ]


def _path(address: str) -> Path:
    return Path(os.path.expanduser(address))  # noqa: PTH111 (pathlib's raises on a name such as "~draft.txt")


@contextmanager
def _opened(address: str) -> Iterator[Source]:
    path = _path(address)
    if address.startswith(HUB):
        yield hub.repository(address.removeprefix(HUB))
    elif not address or not path.exists():
        raise WvbenchError("no such file or folder")
    elif path.is_fifo():  # a pipe can be read only once
        with path.open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            piped = DiskSource(Path(copy.name))
            yield Source(path.name, opener=piped.open, size=piped.size)
    else:
        yield DiskSource(path)


def _encoder_place(address: str) -> tuple[str, str | None]:
    """An encoder's folder, or its repository and revision."""
    place = address.removeprefix(ENCODER)
    if place and _path(place).is_dir():
        return str(_path(place)), None
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@.+)?", place) or _path(place).exists():
        raise WvbenchError("it is neither a folder nor the name of a hub model, such as org/name")
    name, _, revision = place.partition("@")
    return name, revision or None


def _baseline_file(address: str) -> Path:
    name = address.removeprefix(BASELINE)
    if name not in _BASELINES:
        raise unknown("baseline", name, _BASELINES)
    return files.package_data("baselines") / f"{'skipgram' if name == 'random' else name}.npz"


def _load_baseline(address: str) -> Vectors:
    vectors = load(_baseline_file(address))
    if address == "baseline:random":
        vectors = random_like(vectors)
    vectors.name = address
    return vectors


def _training(record: Path) -> dict[str, Any] | None:
    if not record.is_file():
        return None
    settings = DiskSource(record).json()
    if not isinstance(settings, dict):
        raise WvbenchError(f"{record}: it must hold a JSON object")
    return settings
