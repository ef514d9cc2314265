"""The flags of every command that can write a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wvbench.errors import WvbenchError

if TYPE_CHECKING:
    from wvbench.render.report import Report


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description, rich_help_panel="Report", show_default=False)


@dataclass(frozen=True)
class ReportFlags:
    report: Annotated[Path | None, _option("FILE", "Write a report: .html or .md.")] = None
    template: Annotated[Path | None, _option("DIR", "Your own templates for it.")] = None
    words: Annotated[Path | None, _option("FILE", "Your own word groups for its neighbours and map.")] = None

    def build(self) -> "Report | None":
        if self.report is None:
            if self.template or self.words:
                raise WvbenchError("--template and --words shape a report; add --report FILE")
            return None
        from wvbench.render.report import Report

        return Report(self.report, self.template, self.words)
