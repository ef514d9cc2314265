"""Finding a suite's files, and fetching those that are not bundled."""

import logging
import os
from pathlib import Path
from urllib.parse import urlsplit

from wvbench.catalog.suite import Suite, SuiteFile
from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.io.files import sha256

TIMEOUT = (4, 10)  # seconds to connect, and between bytes


class UnavailableError(WvbenchError):
    """A suite's data cannot be had. The other suites still run."""


class Fetcher:
    """Finds files for one run, in which a host that did not answer is not waited for again."""

    def __init__(self) -> None:
        self._silent_hosts: set[str] = set()

    def paths(self, suite: Suite) -> list[Path]:
        return [self._download(file) if file.url else _local(suite, file) for file in suite.files]

    def _download(self, file: SuiteFile) -> Path:
        if folder := os.environ.get("WVBENCH_DATA"):
            path = Path(folder).expanduser() / file.path
            if path.is_file():
                if sha256(path) != file.sha256:
                    raise UnavailableError(f"{path} has the wrong SHA-256; fetch it again from {file.url}")
                return path

        import pooch
        import requests

        cache = Path(os.environ.get("WVBENCH_CACHE") or pooch.os_cache("wvbench")).expanduser()
        path = cache / file.path
        host = urlsplit(file.url or "").netloc
        cause = "no connection"
        if path.is_file() or host not in self._silent_hosts:
            pooch.get_logger().setLevel(logging.WARNING)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with progress(f"Downloading {file.path}", None):
                    download = pooch.HTTPDownloader(timeout=TIMEOUT)
                    pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, path.parent, None, download)
                return path
            except (requests.ConnectionError, requests.Timeout):
                self._silent_hosts.add(host)
            except requests.HTTPError as error:
                cause = str(error).partition(" for url")[0]
            except requests.RequestException:
                cause = "the connection was cut"
            except ValueError:
                cause = "the file has the wrong SHA-256"
            except OSError as error:
                cause = f"{error.filename}: {error.strerror}"
        raise UnavailableError(
            f"could not download {file.url} ({cause}); save it as {path}, "
            f"or as {file.path} in a folder named by WVBENCH_DATA"
        )


def _local(suite: Suite, file: SuiteFile) -> Path:
    path = suite.folder / file.path
    if not path.is_file():
        raise WvbenchError(f"{path}: no such file, though the suite {suite.name!r} names it")
    if file.sha256 and sha256(path) != file.sha256:
        raise WvbenchError(f"{path}: its SHA-256 is not the one that the suite {suite.name!r} gives")
    return path
