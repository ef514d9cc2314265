"""A Hugging Face repository as a folder whose files are fetched only when they are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.io.source import DiskSource, Source


class HubFile(Source):
    is_remote = True

    def __init__(self, repository: str, revision: str | None, path: str, size: int | None) -> None:
        super().__init__(PurePosixPath(path).name, opener=self.random_access, size=size)
        self._address = repository, revision, path

    @contextmanager
    def local(self) -> Iterator[Path]:
        from huggingface_hub import hf_hub_download

        repository, revision, path = self._address
        try:
            self.path = self.path or Path(hf_hub_download(repository, path, revision=revision))
        except Exception as error:  # its errors share no base class
            raise WvbenchError(f"{path} cannot be fetched: {reason(error)}") from error
        yield self.path

    def random_access(self) -> IO[bytes]:
        with self.local() as path:
            return path.open("rb")


def repository(address: str) -> Source:
    """The files of "org/name" or "org/name@revision"; without a network, those fetched earlier."""
    with needs_extra("hub", "reading from the Hugging Face hub"):
        from huggingface_hub import model_info

    name, _, revision = address.partition("@")
    try:
        info = model_info(name, revision=revision or None, files_metadata=True, timeout=10)
    except Exception as error:
        if snapshot := cached_snapshot(name, revision):
            return DiskSource(snapshot)
        raise WvbenchError(f"the model cannot be fetched from the hub: {reason(error)}") from error
    folder = Source(name)
    for file in info.siblings or []:
        folder.add(file.rfilename, HubFile(name, revision or None, file.rfilename, file.size))
    return folder


def cached_snapshot(name: str, revision: str | None) -> Path | None:
    """The folder that holds the repository's files which were fetched earlier."""
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    reference = cache / "refs" / (revision or "main")
    commit = reference.read_text().strip() if reference.is_file() else revision
    return cache / "snapshots" / commit if commit and (cache / "snapshots" / commit).is_dir() else None


def reason(error: BaseException) -> str:
    """Why the hub refused, in one line. Other libraries wrap its errors in their own."""
    cause: BaseException | None = error
    while cause and not hasattr(cause, "response"):
        cause = cause.__cause__
    if type(cause).__name__ == "GatedRepoError":
        advice = " ".join((getattr(cause, "server_message", None) or str(cause)).split())
        return f"it is gated. Ask for access on its page, then run `hf auth login`. The hub says: {advice}"
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return f"it does not exist, or needs a login (HTTP {status})"
    return str(error).strip().partition("\n")[0] or type(error).__name__
