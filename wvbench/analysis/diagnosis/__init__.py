"""Why a model scores as it does."""

from collections.abc import Iterable
from typing import Any

from wvbench.analysis.diagnosis import mistakes
from wvbench.analysis.diagnosis.corpus import Corpus
from wvbench.analysis.diagnosis.coverage import Gaps
from wvbench.analysis.diagnosis.findings import findings_of
from wvbench.analysis.diagnosis.health import health
from wvbench.analysis.diagnosis.needs import Needs
from wvbench.analysis.diagnosis.records import Diagnosis, Finding
from wvbench.core.lookup import Lookup
from wvbench.core.protocol import Protocol, as_protocol
from wvbench.io.files import StrPath
from wvbench.results import Result, SentenceOutcomes
from wvbench.running.adapters import as_vectors
from wvbench.running.evaluation import ProbeOptions, result_of, score_suite
from wvbench.tasks.analogy import scoring as analogy
from wvbench.tasks.loading import LoadedSuite, SuiteLike, load_suites
from wvbench.tasks.similarity import scoring as similarity

__all__ = ["Diagnosis", "Finding", "diagnose"]

_HALVES = ("wordsim353-sim", "wordsim353-rel")


def diagnose(
    vectors: Any,
    suites: SuiteLike | Iterable[SuiteLike] | None = None,
    protocol: Protocol | str = "default",
    *,
    corpus: StrPath | None = None,
) -> Diagnosis:
    """Score vectors as `evaluate` does, and say what holds them back. `corpus` is a text file or folder."""
    protocol, loaded = as_protocol(protocol), load_suites(suites)
    text = None if corpus is None else Corpus(corpus)
    lookup = Lookup(as_vectors(vectors), protocol)
    result, answers = _score(loaded, lookup)
    needs = {
        suite.name: Needs.from_data(items, suite.data, lookup)
        for suite in loaded
        if (items := result[suite.name].items) and result[suite.name].total
    }
    gaps = Gaps(needs, lookup)
    if text:
        counts = text.counts_of([each.word for each in gaps.missing], lookup)
        for each, count in zip(gaps.missing, counts.tolist(), strict=True):
            each.corpus_count = count

    similar, related = (similarity.outcomes(suite.data, lookup) for suite in load_suites(_HALVES))
    diagnosis = Diagnosis(
        findings=[],
        missing=gaps.missing,
        mends=gaps.mends,
        corpus=text.coverage(lookup, gaps) if text else None,
        errors={
            name: mistakes.suite_errors(each, answers.get(name), lookup, text)
            for name, each in needs.items()
            if not isinstance(each.items, SentenceOutcomes)
        },
        leaning=mistakes.leaning(similar, related),
        health=health([*(each.items for each in needs.values()), similar, related], lookup),
        result=result,
    )
    diagnosis.findings = findings_of(diagnosis, gaps)
    return diagnosis


def _score(suites: list[LoadedSuite], lookup: Lookup) -> tuple[Result, dict[str, analogy.Answers]]:
    """The result, and the answers that its analogy scores come from."""
    answers = {
        suite.name: analogy.answer(suite.data, lookup, [mistakes.NEAREST])
        for suite in suites
        if suite.about.task == "analogy" and not suite.problem and lookup.keys
    }
    scores = [
        analogy.summarise(answers[suite.name], suite.data, lookup.protocol)
        if suite.name in answers
        else score_suite(suite, lookup, ProbeOptions())
        for suite in suites
    ]
    return result_of(lookup, suites, scores), answers
