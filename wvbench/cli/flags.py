"""Groups of flags that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def expand_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is annotated with a dataclass into one option for each of its fields."""
    parameters = inspect.signature(command).parameters.values()
    groups = {each.name: each.annotation for each in parameters if dataclasses.is_dataclass(each.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def with_groups(**values: Any) -> None:
        built = {name: groups[name](**{key: values.pop(key) for key in members[name]}) for name in groups}
        command(**values, **built)

    flat = [each for each in parameters if each.name not in groups]
    flat += [each for group in members.values() for each in group.values()]
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    with_groups.__signature__ = signature  # type: ignore[attr-defined]
    with_groups.__annotations__ = {each.name: each.annotation for each in flat}
    return with_groups
