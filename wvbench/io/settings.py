"""Strict records for what users write in TOML files."""

import tomllib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from wvbench.core.errors import WvbenchError, first_problem, unknown
from wvbench.io.files import StrPath, read_text


class Strict(BaseModel):
    """A record that answers an unknown key with the closest known one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        for key in values:
            if key.replace("-", "_") not in cls.model_fields:
                raise ValueError(str(unknown("key", key, cls.model_fields)))
        return {key.replace("-", "_"): value for key, value in values.items()}

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: object) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise WvbenchError(f"{origin}: {first_problem(error)}") from error


def read_toml(path: StrPath) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise WvbenchError(f"{path}: not valid TOML: {error}") from error
