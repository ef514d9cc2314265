"""Groups of flags that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import typer

from wvbench.errors import WvbenchError


def expand_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is annotated with a dataclass into one option for each of its fields."""

    @functools.wraps(command)
    def with_groups(**values: Any) -> None:
        _call(command, values)

    flat = [each.replace(kind=each.KEYWORD_ONLY) for each in _flatten(command)]
    with_groups.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    with_groups.__annotations__ = {each.name: each.annotation for each in flat}
    return with_groups


def file_option(text: str) -> Any:
    return typer.Option(help=text, metavar="FILE", show_default=False)


def output_option(text: str, results: bool = False) -> Any:
    """A file to write. If its name is forgotten, the next input stands in its place and must not be lost."""

    def refuse_inputs(path: Path | None) -> Path | None:
        if path is None or not path.is_file():
            return path
        from wvbench.formats import holds_vectors
        from wvbench.results import Result

        is_result = Result.found_at(path)
        if not results if is_result else holds_vectors(path):
            held = "a saved result" if is_result else "vectors"
            raise WvbenchError(f"{path}: holds {held}, and would be overwritten; name another output file")
        return path

    return typer.Option(help=text, metavar="FILE", show_default=False, callback=refuse_inputs)


def _flatten(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for each in inspect.signature(function).parameters.values():
        yield from _flatten(each.annotation) if _is_group(each) else [each]


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    parameters = inspect.signature(function).parameters.items()
    return function(
        **{name: _call(it.annotation, values) if _is_group(it) else values[name] for name, it in parameters}
    )


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)
