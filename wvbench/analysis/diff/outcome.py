"""The changes, with their verdict and the ways to show them."""

from collections.abc import Iterator
from typing import Any

from wvbench.analysis.diff import view
from wvbench.analysis.diff.records import Changes
from wvbench.io.files import StrPath, write_json
from wvbench.render.blocks import Block, Line
from wvbench.render.pages import Page, Section
from wvbench.render.terminal import Viewable


class Diff(Viewable, Changes):
    """What changed from one model to another."""

    @property
    def verdict(self) -> str:
        return " ".join(view.sentences(self))

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **self.model_dump(mode="json")}

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def view(self) -> Iterator[Block]:
        yield Line(view.headline(self), "heading")
        yield from map(Line, [*view.sentences(self), *self.notes])
        for tables in view.tables(self, brief=True).values():
            for table in tables:
                yield from (Line(), table)

    def page(self, drawn: bool) -> Page:
        charts = {"Movement": [view.histogram(self)]} if drawn and self.agreements else {}
        sections = [
            Section(title.lower().replace(" ", "-"), title, charts=charts.get(title, ()), tables=tables)
            for title, tables in view.tables(self, brief=False).items()
        ]
        return Page(
            "diff",
            view.headline(self),
            " ".join([self.verdict, *self.notes]),
            sections=sections,
            models=[self.old.name, self.new.name],
        )
