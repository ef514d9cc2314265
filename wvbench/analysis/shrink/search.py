"""Which variants there are, and the order in which they are tried."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import get_args

from wvbench.analysis.shrink.judge import Measured
from wvbench.analysis.shrink.variants import Shrinker, Variant
from wvbench.core.precisions import Precision, Reduction
from wvbench.core.progress import progress

_BITS: dict[Precision, int] = {"int1": 1, "int4": 4, "int8": 8, "float16": 16, "float32": 32}
_DIMS = (2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072)
_DIMS_TRIED = 6
_VOCABULARY_SHARES = (0.75, 0.5, 0.25, 0.1, 0.05, 0.02)


@dataclass
class Trial:
    variant: Variant
    bytes: int
    passed: bool | None = None
    """None if it was not tried."""
    reason: str = ""
    """Why it failed, or was not tried."""
    measured: Measured | None = None


def variants_of(shrinker: Shrinker, prunes: bool) -> list[Variant]:
    """model2vec, in whose layout a tokenizer model is saved, has no fewer bits than 8."""
    precisions = [precision for precision, bits in _BITS.items() if bits >= 8 or not shrinker.tokenizer]
    dims = [dim for dim in _DIMS if dim < 0.9 * shrinker.dim][-_DIMS_TRIED:]
    shapes: list[tuple[int | None, Reduction]] = [(None, "pca"), *product(dims, get_args(Reduction))]
    sizes = {int(float(f"{shrinker.word_count * share:.2g}")) for share in _VOCABULARY_SHARES if prunes} - {0}
    return [
        Variant(precision, dim, reduction, words)
        for words, precision, (dim, reduction) in product([None, *sorted(sizes)], precisions, shapes)
    ]


def search(trials: list[Trial], measure: Callable[[Variant], Measured], try_all: bool) -> None:
    """Fill in the trials that are still open.

    For each precision, from the lowest up, dimensions are dropped until a variant fails. Unless `try_all`,
    no variant is tried that is larger than one that passed, or keeps less than one that failed.
    """
    with progress("Trying variants", len(trials)) as advance:
        for trial in sorted(trials, key=_turn):
            advance(detail=trial.variant.name)
            if trial.passed is not None:
                continue
            trial.reason = "" if try_all else _why_needless(trial, trials)
            if not trial.reason:
                trial.measured = measure(trial.variant)
                trial.passed, trial.reason = not trial.measured.faults, "; ".join(trial.measured.faults)


def _turn(trial: Trial) -> tuple[float, ...]:
    variant = trial.variant
    return _BITS[variant.precision], variant.reduction != "pca", -_kept(variant.dim), -_kept(variant.words)


def _why_needless(trial: Trial, trials: list[Trial]) -> str:
    # Once a precision has passed, it costs next to nothing, and more bits cannot make up for anything else.
    enough_bits = min((_BITS[other.variant.precision] for other in trials if other.passed), default=32)
    useful_bits = min(_BITS[trial.variant.precision], max(enough_bits, 8))
    for other in trials:
        if other.passed and other.bytes <= trial.bytes:
            return f"no smaller than {other.variant.name}, which passed"
        no_more_bits = useful_bits <= _BITS[other.variant.precision]
        if other.passed is False and no_more_bits and _is_part_of(trial.variant, other.variant):
            return f"keeps less than {other.variant.name}, which failed"
    return ""


def _is_part_of(variant: Variant, other: Variant) -> bool:
    """Whether it has no word and no dimension that the other lacks."""
    return (
        _kept(variant.words) <= _kept(other.words)
        and _kept(variant.dim) <= _kept(other.dim)
        and (other.dim is None or variant.reduction == other.reduction)
    )


def _kept(count: int | None) -> float:
    return count or float("inf")
