"""Groups of flags that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import typer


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
