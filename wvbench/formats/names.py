"""What file names say. Content decides a format; names only say which files belong together."""

import re
from collections.abc import Iterable
from pathlib import Path

from wvbench.io.files import StrPath

_PACKING = "gz|bz2|xz|zst|zstd|zip|tar|tgz|tbz2|txz"
_FORMATS = (
    "txt|vec|vecs|vectors|emb|bin|w2v|ftz|floret|kv|model|wordvectors|pkl|pickle|npy|npz|pt|pth|ckpt|"
    "safetensors|parquet|csv|tsv|h5|hdf5|fifu|magnitude"
)
_EXTENSIONS = re.compile(rf"(?<=.)(\.({_FORMATS}|{_PACKING}))+$", re.IGNORECASE)
_DOCUMENTATION = re.compile(
    r"\..*|__MACOSX|__pycache__|(readme|licen[cs]e|copying|notice|changelog)([-._].*)?|.*\.(json|md)|"
    r"(results?|scores|metrics|history|log|leaderboard|summary)\.[ct]sv",
    re.IGNORECASE,
)
_SIDECAR = re.compile(rf"(.+?)(\.(wv|dv|docvecs|trainables))*\.\w+\.np[yz](\.({_PACKING}))?")
_OTHER_TEXT = re.compile(r"notes?|corpus|requirements|merges|logs?|(sha\d*|md5|check)sums?", re.IGNORECASE)
_LIST_EXTENSIONS = re.compile(rf"(\.(txt|tsv|csv|json|npy|lst|pkl|pickle))?(\.({_PACKING}))?$", re.IGNORECASE)
_LIST_MARK = re.compile(
    r"vocab(ulary)?|word(s|_?list|_?(2|to)?_?(index|idx|ids?))|(id|idx|index)_?(2|to)?_?word|"
    r"tokens|labels|meta(data)?|keys|itos|stoi"
)
_MATRIX_MARK = re.compile(r"vectors?|vecs|tensors?|embeddings?|matrix|weights")


def stem(name: str) -> str:
    """The name without the extensions of its format and compression."""
    return _EXTENSIONS.sub("", name)


def training_record(path: StrPath) -> Path:
    return Path(f"{Path(path)}.training.json")


def is_documentation(name: str) -> bool:
    """Whether it is hidden, or the kind of file that describes vectors."""
    return bool(_DOCUMENTATION.fullmatch(name))


def sidecar_owners(name: str) -> list[str]:
    """The names of the gensim files from which this one could be an array."""
    match = _SIDECAR.fullmatch(name)
    return [match[1], f"{match[1]}.gz"] if match else []


def is_word_list(name: str) -> bool:
    return bool(_LIST_MARK.search(name.lower()))


def is_pickled_word_list(name: str, neighbours: Iterable[str]) -> bool:
    """Whether it is named as the word list of a matrix beside it. By content it would pass for a model."""
    if not name.endswith((".pkl", ".pickle")) or suggests_vectors(name):
        return False
    matrices = [
        other for other in neighbours if other.endswith((".npy", ".npz", ".pt", ".pth", ".safetensors"))
    ]
    return any(word_list_rank(name, matrix) is not None for matrix in matrices)


def suggests_vectors(name: str) -> bool:
    words = re.split(r"[\W_]+", stem(name))
    is_list = is_word_list(name) and not _MATRIX_MARK.search(name.lower())
    return stem(name) != name and not is_list and not _OTHER_TEXT.fullmatch(words[-1])


def word_list_rank(name: str, matrix: str) -> int | None:
    """How plainly `name` is the word list of the file `matrix`: 0 is the plainest, and None is not at all."""
    listed, matrix_stem = _LIST_EXTENSIONS.sub("", name.lower(), count=1), stem(matrix).lower()
    if name == matrix or name.startswith("."):
        return None
    if listed == matrix_stem:
        return 2
    marks = list(_LIST_MARK.finditer(listed))
    if not marks:
        return None
    owner = _parts(listed[: marks[-1].start()] + " " + listed[marks[-1].end() :])
    if owner in (_parts(matrix_stem), _parts(matrix.lower()), _parts(_MATRIX_MARK.sub(" ", matrix_stem))):
        return 0 if owner else 1
    if owner == _parts(matrix_stem)[: len(owner)]:
        return 3 if owner else 4
    return None


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)
