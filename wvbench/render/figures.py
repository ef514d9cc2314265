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


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def listed(names: list[str]) -> str:
    """As in "a, b and c". A long list is cut short."""
    if len(names) > 5:
        return f"{', '.join(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
