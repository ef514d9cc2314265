"""The flags of every command that can write a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wvbench.cli.flags import in_panel
from wvbench.core.errors import WvbenchError

if TYPE_CHECKING:
    from wvbench.reporting import Report


_option = in_panel("Report", show_default=False)


@dataclass(frozen=True)
class ReportFlags:
    report: Annotated[Path | None, _option("Write a report: .html or .md.", metavar="FILE")] = None
    template: Annotated[Path | None, _option("Your own templates for it.", metavar="DIR")] = None
    words: Annotated[
        Path | None, _option("Your own word groups for its neighbours and map.", metavar="FILE")
    ] = None

    def build(self) -> "Report | None":
        if self.report is None:
            if self.template or self.words:
                raise WvbenchError("--template and --words shape a report; add --report FILE")
            return None
        from wvbench.reporting import Report

        return Report(self.report, self.template, self.words)
