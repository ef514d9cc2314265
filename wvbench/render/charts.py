"""matplotlib figures as inline SVG, in colours that follow the page's light or dark theme."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from wvbench.core.errors import printable

FONT_SIZE = 11.5
INK, MUTED, RULE = "#1b222b", "#59636f", "#dde1e6"
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b98300", "#3d9fd6", "#6b4fbb", "#444c56")
"""After Okabe and Ito, so that colour-blind readers can tell them apart. MARKERS do so without colour."""
MARKERS = "os^DvPXp"
_VARIABLES = {INK: "ink", MUTED: "muted", RULE: "rule"} | {
    colour: f"series-{number}" for number, colour in enumerate(SERIES, 1)
}
_STYLE = {
    "svg.fonttype": "none",  # the reader's fonts draw the text, so any script shows and can be selected
    "text.parse_math": False,
    "font.size": FONT_SIZE,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.facecolor": "none",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "grid.color": RULE,
    "legend.frameon": False,
    "lines.markeredgewidth": 0,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}
_LINK = "{http://www.w3.org/1999/xlink}href"


@contextmanager
def chart(width: float, height: float, margins: tuple[float, float, float, float]) -> Iterator[Axes]:
    """Axes in the house style. Sizes are in CSS pixels, and margins go top, right, bottom, left.

    Call `inline_svg` inside the block.
    """
    top, right, bottom, left = margins
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width / 72, height / 72), dpi=72, frameon=False)
        box = left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height
        yield figure.add_axes(box)


def inline_svg(axes: Axes, label: str, hover: Mapping[Artist, Sequence[str]] | None = None) -> Markup:
    """`label` describes the chart, uniquely in its page. `hover` has a text for each marker of a line."""
    titles = {f"hover-{number}": texts for number, texts in enumerate((hover or {}).values())}
    for name, artist in zip(titles, hover or {}, strict=True):
        artist.set_gid(name)
    drawn, figure = io.StringIO(), axes.figure
    assert isinstance(figure, Figure)
    with matplotlib.rc_context({"svg.hashsalt": printable(label)}):
        figure.savefig(drawn, format="svg", transparent=True)
    root = ElementTree.fromstring(drawn.getvalue())
    for element in root.iter():
        _tidy(element)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
        if parent.tag == "g" and (texts := titles.get(parent.attrib.pop("id", ""))):
            _add_titles(parent, texts)
    width, height = root.attrib["viewBox"].split()[2:]
    root.attrib = {"viewBox": root.attrib["viewBox"], "width": width, "height": height}
    root.attrib |= {"role": "img", "aria-label": printable(label)}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """An estimate, since the font is the reader's."""
    return 0.57 * size * cell_len(text)


def fitted(text: str, width: float) -> str:
    """Printable text, without its middle if it is too wide: names often differ only at their ends."""
    text = printable(text)
    keep = min(len(text) // 2, int(width))
    while text_width(text) > width and keep:
        keep -= 1
        text = f"{text[:keep]}…{text[len(text) - keep :]}"
    return text


def _tidy(element: Any) -> None:
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    if element.tag != "text":
        element.text = None
    if _LINK in element.attrib:
        element.set("href", element.attrib.pop(_LINK))
    for name in element.attrib.keys() & {"x", "y", "d"}:
        element.set(name, " ".join(re.sub(r"(\.\d\d)\d+", r"\1", element.get(name)).split()))
    if style := element.get("style"):
        style = re.sub(
            r"font-family:[^;]*;? ?", "", re.sub(r"font: ([\d.]+px)[^;]*", r"font-size: \1", style)
        )
        element.set("style", re.sub("#[0-9a-f]{6}", lambda colour: _themed(colour[0]), style))


def _themed(colour: str) -> str:
    return f"var(--{_VARIABLES[colour]}, {colour})" if colour in _VARIABLES else colour


def _add_titles(group: ElementTree.Element, texts: Sequence[str]) -> None:
    markers = list(group.iter("use"))
    if markers:  # they share one style, which thousands of them need not repeat
        group.set("style", markers[0].get("style", ""))
        group.set("class", "points")
    for marker, text in zip(markers or [group], texts, strict=True):
        if marker is not group:
            marker.attrib.pop("style", None)
        ElementTree.SubElement(marker, "title").text = printable(text)
