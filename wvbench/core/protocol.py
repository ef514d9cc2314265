"""Every choice that changes a score."""

import dataclasses
import shlex
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from wvbench.core.errors import WvbenchError, unknown

Case = Literal["exact-first", "exact", "fold", "upper"]
Unseen = Literal["compose", "uncovered"]
Uncovered = Literal["drop", "zero", "mean"]
Keeping = Literal["remove", "keep"]
AnalogyInputs = Literal["exclude", "exclude-exact", "allow"]
AnalogyAnswer = Literal["any-case", "exact"]

_RANGES = {
    "row_limit": (1, 10**12),
    "epsilon": (1e-12, 1),
    "resamples": (100, 100_000),
    "seed": (0, 2**32 - 1),
    "seeds": (1, 100),
}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How words are looked up and items are scored. docs/protocol.md gives the reason for each default."""

    case: Case = "exact-first"
    row_limit: int | None = None
    unseen: Unseen = "compose"
    uncovered: Uncovered = "drop"
    identical_pairs: Keeping = "remove"
    unanswerable: Keeping = "remove"
    analogy_inputs: AnalogyInputs = "exclude"
    analogy_answer: AnalogyAnswer = "any-case"
    epsilon: float = 0.001
    strip_prefix: str | None = None
    strip_tag: str | None = None
    joiner: str | None = None
    resamples: int = 1000
    seed: int = 0
    seeds: int = 5

    def __post_init__(self) -> None:
        object.__setattr__(self, "row_limit", self.row_limit or None)
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in get_args(field.type):
                raise unknown(f"{field.name} setting", str(value), get_args(field.type))
            if field.name in _RANGES and value is not None:
                low, high = _RANGES[field.name]
                if not low <= value <= high:
                    raise WvbenchError(f"{field.name} must be from {low} to {high:,}, not {value}")

    @classmethod
    def preset(cls, name: str = "default", **changes: Any) -> "Protocol":
        if name not in PRESETS:
            raise unknown("protocol", name, PRESETS)
        return dataclasses.replace(PRESETS[name], **changes)

    def differences(self, other: "Protocol") -> dict[str, tuple[Any, Any]]:
        """The fields that differ, each with this protocol's value and the other's."""
        theirs = vars(other)
        return {name: (mine, theirs[name]) for name, mine in vars(self).items() if mine != theirs[name]}

    def to_dict(self) -> dict[str, Any]:
        return {"signature": self.signature, **vars(self)}

    @property
    def signature(self) -> str:
        """The nearest preset, the choices that move scores most, and every departure from that preset."""
        preset = min(PRESETS, key=lambda name: len(self.differences(PRESETS[name])))
        shown = dict.fromkeys(["case", "row_limit", "uncovered", *self.differences(PRESETS[preset])])
        values = {name.replace("_", "-"): getattr(self, name) for name in shown}
        return "|".join([preset, *(f"{key}:{'none' if it is None else it}" for key, it in values.items())])


PRESETS = {
    "default": Protocol(),
    "gensim": Protocol(
        case="upper",
        row_limit=300_000,
        unseen="uncovered",
        identical_pairs="keep",
        unanswerable="keep",
        epsilon=1e-6,
    ),
}


def as_protocol(protocol: "Protocol | str | None") -> Protocol:
    return protocol if isinstance(protocol, Protocol) else Protocol.preset(protocol or "default")


def flag(field: str, value: object) -> str:
    """The command-line flag that sets a field."""
    name = f"--{field.replace('_', '-')}"
    return name if value is True else f"{name} {shlex.quote(str(value))}"
