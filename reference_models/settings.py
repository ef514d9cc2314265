"""Every choice that changes the trained vectors."""

import math
from dataclasses import asdict, dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, get_args

from wvbench.core.errors import WvbenchError, unknown

ModelName = Literal["skipgram", "cbow"]
OptimizerName = Literal["adagrad", "sgd", "adam"]
Subword = Literal["none", "ngram", "bpe", "wordpiece", "unigram"]
Export = Literal["input", "sum"]

_CHOICES = {"model": ModelName, "optimizer": OptimizerName, "subword": Subword, "export": Export}
_WHOLE_NUMBERS = {
    "dim": (1, 10_000),
    "window": (1, 100),
    "negative": (1, 1000),
    "min_count": (1, 10**12),
    "epochs": (1, 100_000),
    "seed": (0, 2**63 - 1),
    "batch": (1, 2**20),
    "minn": (1, 100),
    "maxn": (1, 100),
    "buckets": (1, 10**9),
    "pieces": (2, 10**7),
}
_MAY_BE_ZERO = {"sample": True, "clip": True, "lr": False, "fraction": False}


@dataclass(frozen=True)
class Preparation:
    """How a corpus is read and cleaned. By default a token is whatever stands between white space."""

    encoding: str = "utf-8"
    column: str = "text"
    split: str = "train"
    subset: str | None = None
    strip_html: bool = False
    strip_urls: bool = False
    strip_controls: bool = False
    strip_punctuation: bool = False
    nfkc: bool = False
    lower: bool = False
    split_sentences: bool = False
    dedupe: bool = False
    jieba: bool = False
    user_dict: str | None = None


@dataclass(frozen=True)
class Settings:
    """The model and how it is fitted. None leaves the choice to the trainer."""

    model: ModelName = "skipgram"
    dim: int = 100
    window: int = 5
    negative: int = 5
    sample: float = 1e-4
    min_count: int = 5
    epochs: int = 5
    seed: int = 0
    fraction: float = 1.0
    optimizer: OptimizerName = "adagrad"
    lr: float | None = None
    clip: float | None = None
    batch: int | None = None
    subword: Subword = "none"
    minn: int = 3
    maxn: int = 6
    buckets: int | None = None
    pieces: int = 30_000
    export: Export | None = None
    normalize: bool = False
    device: str = "cpu"

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field.name, value))
        if self.fraction > 1:
            raise WvbenchError(f"fraction must be at most 1, not {self.fraction}")
        if self.minn > self.maxn:
            raise WvbenchError(f"minn ({self.minn}) must not be above maxn ({self.maxn})")
        if self.export == "sum" and self.learns_tokenizer:
            raise WvbenchError(f"a {self.subword} model's rows are pieces, so export must be 'input'")

    @property
    def learns_tokenizer(self) -> bool:
        return self.subword not in ("none", "ngram")

    def in_effect(self) -> dict[str, Any]:
        """The settings, without those of the subword kinds that are not in use."""
        unused = [] if self.subword == "ngram" else ["minn", "maxn", "buckets"]
        unused += [] if self.learns_tokenizer else ["pieces"]
        return {name: value for name, value in asdict(self).items() if name not in unused}


def split_options(options: dict[str, Any]) -> tuple[Preparation, Settings]:
    """Sort keyword arguments into the two groups."""
    cleaning, model = ([field.name for field in fields(group)] for group in (Preparation, Settings))
    for name in options:
        if name not in cleaning + model:
            raise unknown("setting", name, model + cleaning)
    return (
        Preparation(**{name: options[name] for name in cleaning if name in options}),
        Settings(**{name: options[name] for name in model if name in options}),
    )


def _checked(name: str, value: Any) -> Any:
    """The value as a plain Python one, if it is in range."""
    if name in _CHOICES and value not in get_args(_CHOICES[name]):
        raise unknown(name, str(value), get_args(_CHOICES[name]))
    if name in _WHOLE_NUMBERS:
        low, high = _WHOLE_NUMBERS[name]
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            raise WvbenchError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
        return int(value)
    if name in _MAY_BE_ZERO:
        if (
            not isinstance(value, Real)
            or not 0 <= float(value) < math.inf
            or not (value or _MAY_BE_ZERO[name])
        ):
            wanted = "zero or a positive number" if _MAY_BE_ZERO[name] else "a positive number"
            raise WvbenchError(f"{name} must be {wanted}, not {value!r}")
        return float(value)
    return str(value) if name == "device" else value
