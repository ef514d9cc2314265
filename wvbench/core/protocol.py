"""Every choice that changes a score."""

import dataclasses
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.dataclasses import dataclass

from wvbench.core import choices
from wvbench.core.errors import WvbenchError, first_problem, unknown

TASK_FIELDS = {
    "identical_pairs", "unanswerable", "analogy_inputs", "analogy_answer", "epsilon", "seeds", "options",
}  # fmt: skip
"""These matter only to the tasks whose `Options` name them. The other fields matter to every task."""

_PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "gensim": {
        "case": "upper",
        "row_limit": 300_000,
        "unseen": "uncovered",
        "identical_pairs": "keep",
        "unanswerable": "keep",
        "epsilon": 1e-6,
    },
}
RowLimit = Annotated[
    Annotated[int, Field(ge=1, le=10**12)] | None, BeforeValidator(lambda rows: rows or None)
]


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Protocol:
    """How words are looked up and items are scored. docs/protocol.md gives the reason for each default."""

    case: choices.Case = "exact-first"
    row_limit: RowLimit = None
    unseen: choices.Unseen = "compose"
    uncovered: choices.Uncovered = "drop"
    identical_pairs: choices.Keeping = "remove"
    unanswerable: choices.Keeping = "remove"
    analogy_inputs: choices.AnalogyInputs = "exclude"
    analogy_answer: choices.AnalogyAnswer = "any-case"
    epsilon: Annotated[float, Field(ge=1e-12, le=1)] = 0.001
    strip_prefix: str | None = None
    strip_tag: str | None = None
    joiner: str | None = None
    phrases: choices.Phrases | None = None
    """Without a choice, a missing term's words are averaged only in suites whose custom that is."""
    resamples: Annotated[int, Field(ge=100, le=100_000)] = 1000
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    seeds: Annotated[int, Field(ge=1, le=100)] = 5
    options: dict[str, bool | int | float | str] = dataclasses.field(default_factory=dict, hash=False)
    """The tasks' options that have no field of their own, such as a plugin's."""

    @model_validator(mode="wrap")
    @classmethod
    def _explain_errors(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "unexpected_keyword_argument":
                raise unknown("protocol field", str(problem["loc"][0]), vars(cls())) from error
            raise WvbenchError(first_problem(error)) from error

    @classmethod
    def preset(cls, name: str = "default", **changes: Any) -> Self:
        """The preset `default` or `gensim`, with `changes` to its fields."""
        if name not in _PRESETS:
            raise unknown("protocol", name, _PRESETS)
        return cls(**_PRESETS[name] | changes)

    def settings(self) -> dict[str, Any]:
        """The fields and the further options, all by name."""
        return self.options | {name: value for name, value in vars(self).items() if name != "options"}

    def shared_settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in TASK_FIELDS}

    def changes_from(self, preset: str) -> dict[str, Any]:
        usual = self.preset(preset).settings()
        return {name: value for name, value in self.settings().items() if value != usual.get(name)}

    def to_dict(self) -> dict[str, Any]:
        return {"signature": self.signature, **vars(self)}

    @property
    def signature(self) -> str:
        """The nearest preset, the choices that move scores most, and every departure from that preset."""
        preset = min(_PRESETS, key=lambda name: len(self.changes_from(name)))
        shown = {"case": self.case, "row_limit": self.row_limit, "uncovered": self.uncovered}
        parts = [
            f"{name.replace('_', '-')}:{'none' if value is None else value}"
            for name, value in (shown | self.changes_from(preset)).items()
        ]
        return "|".join([preset, *parts])


def as_protocol(protocol: Protocol | str | None) -> Protocol:
    return protocol if isinstance(protocol, Protocol) else Protocol.preset(protocol or "default")
