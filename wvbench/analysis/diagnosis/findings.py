"""From measurements to a few findings. Each rule speaks only on clear evidence."""

from collections.abc import Iterator, Mapping
from itertools import islice

from wvbench.analysis.diagnosis.coverage import Gaps
from wvbench.analysis.diagnosis.faults import table_findings
from wvbench.analysis.diagnosis.languages import are_ids, main_script, suites_to_try
from wvbench.analysis.diagnosis.quality import far_below_reference, quality_findings
from wvbench.analysis.diagnosis.records import Cause, Finding, Fix, Health, Measurements
from wvbench.render.figures import share
from wvbench.running.coverage_fixes import described
from wvbench.tasks.context.suite import HELDOUT
from wvbench.tasks.scores import COVERAGE_GAP, RELIABLE_COVERAGE

_SMALL_VOCABULARY = 50_000
_TOKEN_COVERAGE = 0.9
_ZERO_ROWS = 0.02
_SUITES_NAMED = 5
_LEAST_REPAIR = 0.1
_EXPLAIN_LOW_SCORES = ("shift", "chance", "offset", "component", "repeated", "composed", "weak")


def findings_of(diagnosis: Measurements, gaps: Gaps) -> list[Finding]:
    coverage = {name: diagnosis.result[name].coverage for name in gaps.needs}
    found = [
        *(finding for fix in _best(diagnosis.mends) for finding in _fixable(fix, coverage)),
        *_absent(diagnosis, gaps),
        *_zero_rows(diagnosis, gaps),
        *_composed(diagnosis),
        *_own_text(diagnosis),
        *_unscored(diagnosis),
        *table_findings(diagnosis.health),
    ]
    if _is_offset_a_symptom(diagnosis.health) and (weak := next(far_below_reference(diagnosis.result), None)):
        found = [weak if finding.kind == "offset" else finding for finding in found]
    if not any(finding.kind in _EXPLAIN_LOW_SCORES for finding in found):
        found += islice(quality_findings(diagnosis), 1)
    return sorted(found, key=lambda finding: -finding.weight)


def _is_offset_a_symptom(health: Health) -> bool:
    """Barely trained rows all point one way too, but subtracting their mean does not repair them."""
    score, centred = health.correlation.score, health.correlation.centred
    return (
        not health.flat_mean and score is not None and centred is not None and centred - score < _LEAST_REPAIR
    )


def _mean(shares: Mapping[str, float]) -> float:
    return sum(shares.values()) / max(len(shares), 1)


def _largest(shares: Mapping[str, float], least: float = COVERAGE_GAP) -> list[str]:
    return sorted((name for name in shares if shares[name] >= least), key=lambda name: -shares[name])[
        :_SUITES_NAMED
    ]


def _costliest(diagnosis: Measurements, cause: Cause) -> str:
    words = [missing for missing in diagnosis.missing if missing.cause == cause][:4]
    return ", ".join(
        f"{missing.word} ({missing.items:,} item{'s' * (missing.items > 1)})" for missing in words
    )


def _best(fixes: list[Fix]) -> list[Fix]:
    """The fix that joins the others, if it does clearly more than any of them, and otherwise the others."""
    singles = [fix for fix in fixes if len(fix.causes) == 1]
    alone = max((_mean(fix.coverage) for fix in singles), default=0)
    return [fix for fix in fixes if _mean(fix.coverage) >= alone + COVERAGE_GAP] or singles


def _fixable(fix: Fix, coverage: Mapping[str, float]) -> Iterator[Finding]:
    gains = {name: fix.coverage[name] - now for name, now in coverage.items()}
    if not (helped := _largest(gains)):
        return
    causes = [described(cause, fix.changes) for cause in fix.causes]
    word, key = fix.example
    changes = ", ".join(
        f"{name} from {share(coverage[name])} to {share(fix.coverage[name])}" for name in helped
    )
    yield Finding(
        kind=fix.causes[0],
        title=". ".join(cause[0].upper() + cause[1:] for cause in causes),
        evidence=(f"{word!r} is stored as {key!r}. " if word != key else f"{word!r} is one of them. ")
        + f"The fix takes the coverage of {changes}.",
        remedy=f"Pass {fix.flags}",
        weight=_mean(gains),
    )


def _is_foreign(lost: Mapping[str, float], rows: int, keys: list[str]) -> bool:
    """Whether the suites are simply not in the model's language. A small table lacks words in any."""
    least_lost = min((lost[name] for name in lost if name != HELDOUT), default=0)
    if rows >= _SMALL_VOCABULARY or are_ids(keys) or main_script(keys) not in ("Latin", None):
        return least_lost > 0.9
    return rows >= 2_000 and least_lost > 0.99


def _absent(diagnosis: Measurements, gaps: Gaps) -> Iterator[Finding]:
    lost, rows = gaps.lost_to("absent"), diagnosis.result.model.rows
    is_foreign = _is_foreign(lost, rows, gaps.sample_keys)
    if is_foreign and HELDOUT in lost:  # then the model has a suite that fits, and the others do not matter
        lost, is_foreign = {HELDOUT: lost[HELDOUT]}, False
    if not (hurt := _largest(lost, 1 - RELIABLE_COVERAGE)):
        return
    losses = ", ".join(f"{share(lost[name])} of {name}" for name in hurt)
    evidence = f"Absent words cost {losses}. The costliest are {_costliest(diagnosis, 'absent')}."
    if is_foreign:
        keys = gaps.sample_keys[:: max(1, len(gaps.sample_keys) // 4)][-3:]
        yield Finding(
            kind="absent",
            title=f"The table's {rows:,} words are hardly ever the suites' words",
            evidence=f"{evidence} Its keys look like {', '.join(repr(key[:40]) for key in keys)}.",
            remedy=suites_to_try(gaps.sample_keys, tried=diagnosis.result.suites),
            weight=_mean(lost),
        )
        return
    if hurt == [HELDOUT]:
        title = "Many words of the held-out text are absent from the vocabulary"
        remedy = "Split and clean that text as the training text was. If it is, lower min_count or add text."
    elif not rows:
        title = f"The model gives no vector for many words of {', '.join(hurt)}"
        remedy = "Choose suites of its own language and domain."
    elif gaps.composes:
        title = f"Many answers of {', '.join(hurt)} are not among the model's whole words"
        remedy = "An answer cannot be composed from subwords. Lower min_count, or learn more pieces."
    elif rows < _SMALL_VOCABULARY:
        title = f"The vocabulary is too small for {', '.join(hurt)}: it has only {rows:,} words"
        remedy = "Export the whole table if this one was cut short. Otherwise lower min_count or add text."
    else:
        title = f"Many words of {', '.join(hurt)} are absent from the vocabulary"
        remedy = "Lower min_count, add text from the suites' domain, or train a subword model."
    yield Finding(
        kind="absent",
        title=title,
        evidence=evidence,
        remedy=f"{remedy} {_min_count_advice(diagnosis, hurt[0])}",
        weight=_mean(lost),
    )


def _min_count_advice(diagnosis: Measurements, suite: str) -> str:
    if diagnosis.corpus is None:
        return "With --corpus FILE, this says which min_count would keep them."
    reached = {least: row[suite] for least, row in diagnosis.corpus.coverage_by_min_count.items()}
    if not reached or max(reached.values()) < diagnosis.result[suite].coverage + COVERAGE_GAP:
        return f"No min_count would help {suite}: {diagnosis.corpus.name} lacks these words too."
    least = next((count for count in reached if reached[count] >= RELIABLE_COVERAGE), min(reached))
    return f"On {diagnosis.corpus.name}, min_count {least} would cover {share(reached[least])} of {suite}."


def _zero_rows(diagnosis: Measurements, gaps: Gaps) -> Iterator[Finding]:
    health, lost = diagnosis.health, gaps.lost_to("zero")
    zero = health.zero_rows / max(health.rows, 1)
    if not (hurt := _largest(lost)) and (zero < _ZERO_ROWS or health.zero_rows < 10):
        return
    losses = ", ".join(f"{share(lost[name])} of {name}" for name in hurt)
    costs = f"They cost {losses}. The costliest are {_costliest(diagnosis, 'zero')}."
    yield Finding(
        kind="zero",
        title=f"{health.zero_rows:,} of the {health.rows:,} rows ({zero:.1%}) are zero vectors",
        evidence="A zero vector has no direction, so its word counts as missing. "
        + (costs if hurt else "Few of them are words of these suites."),
        remedy="Look for an export that was cut short, or for a matrix that was filled from a smaller model.",
        weight=max(_mean(lost), zero),
    )


def _composed(diagnosis: Measurements) -> Iterator[Finding]:
    """Only where composing is all that makes a suite look covered, and does it badly."""
    weak = {}
    for name, errors in diagnosis.errors.items():
        scores = diagnosis.result[name]
        if errors.sources and scores.stored_coverage < RELIABLE_COVERAGE <= scores.coverage:
            stored, composed = (part.score if part.items >= 30 else None for part in errors.sources)
            if composed is not None and composed < (0.2 if stored is None else stored / 2):
                weak[name] = scores.coverage - scores.stored_coverage
    if not weak:
        return
    name = _largest(weak, 0)[0]
    parts = [part for part in diagnosis.errors[name].sources if part.score is not None]
    yield Finding(
        kind="composed",
        title=f"Words composed from subwords hold down {', '.join(weak)}",
        evidence=f"{share(weak[name])} of {name} is covered only by composing. It scores "
        + " and ".join(f"{part.score:.2f} on {part.items:,} items of {part.name} words" for part in parts)
        + ".",
        remedy="Train on text that has these words. --unseen uncovered scores the stored words alone.",
        weight=sum(weak.values()) / len(diagnosis.errors),
    )


def _unscored(diagnosis: Measurements) -> Iterator[Finding]:
    """So that "nothing found" never stands for "nothing looked at"."""
    unscored = {name: scores for name, scores in diagnosis.result.suites.items() if not scores.total}
    if unscored:
        yield Finding(
            kind="unscored",
            title=f"{', '.join(unscored)} could not be scored",
            evidence=" ".join(f"{name}: {'; '.join(scores.notes)}." for name, scores in unscored.items()),
            remedy="Fix that, or choose other suites with --suite.",
            weight=0,
        )


def _own_text(diagnosis: Measurements) -> Iterator[Finding]:
    corpus = diagnosis.corpus
    hidden = any("keys" in fix.causes for fix in diagnosis.mends)  # then that is the finding
    if corpus is None or corpus.token_coverage >= _TOKEN_COVERAGE or hidden:
        return
    lost = 1 - corpus.token_coverage
    words = ", ".join(f"{word[:40]!r} ({count:,})" for word, count in corpus.missing[:5])
    remedy = "Train on text like this, or prepare it as the training text was prepared."
    if corpus.trimmed_token_coverage - corpus.token_coverage > lost / 2:
        remedy = f"Split punctuation from words: that alone covers {share(corpus.trimmed_token_coverage)}."
    yield Finding(
        kind="corpus",
        title=f"The vectors miss {lost:.1%} of the tokens in {corpus.name}",
        evidence=f"They have {share(corpus.type_coverage)} of its {corpus.types:,} distinct words. "
        f"The most frequent missing ones are {words}.",
        remedy=remedy,
        weight=lost / 2,
    )
