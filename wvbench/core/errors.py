"""Errors and warnings that a user can act on."""

import difflib
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

# Controls can drive a terminal or break XML, and direction overrides can reorder a whole line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# torch, the system's loader and Python's threads report a lack of memory only in the words of other errors.
_NO_MEMORY = re.compile(
    r"out of memory|can(no|')t allocate memory|not enough memory|ALLOC_FAILED|bad_alloc|"
    r"can't start new thread|failed to map segment",
    re.IGNORECASE,
)


class WvbenchError(Exception):
    """The base of every error that the user can fix."""


class BatchError(WvbenchError):
    """Some inputs of many were bad. The others were finished."""

    def __init__(self, problems: Iterable[object]) -> None:
        self.problems = list(map(str, problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "; ".join(dict.fromkeys(self.problems))


class WvbenchWarning(UserWarning):
    """Something that the user should know, though the work went on."""


def printable(text: str) -> str:
    """One line of text, with control characters spelled as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def warn(message: str) -> None:
    warnings.warn(message, WvbenchWarning, stacklevel=3)


def one_line_warning(message: Warning | str, *details: object, **more: object) -> None:
    """A `warnings.showwarning` for the command line."""
    print(f"warning: {printable(str(message))}", file=sys.stderr)


def unknown(kind: str, name: str, known: Iterable[str]) -> WvbenchError:
    """The error for a misspelt name, with the closest right one or else all of them."""
    choices = list(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return WvbenchError(f"unknown {kind} {name!r}: {hint}")


def first_problem(error: "ValidationError") -> str:
    """One line for what pydantic found wrong."""
    problem = error.errors()[0]
    place, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


@contextmanager
def blaming_the_machine() -> Iterator[None]:
    """Turn a lack of memory, and any refusal by the system, into an error that the user can act on."""
    try:
        yield
    except (MemoryError, RuntimeError, ImportError, OSError) as error:
        if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
            place = " on the GPU" if re.search("CUDA|CUBLAS|CUDNN", str(error)) else ""
            raise WvbenchError(f"there is not enough memory{place}") from error
        if isinstance(error, OSError) and error.strerror:
            raise WvbenchError(f"{error.filename or 'the system reports'}: {error.strerror}") from error
        raise


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional library, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise WvbenchError(
            f'{purpose} needs {error.name}: run pip install ".[{extra}]" in the wvbench checkout, '
            f"or add [{extra}] to the wheel or address that you installed from"
        ) from error
