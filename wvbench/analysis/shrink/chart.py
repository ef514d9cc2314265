"""Bytes against quality."""

from typing import Any

from markupsafe import Markup
from matplotlib.ticker import LogLocator, NullFormatter

from wvbench.analysis.shrink.search import Trial
from wvbench.render import figures
from wvbench.render.charts import INK, MUTED, SERIES, chart, inline_svg


def frontier_chart(
    trials: list[Trial], frontier: list[Trial], size: int, overall: float, max_loss: float
) -> Markup:
    """`size` and `overall` are the original's."""
    with chart(560, 320, (20, 40, 42, 56)) as axes:
        axes.axhline(overall - max_loss, color=SERIES[1], lw=1, ls="--")
        edge = [(trial.bytes, overall - trial.measured.loss) for trial in frontier if trial.measured]
        axes.plot(*zip(*edge, (size, overall), strict=True), color=SERIES[0], lw=1.2)
        hover: dict[Any, list[str]] = {}
        for trial in trials:
            if (measured := trial.measured) is None:
                continue
            colour, quality = SERIES[0] if trial in frontier else MUTED, overall - measured.loss
            if measured.interval:
                axes.plot(
                    [trial.bytes] * 2, [overall - end for end in measured.interval], color=colour, lw=0.8
                )
            fill = colour if trial.passed else "none"
            (dot,) = axes.plot(trial.bytes, quality, "o", color=colour, ms=7, mew=1.3, mfc=fill)
            hover[dot] = [f"{trial.variant.name}: {figures.size(trial.bytes)}, {quality:.4f}"]
            if trial in frontier:
                axes.annotate(
                    trial.variant.name,
                    (trial.bytes, quality),
                    (0, 9),
                    textcoords="offset points",
                    ha="center",
                )
        axes.plot(size, overall, "s", color=INK, ms=7)
        axes.annotate("original", (size, overall), (0, 9), textcoords="offset points", ha="center")
        axes.set(xscale="log", xlabel="file size", ylabel="overall score")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(lambda value, _: figures.size(round(value)))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.tick_params(which="minor", length=0)
        return inline_svg(axes, "Overall score against file size", hover)
