"""Reports: one self-contained HTML page, or Markdown."""

from collections.abc import Mapping
from pathlib import Path

from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath, write_text
from wvbench.reporting.page import Subject, page, results_of
from wvbench.reporting.templates import Templates
from wvbench.reporting.words import Words, WordSample
from wvbench.running.models import Model, VectorsLike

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

    def write(self, subject: Subject, samples: Mapping[str, WordSample] | None = None) -> None:
        """`samples` are what `words` took from the models whose vectors were at hand."""
        write_text(
            self.path, self._templates.render(page(subject, samples or {}, drawn=self._kind == "html"))
        )


def report(
    subject: Subject,
    path: StrPath,
    *,
    vectors: VectorsLike | Mapping[str, VectorsLike] | None = None,
    words: StrPath | None = None,
    template: StrPath | None = None,
) -> None:
    """Write a page of HTML or Markdown, by the extension of `path`.

    Args:
        subject: A `Result`, or what `compare`, `gate`, `diagnose`, `diff`, `trend` or `shrink` gave.
        path: The file to write, ending in `.html` or `.md`.
        vectors: Add neighbours and a map: those of a single model, or a dict from model names to theirs.
        words: A file of word groups for the neighbours and the map.
        template: A folder of templates that take the place of the built-in ones.
    """
    pending, results = Report(path, template, words), results_of(subject)
    names = [result.model.name for result in results]
    if not isinstance(vectors, Mapping):
        if vectors is not None and len(names) != 1:
            raise WvbenchError(
                "with several models, `vectors` must be a dict from their names to their vectors"
            )
        vectors = {} if vectors is None else {names[0]: vectors}
    for name in vectors:
        if name not in names:
            raise unknown("model", name, names)
    protocol = results[0].protocol if results else Protocol()
    pending.write(
        subject,
        {
            name: pending.words(Model(source).load(protocol.seed), protocol)
            for name, source in vectors.items()
        },
    )
