"""Why a model scores as it does."""

from wvbench.analysis.diagnosis import mistakes
from wvbench.analysis.diagnosis.corpus import Corpus
from wvbench.analysis.diagnosis.coverage import Gaps
from wvbench.analysis.diagnosis.diagnosis import Diagnosis
from wvbench.analysis.diagnosis.findings import findings_of
from wvbench.analysis.diagnosis.health import health
from wvbench.analysis.diagnosis.records import Finding, Measurements
from wvbench.core.lookup import Lookup
from wvbench.core.protocol import Protocol
from wvbench.io.corpus import CorpusLike
from wvbench.running.evaluation import lookup_for, score, score_suite
from wvbench.running.models import Model, VectorsLike
from wvbench.running.run import Heldout, Run, Suites
from wvbench.tasks.loading import load_suites
from wvbench.tasks.registry import task_of

__all__ = ["Diagnosis", "Finding", "diagnose"]

_HALVES = ("wordsim353-sim", "wordsim353-rel")


def diagnose(
    vectors: VectorsLike,
    suites: Suites = None,
    protocol: Protocol | str = "default",
    *,
    corpus: CorpusLike | None = None,
    heldout: Heldout = None,
) -> Diagnosis:
    """Score a model, and say what holds it back.

    Args:
        vectors: As for `evaluate`.
        suites: As for `evaluate`.
        protocol: As for `evaluate`.
        corpus: Your own text, in any form that `train` takes, on which coverage is measured too.
        heldout: As for `evaluate`.
    """
    run = Run.of(suites, protocol, heldout=heldout, explain=True).prepared()
    text = None if corpus is None else Corpus(corpus)
    lookup = Lookup(Model(vectors).load(run.protocol.seed), run.protocol)
    result = score(lookup, run)
    scored = {name: scores for name, scores in result.suites.items() if scores.total}
    needs = {
        suite.name: needed
        for suite in run.loaded_suites
        if (scores := scored.get(suite.name))
        and (needed := task_of(scores).needs(suite.data, scores, lookup_for(suite, lookup)))
    }
    gaps = Gaps(needs, lookup, run.loaded_suites)
    if text:
        counts = text.counts_of([missing.word for missing in gaps.missing], lookup)
        for missing, count in zip(gaps.missing, counts.tolist(), strict=True):
            missing.corpus_count = count

    halves = [score_suite(suite, lookup, run.protocol.settings()) for suite in load_suites(_HALVES)]
    measurements = Measurements(
        missing=gaps.missing,
        mends=gaps.fixes,
        corpus=text.coverage(lookup, gaps) if text else None,
        errors={name: mistakes.suite_errors(name, scores, lookup, text) for name, scores in scored.items()},
        leaning=mistakes.leaning(*halves),
        health=health([scores.items for scores in [*scored.values(), *halves] if scores.items], lookup),
        result=result,
    )
    return Diagnosis(findings=findings_of(measurements, gaps), **dict(measurements))
