"""Package data, digests and atomic writes."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from wvbench.core.errors import WvbenchError

StrPath = str | os.PathLike[str]


def package_data(name: Literal["suites", "reports", "baselines"]) -> Path:
    """A folder of package data, in a checkout or in an installed wheel."""
    package = Path(__file__).parents[1]
    if name == "baselines":
        return package.parent / "reference_models" / name
    return package / "data" / name if (package / "data").is_dir() else package.parent / name


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block finishes."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # /dev/stdout or a pipe cannot be replaced
            yield target
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{secrets.token_hex(4)}.{target.name[-100:]}")
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WvbenchError(f"{path}: cannot be written: {error.strerror or error}") from error


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def read_text(path: StrPath) -> str:
    """A UTF-8 file's text, without its byte-order mark and with every line ending in \\n."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise WvbenchError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise WvbenchError(f"{path}: line {line} is not UTF-8 text; save the file as UTF-8") from error


def write_json(path: StrPath, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
