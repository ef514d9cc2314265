"""Scoring one model on some suites."""

from collections.abc import Mapping, Sequence
from typing import Any

from wvbench.core.encoders import Encoder
from wvbench.core.lookup import Lookup
from wvbench.core.protocol import Protocol
from wvbench.results import ModelInfo, Result
from wvbench.results.fingerprint import Fingerprint
from wvbench.running.coverage_notes import add_coverage_notes
from wvbench.running.models import Model, VectorsLike
from wvbench.running.run import Heldout, Run, Suites
from wvbench.tasks import registry
from wvbench.tasks.loading import LoadedSuite
from wvbench.tasks.scores import SuiteResult

SAMPLE_NOTE = "this is a format sample, and its score is no benchmark"


def evaluate(
    vectors: VectorsLike,
    suites: Suites = None,
    protocol: Protocol | str = "default",
    *,
    heldout: Heldout = None,
    analogy_methods: str | Sequence[str] = (),
    finetune: bool = False,
    reference: VectorsLike | None = None,
    device: str = "cpu",
) -> Result:
    """Score one model.

    Args:
        vectors: `Vectors`, a path, a name such as `hf:org/name` or `encoder:org/name`, a gensim model, a
            dict of words, a function from a word to its vector or None, or an object with `encode(texts)`.
        suites: Names, groups or paths, or what `load_suites` gave. By default, the five default suites.
        protocol: A `Protocol`, or the name of a preset.
        heldout: Your own text or id sequences, left out of training. It adds the suite `heldout`.
        analogy_methods: `3cosavg`, `lrcos` or both, which analogy suites then report as further metrics.
        finetune: Whether probes also report their score with the vectors trained too.
        reference: A mature model, whose score probes show as an upper mark.
        device: Where probes train and encoders run: `cpu`, `cuda` or `cuda:N`.
    """
    run = Run.of(
        suites, protocol, reference, analogy_methods, heldout, finetune=finetune, device=device
    ).prepared()
    return score(Lookup(Model(vectors).load(run.protocol.seed), run.protocol), run)


def score(lookup: Lookup, run: Run) -> Result:
    vectors = lookup.vectors
    if isinstance(vectors, Encoder) and (device := run.extras.get("device", "cpu")) != "cpu":
        vectors.move_to(device)
    extras = {name: value.load() if isinstance(value, Model) else value for name, value in run.extras.items()}
    settings = extras | lookup.protocol.settings()
    suites = {suite.name: score_suite(suite, lookup, settings) for suite in run.loaded_suites}
    add_coverage_notes(suites.values(), lookup)
    model = ModelInfo(
        name=vectors.name,
        rows=len(vectors),
        dim=vectors.dim,
        training=vectors.training,
        bytes=vectors.nbytes,
        input_table=vectors.input_table,
        fingerprint=Fingerprint.of(vectors),
    )
    return Result(model=model, protocol=lookup.protocol, suites=suites)


def score_suite(suite: LoadedSuite, lookup: Lookup, settings: Mapping[str, Any]) -> SuiteResult:
    if suite.problem:
        scores = SuiteResult.unavailable(suite.problem)
    else:
        task = registry.named(suite.about.task)
        options = task.options(settings)
        scores = task.score(suite.data, lookup_for(suite, lookup), options)
        scores.options = options.model_dump(mode="json")
        scores.scale = task.metric(scores.metric) if scores.metric else None
    scores.data = suite.about
    if suite.about.sample:
        scores.notes.append(SAMPLE_NOTE)
    return scores


def lookup_for(suite: LoadedSuite, lookup: Lookup) -> Lookup:
    """Some suites are by custom scored with the mean of a phrase's words."""
    return lookup.with_phrases() if suite.definition and suite.definition.phrases else lookup
