"""Findings, with the measurements behind them."""

from collections.abc import Iterator
from typing import Any

from wvbench.analysis.diagnosis.records import Finding, Measurements
from wvbench.io.files import StrPath, write_json
from wvbench.render.blocks import Block, Line
from wvbench.render.terminal import Viewable


class Diagnosis(Viewable, Measurements):
    """Why a model scores as it does. `findings` is empty for healthy vectors."""

    findings: list[Finding]

    @property
    def verdict(self) -> str:
        """The costliest finding."""
        if not self.findings:
            return f"{self.result.model.name}: nothing found."
        title, others = self.findings[0].title, len(self.findings) - 1
        if not title.startswith(tuple(self.result.suites)):
            title = title[0].lower() + title[1:]
        more = f" (and {others} more finding{'s' * (others > 1)})" if others else ""
        return f"{self.result.model.name}: {title}{more}."

    def to_dict(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", by_alias=True)
        return {"verdict": self.verdict, "findings": fields.pop("findings"), **fields}

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    def view(self) -> Iterator[Block]:
        yield Line(self.verdict, "heading" if self.findings else "heading good")
        for number, finding in enumerate(self.findings, 1):
            yield from (Line(), Line(f"{number}. {finding.title}", "heading unreliable"))
            yield from (Line(finding.evidence, indent=3), Line(f"Try: {finding.remedy}", indent=3))
        if not self.health.rows:
            yield Line("The model has no table of words, so only its coverage and scores were examined.")
        yield Line()
        yield from self.result.view(brief=True)
