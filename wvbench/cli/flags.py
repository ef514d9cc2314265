"""Groups of flags that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from wvbench.cli import outputs
from wvbench.core.errors import WvbenchError


@dataclasses.dataclass(frozen=True)
class BuiltBy:
    """Marks a parameter whose value a function makes from further flags."""

    build: Callable[..., Any]


Force = Annotated[bool, typer.Option("--force", help="Replace a file that is not such an output already.")]


def expand_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is annotated with a dataclass into one option for each of its fields.

    A command that has outputs gains --force, and they are checked before it runs. One that takes `force`
    itself passes it to a function that does the checking.
    """

    @functools.wraps(command)
    def with_groups(**values: Any) -> None:
        if is_checked_here:
            outputs.check(command.__module__.rpartition(".")[2], values)
        _call(command, values)

    flags = {flag.name: flag.replace(kind=flag.KEYWORD_ONLY) for flag in _flatten(command)}
    if is_checked_here := "force" not in flags and not outputs.OPTIONS.isdisjoint(flags):
        flags["force"] = inspect.Parameter(
            "force", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Force
        )
    flat = list(flags.values())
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


def output_option(text: str) -> Any:
    """A file to write. `cli.outputs` must know its kind."""
    return file_option(text)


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
