"""Groups of flags that several commands share."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import typer

from wvbench.core.errors import WvbenchError


@dataclasses.dataclass(frozen=True)
class BuiltBy:
    """Marks a parameter whose value a function makes from further flags."""

    build: Callable[..., Any]


def expand_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is annotated with a dataclass into one option for each of its fields."""

    @functools.wraps(command)
    def with_groups(**values: Any) -> None:
        _refuse_overwritten_inputs([flag.name for flag in flat if _is_output(flag)], values)
        _call(command, values)

    flat = list({flag.name: flag.replace(kind=flag.KEYWORD_ONLY) for flag in _flatten(command)}.values())
    with_groups.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    with_groups.__annotations__ = {flag.name: flag.annotation for flag in flat}
    return with_groups


def in_panel(panel: str, **shared: Any) -> Callable[..., Any]:
    """A maker of options that stand in one panel of the help."""

    def option(text: str, *names: str, **more: Any) -> Any:
        return typer.Option(*names, help=text, rich_help_panel=panel, **(shared | more))

    return option


def file_option(text: str) -> Any:
    return typer.Option(help=text, metavar="FILE", show_default=False)


def output_option(text: str, results: bool = False) -> Any:
    """A file to write, which may replace a saved result only if it is for `results`."""
    guard = _refuse_vectors if results else _refuse_vectors_and_results
    return typer.Option(help=text, metavar="FILE", show_default=False, callback=guard)


def _refuse_vectors(path: Path | None) -> Path | None:
    """If an option's file name is forgotten, the next input stands in its place and must not be lost."""
    if path and path.is_file():
        from wvbench.formats import holds_vectors

        if holds_vectors(path):
            raise WvbenchError(f"{path}: holds vectors, and would be overwritten; name another output file")
    return path


def _refuse_vectors_and_results(path: Path | None) -> Path | None:
    if path and path.is_file():
        from wvbench.results import Result

        if Result.found_at(path):
            raise WvbenchError(f"{path}: holds a saved result, and would be overwritten; name another file")
    return _refuse_vectors(path)


def _refuse_overwritten_inputs(outputs: list[str], values: dict[str, Any]) -> None:
    listed = [it for each in values.values() for it in (each if isinstance(each, list) else [each])]
    paths = [os.path.realpath(each) for each in listed if isinstance(each, str | Path)]
    for output in filter(None, map(values.get, outputs)):
        if output.is_file() and paths.count(os.path.realpath(output)) > 1:
            raise WvbenchError(f"{output}: this command uses it already; name another output file")


def _is_output(parameter: inspect.Parameter) -> bool:
    option = getattr(parameter.annotation, "__metadata__", [None])[0]
    return getattr(option, "callback", None) in (_refuse_vectors, _refuse_vectors_and_results)


def _flatten(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        yield from _flatten(builder) if (builder := _builder(parameter)) else [parameter]


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    arguments = {
        name: _call(builder, values) if (builder := _builder(parameter)) else values[name]
        for name, parameter in inspect.signature(function).parameters.items()
    }
    return function(**arguments)


def _builder(parameter: inspect.Parameter) -> Any:
    """The dataclass or function that makes a parameter's value from flags, if it stands for a group."""
    marker = getattr(parameter.annotation, "__metadata__", [None])[0]
    if isinstance(marker, BuiltBy):
        return marker.build
    return parameter.annotation if dataclasses.is_dataclass(parameter.annotation) else None


def split_setting(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise WvbenchError(f"{setting!r} must have the form NAME=VALUE")
    return key.strip(), value
