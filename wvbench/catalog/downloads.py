"""Finding a suite's files, and fetching those that are not bundled."""

import logging
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from wvbench.catalog.suite import Suite, SuiteFile
from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.io.files import sha256

TIMEOUT = (4, 10)  # seconds to connect, and between bytes
PAUSES = (0.25, 0.5, 1.0)  # seconds before each further attempt
MAX_RETRY_AFTER = 60
_SILENT_FILES = 2  # after so many files without an answer, a host is not waited for again
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_NO_CONNECTION = "no connection"


class UnavailableError(WvbenchError):
    """A suite's data cannot be had. The other suites still run."""


class _Failure(NamedTuple):
    cause: str
    retries: int = 0
    """How many further attempts are worth making."""
    retry_after: float = 0


class Fetcher:
    """Finds the files of one run."""

    def __init__(self) -> None:
        self._unanswered: Counter[str] = Counter()

    def paths(self, suite: Suite) -> list[Path]:
        try:
            return [self._download(file) if file.url else _local(suite, file) for file in suite.files]
        except OSError as error:
            raise WvbenchError(f"{error.filename}: cannot be read: {error.strerror}") from error

    def _download(self, file: SuiteFile) -> Path:
        if folder := os.environ.get("WVBENCH_DATA"):
            path = Path(folder).expanduser() / file.path
            if path.is_file():
                if sha256(path) != file.sha256:
                    raise UnavailableError(f"{path} has the wrong SHA-256; fetch it again from {file.url}")
                return path

        path, host = cache_folder() / file.path, urlsplit(file.url or "").netloc
        failure: _Failure | None = _Failure(_NO_CONNECTION)
        if _is_cached(path) or self._unanswered[host] < _SILENT_FILES:
            with progress(f"Downloading {file.path}", None):
                failure = _retrieve(file, path)
        if failure is None:
            return path
        self._unanswered[host] += failure.cause == _NO_CONNECTION
        raise UnavailableError(
            f"could not download {file.url} ({failure.cause}); save it as {path}, "
            f"or as {file.path} in a folder named by WVBENCH_DATA"
        )


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("WVBENCH_CACHE") or pooch.os_cache("wvbench")).expanduser()


def _is_cached(path: Path) -> bool:
    try:
        path.open("rb").close()
    except FileNotFoundError:
        return False
    except OSError as error:
        advice = "fix its permissions, or name another folder with WVBENCH_CACHE"
        raise WvbenchError(
            f"{path}: the download cache cannot be read: {error.strerror}; {advice}"
        ) from error
    return True


def _retrieve(file: SuiteFile, path: Path) -> _Failure | None:
    """Download the file, unless `path` already holds it."""
    import pooch

    def download(url: str, draft: str, _: object) -> None:
        Path(draft).unlink()  # a temporary file is private to its owner; one made anew has normal permissions
        pooch.HTTPDownloader(timeout=TIMEOUT)(url, draft, None)

    pooch.get_logger().setLevel(logging.WARNING)
    for attempt, pause in enumerate([*PAUSES, 0]):
        try:
            pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, path.parent, downloader=download)
        except (OSError, ValueError) as error:
            failure = _failure(error)
        else:
            return None
        if attempt >= failure.retries:
            break
        time.sleep(max(pause, failure.retry_after))
    return failure


def _failure(error: OSError | ValueError) -> _Failure:
    from requests import exceptions
    from urllib3.exceptions import InvalidHeader, MaxRetryError
    from urllib3.util import Retry

    if isinstance(error, exceptions.HTTPError) and (response := error.response) is not None:
        cause, wait = f"{response.status_code} {response.reason}", 0.0
        with suppress(InvalidHeader):
            wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        if wait > MAX_RETRY_AFTER:
            return _Failure(f"{cause}; the server asks to wait over {MAX_RETRY_AFTER} seconds")
        return _Failure(cause, len(PAUSES) if response.status_code in _PASSING_STATUSES else 0, wait)
    if isinstance(error, exceptions.SSLError):
        return _Failure(
            "TLS failed; if a proxy signs the traffic, name its certificate in REQUESTS_CA_BUNDLE", 1
        )
    if isinstance(error, exceptions.ProxyError):
        return _Failure("the proxy failed; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY", 1)
    if isinstance(error, exceptions.Timeout):
        return _Failure(_NO_CONNECTION, 1)
    if isinstance(error, exceptions.ConnectionError) and isinstance(error.args[0], MaxRetryError):
        return _Failure(_NO_CONNECTION, len(PAUSES))
    if isinstance(error, exceptions.ConnectionError | exceptions.ChunkedEncodingError):
        return _Failure("the connection was cut", len(PAUSES))
    if isinstance(error, OSError):
        return _Failure(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return _Failure("the file has the wrong SHA-256", 1)


def _local(suite: Suite, file: SuiteFile) -> Path:
    path = suite.folder / file.path
    if not path.is_file():
        raise WvbenchError(f"{path}: no such file, though the suite {suite.name!r} names it")
    if file.sha256 and sha256(path) != file.sha256:
        raise WvbenchError(f"{path}: its SHA-256 is not the one that the suite {suite.name!r} gives")
    return path
