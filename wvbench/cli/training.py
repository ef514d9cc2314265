"""The flags of every command that trains vectors: one for each training setting."""

from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, Signature
from typing import Annotated, Any, TypeVar

import typer

from reference_models.settings import Preparation, Settings

Group = TypeVar("Group", bound=type[Any])

CorpusArgument = Annotated[
    list[str],
    typer.Argument(
        help="Text files (plain or compressed), folders, Parquet, JSON Lines, CSV, or hf:org/name.",
        metavar="CORPUS...",
    ),
]


def _as_flags(panel: str) -> Callable[[Group], Group]:
    """Give a group of settings the signature from which `expand_flags` makes its options."""

    def parameter(setting: Field[Any]) -> Parameter:
        name = "--" + setting.name.replace("_", "-")
        option = typer.Option(name, help=setting.metadata["description"], rich_help_panel=panel)
        annotation: Any = Annotated[setting.type, option]
        return Parameter(setting.name, Parameter.KEYWORD_ONLY, default=setting.default, annotation=annotation)

    def decorate(group: Group) -> Group:
        group.__signature__ = Signature([parameter(setting) for setting in fields(group)])
        return group

    return decorate


@_as_flags("Corpus")
class CorpusFlags(Preparation):
    pass


@_as_flags("Model")
class ModelFlags(Settings):
    pass
