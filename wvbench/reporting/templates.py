"""The Jinja templates in reports/, and a user's own, which run in the sandbox."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from wvbench import __version__
from wvbench.core.errors import WvbenchError
from wvbench.io.files import package_data
from wvbench.io.outputs import REPORT_MARK
from wvbench.render import text
from wvbench.render.blocks import Table
from wvbench.render.exports import markdown_table
from wvbench.render.html import inert
from wvbench.render.pages import Page

_FILES = {"html": ("report.html.j2", "parts.html.j2", "style.css", "script.js"), "md": ("report.md.j2",)}


class Templates:
    """A file in `folder` takes the place of the built-in one of its name, which stays at builtin/NAME."""

    def __init__(self, kind: str, folder: Path | None) -> None:
        self._folder, self._files = folder, _FILES[kind]
        if folder and not folder.is_dir():
            raise WvbenchError(f"{folder}: no such folder of templates")
        if folder and not any((folder / name).is_file() for name in self._files):
            raise WvbenchError(f"{folder}: holds none of this report's templates: {', '.join(self._files)}")
        builtin = jinja2.FileSystemLoader(package_data("reports"))
        own = [jinja2.FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
        self._environment = ImmutableSandboxedEnvironment(
            loader=jinja2.ChoiceLoader([*own, builtin, jinja2.PrefixLoader({"builtin": builtin})]),
            autoescape=kind == "html",
            finalize=inert if kind == "html" else _in_markdown,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        with self._blamed():
            for name in self._files:
                self._environment.get_template(name)

    def render(self, page: Page) -> str:
        sections = [section for section in page.sections if section.charts or section.tables or section.note]
        variables = vars(page) | {"sections": sections, "version": __version__}
        with self._blamed():
            rendered = self._environment.get_template(self._files[0]).render(variables)
        is_marked = re.search(REPORT_MARK, rendered)
        return rendered if is_marked else f"{rendered}\n<!-- Made by wvbench {__version__} -->\n"

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """A template can raise anything. In a user's own, that is bad input."""
        try:
            yield
        except Exception as error:
            if self._folder is None:
                raise
            frames = traceback.extract_tb(error.__traceback__)
            own = [
                frame
                for frame in frames
                if Path(frame.filename).is_relative_to(self._folder) and not frame.filename.endswith(".py")
            ]
            place = f"{own[-1].filename}: line {own[-1].lineno}" if own else self._folder
            raise WvbenchError(f"{place}: {type(error).__name__}: {error}") from error


def _in_markdown(value: Any) -> str:
    """Text is escaped unless it is marked safe, and a table is laid out."""
    if isinstance(value, Table):
        return markdown_table(value).rstrip()
    return value if isinstance(value, Markup) else text.markdown(str(value))
