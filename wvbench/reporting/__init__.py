"""Reports: one self-contained HTML page, or Markdown."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.files import StrPath, write_text
from wvbench.reporting.templates import Templates
from wvbench.reporting.words import Glimpse, Words
from wvbench.running.adapters import as_vectors

if TYPE_CHECKING:
    from wvbench.reporting.page import Subject

_KINDS = {".html": "html", ".htm": "html", ".md": "md", ".markdown": "md"}


class Report:
    """A report to be written. Making one checks its options, so that a slip shows before any long work."""

    def __init__(self, path: StrPath, template: StrPath | None = None, words: StrPath | None = None) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() not in _KINDS:
            raise WvbenchError(f"{path}: a report's name must end in .html or .md")
        if self.path.is_dir():
            raise WvbenchError(f"{path}: is a folder, where a report's file is needed")
        self._kind = _KINDS[self.path.suffix.lower()]
        self._templates = Templates(self._kind, None if template is None else Path(template))
        self.words = Words.read(words)

    def write(self, subject: "Subject", glimpses: Mapping[str, Glimpse]) -> None:
        """`glimpses` are what `words` took from the models whose vectors were at hand."""
        from wvbench.reporting.page import page

        write_text(self.path, self._templates.render(page(subject, glimpses, drawn=self._kind == "html")))


def report(
    subject: "Subject",
    path: StrPath,
    *,
    vectors: Any = None,
    words: StrPath | None = None,
    template: StrPath | None = None,
) -> None:
    """Write a result, comparison, gate report or diagnosis as HTML or Markdown, by the extension of `path`.

    `vectors` add neighbours and a map: those of a single model, or a dict from model names to theirs.
    `words` is a file of word groups for them, and `template` a folder of templates.
    """
    from wvbench.reporting.page import results_of

    pending, results = Report(path, template, words), results_of(subject)
    names = [result.model.name for result in results]
    if not isinstance(vectors, Mapping):
        if vectors is not None and len(names) > 1:
            raise WvbenchError(
                "with several models, `vectors` must be a dict from their names to their vectors"
            )
        vectors = {} if vectors is None else {names[0]: vectors}
    for name in vectors:
        if name not in names:
            raise unknown("model", name, names)
    protocol = results[0].protocol
    pending.write(
        subject, {name: pending.words(as_vectors(each), protocol) for name, each in vectors.items()}
    )
