"""How numbers and lists are written, in every kind of output."""

import math

NONE = "-"


def score(value: float | None, digits: int = 4) -> str:
    return NONE if value is None else f"{value:.{digits}f}"


def change(value: float | None, digits: int = 4) -> str:
    return NONE if value is None else f"{value:+.{digits}f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return NONE if bounds is None else f"[{bounds[0]:.3f}, {bounds[1]:.3f}]"


def share(fraction: float) -> str:
    """A percentage that is never rounded up to 70% or 100%, which would mislead."""
    return f"{math.floor(fraction * 1000 + 1e-9) / 10:.1f}%"


def size(count: int | None) -> str:
    """Bytes in decimal units, as in "80.0 MB"."""
    if count is None:
        return NONE
    power = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**power:.1f} {'kMGT'[power - 1]}B" if power else f"{count} B"


def p_value(p: float | None) -> str:
    if p is None:
        return "too few items for a p"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def bare_p(p: float | None) -> str:
    """For a column whose header names it."""
    return NONE if p is None else p_value(p).removeprefix("p ").removeprefix("= ")


def listed(names: list[str], whole: bool = False) -> str:
    """As in "a, b and c". A long list is cut short, unless it must be `whole`."""
    if len(names) > 5 and not whole:
        return f"{', '.join(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
