"""Blocks as a fragment of HTML, for notebooks."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from wvbench.core.errors import printable
from wvbench.io.files import package_data
from wvbench.render.blocks import Block


def as_html(blocks: Iterable[Block]) -> str:
    return _notebook_template().render(blocks=list(blocks))


def inert(value: Any) -> Any:
    """A template's value, with its control characters spelled out. Jinja escapes the rest."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _notebook_template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(package_data("reports"))
    environment = jinja2.Environment(loader=loader, autoescape=True, finalize=inert, trim_blocks=True)
    return environment.get_template("notebook.html.j2")
