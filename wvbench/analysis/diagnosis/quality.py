"""Findings about a table that is well formed, but knows less than it should."""

from collections.abc import Iterator
from statistics import mean

from wvbench.analysis.diagnosis.records import Finding, Health, Measurements
from wvbench.results import Result
from wvbench.results.references import reference_scores
from wvbench.tasks.context.suite import HELDOUT

_NEAR_CHANCE = 0.55
_CLEARLY_CLOSE = 0.75
_GOOD_CORRELATION = 0.3
_FEWEST_HELD_OUT = 500
_FAR_BELOW = 0.7  # of the weaker reference model's score
_LEAST_REFERENCE = 0.1


def quality_findings(diagnosis: Measurements) -> Iterator[Finding]:
    """The likeliest explanation first."""
    yield from _scrambled_variants(diagnosis.health)
    yield from _heldout_at_chance(diagnosis.result)
    yield from far_below_reference(diagnosis.result)


def _scrambled_variants(health: Health) -> Iterator[Finding]:
    """Only if the model shows elsewhere that it learned its language: a weak one is near chance too."""
    strays = [part for part in health.variants if part.closer < _NEAR_CHANCE]
    best = max((part.closer for part in health.variants), default=0)
    if not strays or (best < _CLEARLY_CLOSE and (health.correlation.score or 0) < _GOOD_CORRELATION):
        return
    pairs = sum(part.pairs for part in strays)
    closer = sum(part.closer * part.pairs for part in strays) / pairs
    word, stem = strays[0].example
    if len(strays) == len(health.variants):
        title = "The rows outside the suites look shuffled against their words"
    else:
        title = f"Rows {strays[0].first_row:,} to {strays[-1].last_row:,} look shuffled or untrained"
    yield Finding(
        kind="scrambled",
        title=title,
        evidence=f"Of {pairs:,} words such as {word!r}, only {closer:.0%} are closer to their stem "
        f"({stem!r}) than to an unrelated word. Chance is 50%, and sound vectors reach 65% or more.",
        remedy="Check that the words and rows were saved in one order; `wvbench diff` against an earlier "
        "model shows which moved. If these are the rarest words, raise min_count or train for longer.",
        weight=len(strays) / len(health.variants),
    )


def _heldout_at_chance(result: Result) -> Iterator[Finding]:
    scores = result.suites.get(HELDOUT)
    if scores is None or scores.items is None or scores.covered < _FEWEST_HELD_OUT:
        return
    if (auc := scores.items.score(scores.items.covered)) >= _NEAR_CHANCE:
        return
    cause = ": the rows look shuffled against their words, or untrained" if result.model.rows else ""
    yield Finding(
        kind="chance",
        title=f"The held-out score is near chance{cause}",
        evidence=f"The AUC on {scores.covered:,} covered words is {auc:.2f}, where guessing gets 0.50.",
        remedy="Check that the trained table was saved, with its words and rows in one order, and that the "
        "held-out lines are like the training lines. If so, train longer or on more text.",
        weight=1,
    )


def far_below_reference(result: Result) -> Iterator[Finding]:
    ratios, below = [], []
    for name, scores in result.suites.items():
        references = reference_scores(scores)
        model = min(references, key=references.__getitem__, default="")
        if scores.trusted and scores.score is not None and references.get(model, 0) >= _LEAST_REFERENCE:
            ratios.append(scores.score / references[model])
            if ratios[-1] < _FAR_BELOW:
                below.append(f"{scores.score:.2f} on {name}, where {model} has {references[model]:.2f}")
    epochs = (result.model.training or {}).get("epochs")
    # After a single epoch, one weak suite is reason enough to train on.
    if not below or (mean(ratios) >= _FAR_BELOW and epochs != 1):
        return
    which = "its scores" if len(below) == len(ratios) else "some of its scores"
    trained = f"It was trained for {epochs} epoch{'s' * (epochs != 1)}. " if epochs else ""
    yield Finding(
        kind="weak",
        title=f"The table has no structural fault, but {which} are far below the reference",
        evidence=f"{trained}It scores {'; '.join(below[:5])}.",
        remedy="Train for more epochs (5 to 15 on a small corpus) or on more text; `wvbench sweep` tries "
        "settings for you. If the text is of a narrow domain, judge the model with --heldout FILE instead.",
        weight=mean(1 - min(max(ratio, 0), 1) for ratio in ratios) / 2,
    )
