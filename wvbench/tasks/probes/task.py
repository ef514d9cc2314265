"""Probes: small classifiers for texts and for tokens, in which only the word vectors differ."""

from collections.abc import Iterator, Mapping

from pydantic import Field

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.lookup import Lookup
from wvbench.core.vectors import Vectors
from wvbench.render import figures
from wvbench.render.blocks import Cell, Table
from wvbench.tasks.needs import Needs, numbered
from wvbench.tasks.probes.outcomes import SentenceOutcomes
from wvbench.tasks.probes.reading import TagReader, TextReader
from wvbench.tasks.probes.splits import Labelled
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Heading, Task, TaskOptions

_BESIDE = ("sd", "finetuned", "finetuned_sd", "majority", "random", "lift", "reference", "entity_coverage")


class ProbeSettings(TaskOptions):
    seeds: int
    finetune: bool = Field(default=False, exclude=True)
    reference: Vectors | None = Field(default=None, exclude=True)
    device: str = Field(default="cpu", exclude=True)


class Probe(Task):
    metrics = {
        "accuracy": Metric(label="accuracy"),
        "f1": Metric(label="F1"),
        "macro_f1": Metric(label="macro-F1"),
        "lift": Metric(label="lift", low=-1),
        "finetuned": Metric(label="fine-tuned"),
        "finetuned_sd": Metric(label="sd"),
        "entity_coverage": Metric(label="entity coverage"),
    }
    Options = ProbeSettings
    Outcomes = SentenceOutcomes
    marks = {
        "random": "random floor",
        "majority": "majority label",
        "reference": "reference",
        "finetuned": "fine-tuned",
    }
    heading = Heading(
        "probes",
        "Probes",
        "Small classifiers trained on the vectors. The floor is the same classifier on random vectors, "
        "and the lift is the score above it.",
    )

    def score(self, data: Labelled, lookup: Lookup, options: ProbeSettings) -> SuiteResult:
        try:
            with needs_extra("torch", "a probe"):
                from wvbench.tasks.probes import scoring
        except WvbenchError as error:
            return SuiteResult.unavailable(str(error))
        reference = None if options.reference is None else Lookup(options.reference, lookup.protocol)
        return scoring.score(
            data, self.name, lookup, finetune=options.finetune, reference=reference, device=options.device
        )

    def words(self, data: Labelled) -> list[str]:
        sentences = data.train + data.dev + data.test
        return list(dict.fromkeys(token for sentence in sentences for token in sentence.tokens))

    def needs(self, data: Labelled, scores: SuiteResult, lookup: Lookup) -> Needs:
        """A probe's coverage is by token, so its items here are its test tokens."""
        words, tokens = numbered(token for sentence in data.test for token in sentence.tokens)
        return Needs(words, tokens[None])

    def details(self, suite: str, scores: SuiteResult, brief: bool) -> Iterator[Table]:
        if scores.metric is None:
            return
        seeds = scores.options["seeds"]
        note = f"means of {seeds} seed{'s' * (seeds > 1)}; lift is over random vectors; coverage is by token"
        if "reference" not in scores.metrics:
            note += "; for an upper mark, add a mature model with --reference VECTORS"
        yield self._floors("", "probe", {suite: scores}, note)
        if scores.metric == "f1" and not brief:
            yield _entity_types(suite, scores)

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterator[Table]:
        yield self._floors(suite, "model", by_model)

    def _floors(self, title: str, subject: str, by_name: Mapping[str, SuiteResult], note: str = "") -> Table:
        """Each score between its floors and its upper mark."""
        held = {metric for scores in by_name.values() for metric in scores.metrics}
        shown = [metric for metric in _BESIDE if metric in held or metric == "entity_coverage"]
        rows = [
            [
                Cell(name, kind="name"),
                self.metric(scores.metric or "").label,
                scores.cells()[0],
                *(_written(metric, scores) for metric in shown),
            ]
            for name, scores in by_name.items()
        ]
        return Table(
            title,
            [subject, "metric", ">frozen", *(f">{self.metric(metric).label}" for metric in shown)],
            rows,
            note,
        )


class Classification(TextReader, Probe):
    name = "classification"

    def texts(self, data: Labelled) -> list[str]:
        return list(dict.fromkeys(text for texts in data.texts.values() for text in texts))


class Tagging(TagReader, Probe):
    name = "tagging"


def _written(metric: str, scores: SuiteResult) -> str:
    return (figures.change if metric == "lift" else figures.score)(scores.metrics.get(metric))


def _entity_types(suite: str, scores: SuiteResult) -> Table:
    endings = [metric.removeprefix("f1") for metric in scores.metrics if metric.startswith("f1.")]
    rows = [
        [ending[1:] or "all types"]
        + [figures.score(scores.metrics[rate + ending]) for rate in ("precision", "recall", "f1")]
        + [figures.interval(scores.intervals.get(f"f1{ending}"))]
        for ending in [*endings, ""]
    ]
    return Table("", [f"{suite} type", ">precision", ">recall", ">F1", ">95% interval"], rows)
