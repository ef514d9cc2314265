"""The values of the protocol's fields. They stand apart so that `--help` need not import pydantic."""

import shlex
from typing import Literal

Case = Literal["exact-first", "exact", "fold", "upper"]
Unseen = Literal["compose", "uncovered"]
Uncovered = Literal["drop", "zero", "mean"]
Phrases = Literal["mean", "off"]
Keeping = Literal["remove", "keep"]
AnalogyInputs = Literal["exclude", "exclude-exact", "allow"]
AnalogyAnswer = Literal["any-case", "exact"]


def flag(field: str, value: object) -> str:
    """The command-line flag that sets a field."""
    name = f"--{field.replace('_', '-')}"
    return name if value is True else f"{name} {shlex.quote(str(value))}"
