"""A report as plain data, which a template lays out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from markupsafe import Markup

from wvbench.render.blocks import Table


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg: Markup


@dataclass(frozen=True)
class Download:
    """A table in a form that the reader can copy or save."""

    label: str
    file_name: str
    text: str


@dataclass(frozen=True)
class Section:
    name: str
    """Its anchor in the page."""
    title: str
    intro: str = ""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    note: str = ""
    downloads: Sequence[Download] = ()


@dataclass(frozen=True)
class Page:
    """Its fields are a template's variables, so none may have a method that reads or writes a file."""

    kind: str
    headline: str
    verdict: str
    """A sentence or two under the headline."""
    tone: Literal["pass", "fail", ""] = ""
    advice: Sequence[str] = ()
    """What to do next."""
    evidence: Sequence[Table] = ()
    cautions: Sequence[str] = ()
    """What the verdict should be read with."""
    findings: Sequence[Mapping[str, Any]] = ()
    sections: Sequence[Section] = ()
    models: Sequence[str] = ()
    scores: Sequence[Mapping[str, Any]] = ()
    signature: str = ""
    """The protocol's, if the page has scores."""


@runtime_checkable
class HasPage(Protocol):
    def page(self, drawn: bool) -> Page:
        """`drawn` is false for a report that cannot hold charts."""
