"""Scoring one model on some suites."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.lookup import Lookup, key_options
from wvbench.core.protocol import Protocol, as_protocol, flag
from wvbench.results import RELIABLE_COVERAGE, Model, Result, SuiteResult
from wvbench.running.adapters import as_vectors
from wvbench.tasks.analogy import scoring as analogy
from wvbench.tasks.loading import LoadedSuite, SuiteLike, load_suites
from wvbench.tasks.similarity import scoring as similarity

POOR_COVERAGE = 0.5
SAMPLE_NOTE = "this is a format sample, and its score is no benchmark"


@dataclass(frozen=True)
class ProbeOptions:
    """What probes report besides their score, and where they run."""

    finetune: bool = False
    reference: Any = None
    """A mature model, as `as_vectors` takes it."""
    device: str = "cpu"


def evaluate(
    vectors: Any,
    suites: SuiteLike | Iterable[SuiteLike] | None = None,
    protocol: Protocol | str = "default",
    *,
    finetune: bool = False,
    reference: Any = None,
    device: str = "cpu",
) -> Result:
    """Score Vectors, a path, a gensim model or a dict of words on suites given by name, group or path."""
    protocol, loaded = as_protocol(protocol), load_suites(suites)
    lookup = Lookup(as_vectors(vectors), protocol)
    probes = ProbeOptions(finetune, None if reference is None else as_vectors(reference), device)
    return result_of(lookup, loaded, [score_suite(suite, lookup, probes) for suite in loaded])


def score_suite(suite: LoadedSuite, lookup: Lookup, probes: ProbeOptions) -> SuiteResult:
    if suite.problem:
        return SuiteResult.unavailable(suite.problem)
    if suite.about.task == "similarity":
        return similarity.score(suite.data, lookup)
    if suite.about.task == "analogy":
        return analogy.score(suite.data, lookup)
    return _score_probe(suite, lookup, probes)


def _score_probe(suite: LoadedSuite, lookup: Lookup, probes: ProbeOptions) -> SuiteResult:
    try:
        with needs_extra("torch", "a probe"):
            from wvbench.tasks.probes import scoring
    except WvbenchError as error:
        return SuiteResult.unavailable(str(error))
    reference = None if probes.reference is None else Lookup(as_vectors(probes.reference), lookup.protocol)
    return scoring.score(
        suite.data,
        suite.about.task,
        lookup,
        finetune=probes.finetune,
        reference=reference,
        device=probes.device,
    )


def result_of(lookup: Lookup, suites: list[LoadedSuite], scores: list[SuiteResult]) -> Result:
    """The suites' scores as one result, with their credits and what their coverage means."""
    vectors = lookup.vectors
    poor = [each.items for each in scores if each.items and each.coverage < POOR_COVERAGE]
    mend = key_options(lookup.keys, [word for items in poor for word in items.words]) if poor else {}
    for suite, each in zip(suites, scores, strict=True):
        each.data = suite.about
        each.notes += [SAMPLE_NOTE] * suite.about.sample + _coverage_notes(each, mend)
    return Result(
        model=Model(name=vectors.name, rows=len(vectors), dim=vectors.dim, training=vectors.training),
        protocol=lookup.protocol,
        suites={suite.name: each for suite, each in zip(suites, scores, strict=True)},
    )


def _coverage_notes(scores: SuiteResult, mend: dict[str, str]) -> list[str]:
    if scores.status == "unavailable":
        return []
    if not scores.total:
        return [f"all {scores.removed:,} items are identical pairs or unanswerable, and were removed"]
    notes = []
    if scores.status == "unreliable":
        notes.append(f"under {RELIABLE_COVERAGE:.0%} is covered, so the score is unreliable")
    if scores.coverage < POOR_COVERAGE and mend:
        flags = " ".join(flag(field, value) for field, value in mend.items())
        notes.append(f"the keys carry a prefix or a tag: pass {flags} to look words up without it")
    elif scores.coverage < POOR_COVERAGE:
        notes.append("likely causes are another domain or language, or too high a min_count")
    if scores.stored_coverage < min(RELIABLE_COVERAGE, scores.coverage):
        notes.append(f"only {scores.stored_coverage:.0%} is covered without composing words from subwords")
    return notes
