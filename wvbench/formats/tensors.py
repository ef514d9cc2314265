"""Named arrays and columns, and which of them hold the vectors and the words."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.tables import Role, named_columns

WORD_ROLE = {"word": Role("words? tokens? terms? vocab(ulary)? keys? itos labels? name text")}
"""What an array or column of words is called."""
_SCALES = r"(weight[._])?(scales?|absmax|zero_points?|qzeros)"
_BOOKKEEPING = re.compile(r"id|idx|index|rank|row|counts?|freq(uency)?|norm|unnamed: 0|__index_level_\d+__")


@dataclass(frozen=True)
class Tensor:
    """An array of numbers that is read only if it is needed."""

    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    stored_as: str = "<f4"


def refuse_packed(tensors: Mapping[str, Tensor], name: str) -> None:
    """Quantisers such as MLX and GPTQ pack several values into each integer, with scales beside them."""
    module = name[: name.rfind(".") + 1]
    scales = [
        other for other in tensors if other != name and re.match(f"{re.escape(module)}{_SCALES}", other)
    ]
    if scales and re.fullmatch(r".?(u\d|i[48])", tensors[name].stored_as):
        raise WvbenchError(
            f"{name} holds packed integers, quantised with {scales[0]}; save the model with float weights"
        )


def choose(every: Collection[str], fitting: Sequence[str], wanted: str | None) -> str:
    """The name that the user gave, or else the only one that fits."""
    if wanted is not None:
        if wanted not in every:
            raise unknown("tensor", wanted, every)
        return wanted
    if not fitting:
        raise WvbenchError("it holds no matrix of numbers")
    if len(fitting) > 1:
        raise WvbenchError(f"several matrices fit ({listing(fitting)}): choose one with --tensor")
    return fitting[0]


def choose_words(names: Sequence[str]) -> str:
    """Which of several arrays or columns of text holds the words."""
    named = named_columns([name.rpartition("/")[2] for name in names], WORD_ROLE)
    if len(names) > 1 and not named:
        raise WvbenchError(f"any of {listing(names)} could hold the words; name that one 'words'")
    return names[named.get("word", 0)]


def listing(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if names[8:] else "")


def is_bookkeeping(name: str, first: bool = False) -> bool:
    """Whether a column of numbers is no part of the vector. pandas' index comes `first` and has no name."""
    return bool(_BOOKKEEPING.fullmatch(name.strip().lower())) if name else first
