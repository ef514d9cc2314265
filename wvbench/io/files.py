"""Package data, digests, atomic writes and locks."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


def is_stream(path: Path) -> bool:
    """Whether it is a device or a pipe, as /dev/stdout is, which is written to and never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Name the file in any error of the system's."""
    try:
        yield
    except OSError as error:
        raise WvbenchError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to. Only if the block finishes does it replace `path`, whose permissions stay."""
    with writing(path):
        if is_stream(Path(path)):
            with suppress(BrokenPipeError):  # its reader has seen enough
                yield Path(path)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = _hidden_beside(target, secrets.token_hex(4))
        try:
            if target.exists():
                draft.touch(0o600)  # the file may be private
            yield draft
            with suppress(FileNotFoundError, PermissionError):  # it is new, or its disk has no permissions
                shutil.copymode(target, draft)
                if hasattr(os, "chown"):
                    os.chown(draft, -1, target.stat().st_gid)
                    os.chown(draft, target.stat().st_uid, -1)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(path: StrPath, *, wait: bool) -> Iterator[None]:
    """Keep other runs from a file or folder. If one has it, wait or refuse. A lock ends with its process."""
    from filelock import FileLock, Timeout

    # A killed run leaves the marker behind, so it must not end like a result, which `*.json` would match.
    marker = _hidden_beside(Path(f"{os.path.realpath(path)}.lock"), "busy")
    lock = FileLock(marker)
    with writing(path):
        marker.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise WvbenchError(
                f"{path}: another run is writing to it; wait for that one, or choose another name"
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # a waiting run sees that the file is gone, and locks a new one
            marker.unlink()
        lock.release()


def _hidden_beside(path: Path, tag: str) -> Path:
    """The name is cut to fit, and keeps its extension."""
    return path.with_name(f".{tag}.{os.fsencode(path.name)[-200:].decode(errors='ignore')}")


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as draft:
        # A file name that is not UTF-8 holds lone surrogates, which are written as JSON would escape them.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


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
