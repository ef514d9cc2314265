"""One model's scores on some suites, and the file that holds them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, field_serializer, field_validator

from wvbench import __version__
from wvbench.catalog.about import SuiteData
from wvbench.core.errors import WvbenchError, first_problem, unknown
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath, read_text, write_json
from wvbench.render.blocks import Block, Line
from wvbench.render.terminal import Viewable
from wvbench.results.fingerprint import Fingerprint
from wvbench.results.integrity import LARGEST, faults
from wvbench.results.migrations import SCHEMA, migrated
from wvbench.results.view import scores_view
from wvbench.tasks import registry
from wvbench.tasks.means import MeanOutcomes
from wvbench.tasks.outcomes import UnreadOutcomes
from wvbench.tasks.packing import limiting_size
from wvbench.tasks.scores import Record, SuiteResult

if TYPE_CHECKING:
    import pandas as pd

_OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*\[?\s*\{\s*"(schema|model)":.*"dim":', re.DOTALL)


class ModelInfo(Record):
    name: str
    rows: int = Field(ge=0, lt=LARGEST)
    dim: int = Field(ge=0, lt=LARGEST)
    training: dict[str, Any] | None = None
    bytes: int | None = Field(default=None, ge=0, lt=LARGEST)
    """The size of its numbers, subword tables included. Results of earlier versions lack it."""
    input_table: bool = False
    """Whether the vectors are a transformer's input table, which was not trained to stand alone."""
    fingerprint: Fingerprint | None = None
    """A hashed sample of the whole vocabulary. Results of earlier versions lack it."""

    @property
    def shape(self) -> str:
        """As it is shown. A function or an encoder has no table of words."""
        return f"{self.rows:,} words x {self.dim}" if self.rows else f"{self.dim} dimensions"


def _with_outcomes(scores: Any) -> Any:
    """Saved scores, with their items as the outcomes of their task."""
    if not isinstance(scores, dict) or not isinstance(items := scores.get("items"), dict):
        return scores
    task = registry.find(SuiteData.model_validate(scores.get("data", {})).task)
    without_plugin = MeanOutcomes if items.get("kind") == "means" else UnreadOutcomes
    return scores | {"items": (task.Outcomes if task else without_plugin).model_validate(items)}


class Result(Viewable, Record):
    """One model's scores. `result[suite]` gives those of one suite."""

    schema_version: int = Field(default=SCHEMA, alias="schema")
    wvbench: str = __version__
    model: ModelInfo
    protocol: Protocol
    suites: dict[str, Annotated[SuiteResult, BeforeValidator(_with_outcomes)]]
    origin: str | None = None
    """A digest of all that the scores depend on but the suites' data, by which a rerun knows them."""

    @field_serializer("protocol")
    def _with_signature(self, protocol: Protocol) -> dict[str, Any]:
        return protocol.to_dict()

    @field_validator("protocol", mode="before")
    @classmethod
    def _without_signature(cls, saved: Any) -> Any:
        return (
            {name: saved[name] for name in saved.keys() - {"signature"}} if isinstance(saved, dict) else saved
        )

    def __getitem__(self, suite: str) -> SuiteResult:
        if suite not in self.suites:
            raise KeyError(str(unknown("suite", suite, self.suites)))
        return self.suites[suite]

    def __contains__(self, suite: object) -> bool:
        return suite in self.suites

    def view(self, brief: bool = False) -> Iterator[Block]:
        yield Line(f"{self.model.name}  {self.model.shape}", "heading")
        yield from scores_view(self.suites, self.protocol, brief)

    def renamed(self, name: str) -> Self:
        return self.model_copy(update={"model": self.model.model_copy(update={"name": name})})

    def only(self, suites: Iterable[str]) -> Self:
        """A copy with those of these suites that the result has."""
        return self.model_copy(update={"suites": {name: self[name] for name in suites if name in self}})

    def to_frame(self, suite: str | None = None) -> "pd.DataFrame":
        """One row for each suite; or, given a suite's name, one for each of its items."""
        import pandas as pd

        if suite is not None:
            items = self[suite].items
            return pd.DataFrame(items.columns() if items else {})
        return pd.DataFrame(self.rows()).astype(dict.fromkeys(["score", "low", "high"], float))

    def rows(self) -> list[dict[str, Any]]:
        """One record for each suite."""
        return [
            {"model": self.model.name, "suite": name, "metric": scores.metric, "score": scores.score}
            | dict(zip(["low", "high"], scores.interval or (None, None), strict=True))
            | scores.model_dump(include={"coverage", "covered", "total", "status", "stored_coverage"})
            for name, scores in self.suites.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def save(self, path: StrPath) -> None:
        write_json(path, self.to_dict())

    @staticmethod
    def found_at(path: Path) -> bool:
        """By the first bytes, so that a result that was cut short is reported and not passed over."""
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    return bool(_OPENING.match(file.read(2000)))
        return False

    @classmethod
    def load(cls, path: StrPath) -> Self:
        results = cls.load_all(path)
        if len(results) != 1:
            raise WvbenchError(f"{path}: holds {len(results)} results where one is needed")
        return results[0]

    @classmethod
    def load_all(cls, path: StrPath) -> list[Self]:
        """The results in a file that holds one, or a list of them."""
        text = read_text(path)
        try:
            saved = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise WvbenchError(f"{path}: not a whole JSON file ({error})") from error
        with limiting_size(len(text)):
            return [
                cls._from_saved(record, path) for record in (saved if isinstance(saved, list) else [saved])
            ]

    @classmethod
    def _from_saved(cls, saved: object, path: StrPath) -> Self:
        if not isinstance(saved, dict) or not isinstance(saved.get("schema"), int) or "model" not in saved:
            raise WvbenchError(f"{path}: not a wvbench result")
        if saved["schema"] > SCHEMA:
            raise WvbenchError(
                f"{path}: has the newer result schema {saved['schema']}, and this wvbench reads up to "
                f"{SCHEMA}; upgrade wvbench"
            )
        try:
            result = cls.model_validate(migrated(saved))
            found = [f"{name}: {fault}" for name, scores in result.suites.items() for fault in faults(scores)]
            if not found:
                list(result.view())  # whatever a task's own tables need must be there
        except ValidationError as error:
            found = [first_problem(error)]
        except (WvbenchError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            found = [f"{type(error).__name__}: {error}"]
        if found:
            raise WvbenchError(f"{path}: a damaged result: {found[0]}")
        return result
