"""The context task: tell a hidden word from others of like frequency, by the words around it."""

from typing import Any

import numpy as np

from wvbench.catalog.suite import Suite
from wvbench.core.lookup import Lookup
from wvbench.io.corpus import CorpusText
from wvbench.io.tables import Role, Table
from wvbench.tasks.context import scoring
from wvbench.tasks.context.outcomes import ContextOutcomes
from wvbench.tasks.context.sampling import HiddenWords, hide_words
from wvbench.tasks.needs import Needs
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Heading, Task


class Context(Task):
    name = "context"
    roles = {"text": Role("text")}
    streams = True
    pools_folder = True
    metrics = {"auc": Metric(label="AUC", margin=0.002), "hit@10": Metric(label="hit@10")}
    Outcomes = ContextOutcomes
    heading = Heading("context", "Held-out text")

    def read(self, tables: list[Table], suite: Suite) -> HiddenWords:
        given: dict[str, Any] = {"encoding": suite.encoding, "column": suite.columns.get("text")}
        reading: dict[str, Any] = {name: str(value) for name, value in given.items() if value}
        return hide_words(CorpusText([table.path for table in tables], **reading))

    def content(self, data: HiddenWords) -> str:
        return data.digest()

    def score(self, data: HiddenWords, lookup: Lookup, options: object) -> SuiteResult:
        return scoring.score(data, lookup)

    def needs(self, data: HiddenWords, scores: SuiteResult, lookup: Lookup) -> Needs:
        used, hidden = np.unique(data.hidden, return_inverse=True)
        return Needs([data.words[word] for word in used], hidden[None])

    def remarks(self, scores: SuiteResult) -> list[str]:
        if scores.status != "unreliable":
            return []
        return ["the held-out text must be split into words and cleaned as the training text was"]
