"""The charts of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from threadpoolctl import threadpool_limits

from wvbench.core.stats import Array, Interval
from wvbench.render import figures
from wvbench.render.blocks import Scatter
from wvbench.render.charts import INK, MARKERS, MUTED, RULE, SERIES, chart, fitted, inline_svg, text_width
from wvbench.render.tsne import tsne

_WIDTH = 340
_NAME_WIDTH = 135
_MAP = 420
_MAP_FONT = 11
_MARKS = [
    ("X", SERIES[1], 9, "✖"),
    ("|", MUTED, 11, "|"),
    ("*", SERIES[2], 15, "★"),
    ("^", SERIES[3], 10, "▲"),
]
"""Marker, colour, size and the symbol for a caption."""


@dataclass(frozen=True)
class Estimate:
    name: str
    score: float
    interval: Interval | None
    trusted: bool
    is_best: bool
    marks: Mapping[str, float | None]
    """Further values to draw beside the score, by their legend."""


def intervals(suite: str, scores: Sequence[Estimate]) -> Markup:
    """A dot and its interval for each model. Names too long for a margin go above their lines."""
    widest = max(text_width(estimate.name) for estimate in scores)
    beside = widest <= _NAME_WIDTH
    many = len(scores) > 12
    left, pitch = (widest + 12, 22) if beside else (8, 36)
    with chart(_WIDTH, pitch * len(scores) + 28 + 20 * many, (24 if many else 4, 50, 24, left)) as axes:
        hover: dict[Any, list[str]] = {}
        across = axes.get_yaxis_transform()
        for row, estimate in enumerate(scores):
            name, colour = estimate.name, SERIES[0] if estimate.is_best else MUTED
            y = row if beside else row + 0.22
            if estimate.interval:
                axes.plot(estimate.interval, [y, y], color=colour, lw=2 if estimate.trusted else 0.8)
            ring: dict[str, Any] = {} if estimate.trusted else {"mfc": "none", "mew": 1.3}
            (dot,) = axes.plot([estimate.score], [y], "o", color=colour, ms=8, zorder=3, **ring)
            hover[dot] = [f"{name}: {figures.score(estimate.score, 3)} {figures.interval(estimate.interval)}"]
            for (metric, value), (marker, tint, size, _) in zip(estimate.marks.items(), cycle(_MARKS)):
                if value is not None:
                    (mark,) = axes.plot([value], [y], marker, color=tint, ms=size, mew=1.5 * (marker == "|"))
                    hover[mark] = [f"{name}, {metric}: {value:.3f}"]
            place: dict[str, Any] = {
                "transform": across,
                "va": "center",
                "color": INK if estimate.trusted else MUTED,
            }
            if beside:
                axes.text(-0.04, y, fitted(name, _NAME_WIDTH), ha="right", **place)
            else:
                axes.text(0, y - 0.4, fitted(name, _WIDTH - 16), **place)
            axes.text(1.04, y, figures.score(estimate.score, 3) + "*" * (not estimate.trusted), **place)
        axes.tick_params(labeltop=many)
        if not beside:  # rules tie each name to the line under it
            axes.hlines(
                np.arange(1, len(scores)) - 0.5, 0, 1.16, RULE, lw=0.6, transform=across, clip_on=False
            )
        low, high = axes.get_xlim()
        if len(scores) == 1:  # with nothing beside it, the whole scale is the context
            low, high = min(low, 0), max(high, 1)
        pad = max(0, 0.1 - (high - low)) / 2  # a narrow axis would make small gaps look large
        axes.set(xlim=(low - pad, high + pad), ylim=(len(scores) - 0.5, -0.5), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        return inline_svg(axes, f"Scores and 95% intervals on {suite}", hover)


def legend(estimate: Estimate) -> list[str]:
    """The marks that `intervals` draws beside a score."""
    marks = zip(estimate.marks.items(), cycle(_MARKS))
    return [f"{symbol} {label}" for (label, value), (*_, symbol) in marks if value is not None]


def scatter(label: str, dots: Scatter, most: int, series: int) -> Markup:
    """A seeded sample of at most `most` of the dots."""
    shown = np.sort(np.random.default_rng(0).permutation(len(dots.x))[:most])
    with chart(260, 230, (8, 10, 38, 48)) as axes:
        size, alpha = (3.5, 0.35) if len(shown) > 600 else (4.5, 0.55)
        x, y = np.take(dots.x, shown), np.take(dots.y, shown)
        (line,) = axes.plot(x, y, "o", ms=size, alpha=alpha, color=SERIES[series])
        axes.set(xlabel=dots.x_label, ylabel=dots.y_label, ylim=dots.y_range)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        return inline_svg(axes, label, {line: [dots.hover[dot] for dot in shown]})


def word_map(label: str, groups: Mapping[str, list[str]], vectors: Array, seed: int) -> Markup:
    points = _embedded(vectors, seed) * (_MAP - 60) + 30
    entries = [
        (name, words, style) for (name, words), style in zip(groups.items(), _styles(), strict=False) if words
    ]
    legend = 18 * -(-len(entries) // 3) + 10
    with chart(_MAP, _MAP + legend, (0, 0, legend, 0)) as axes:
        axes.set(xlim=(0, _MAP), ylim=(0, _MAP))
        axes.set_axis_off()
        hover: dict[Any, list[str]] = {}
        start = 0
        for number, (name, words, style) in enumerate(entries):
            (dots,) = axes.plot(*points[start : start + len(words)].T, **style)
            hover[dots] = [f"{word} ({name})" for word in words]
            start += len(words)
            x, y = 20 + number % 3 * (_MAP - 20) / 3, -10 - 18 * (number // 3)
            axes.plot([x], [y], clip_on=False, **style)
            axes.text(x + 9, y, fitted(name, _MAP / 3 - 30), va="center", color=MUTED)
        _label(axes, points, [word for _, words, _ in entries for word in words])
        return inline_svg(axes, label, hover)


def _styles() -> list[dict[str, Any]]:
    """Each lap of the colours starts the markers one further on."""
    return [
        {"color": colour, "marker": marker, "ms": 7, "ls": ""}
        for lap in range(3)
        for colour, marker in zip(SERIES, cycle(MARKERS[lap:] + MARKERS[:lap]), strict=False)
    ]


def _embedded(unit: Array, seed: int) -> Array:
    """t-SNE of the cosine distances, scaled into the unit square."""
    with threadpool_limits(1):  # threads gain nothing on so few points, and would change the rounding
        distances = (1 - unit.astype(float) @ unit.T.astype(float)).clip(min=0)
        points = tsne(distances, min(20, (len(unit) - 1) / 3), seed)
    return np.asarray((points - points.min(axis=0)) / np.ptp(points, axis=0).clip(min=1e-9))


def _label(axes: Axes, points: Array, words: list[str]) -> None:
    """Write each word on the first side of its point that is free. One with no room is left to hover."""
    taken = np.c_[points - 3, points + 3]
    for (x, y), word in zip(points, words, strict=True):
        word = fitted(word, 130)
        width, height = text_width(word, _MAP_FONT), _MAP_FONT
        right, left, middle = x + 5, x - 5 - width, x - width / 2
        sides = [
            (right, 0),
            (left, 0),
            (middle, 10),
            (middle, -10),
            (right, 8),
            (left, 8),
            (right, -8),
            (left, -8),
        ]
        for start, rise in sides:
            box = np.array([start, y + rise - height / 2, start + width, y + rise + height / 2])
            clashes = ((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1).any()
            if not clashes and start >= 0 and start + width <= _MAP:
                anchor, side = {right: (right, "left"), left: (x - 5, "right")}.get(start, (x, "center"))
                axes.text(anchor, y + rise, word, ha=side, va="center", size=_MAP_FONT)
                taken = np.r_[taken, box[None]]
                break
