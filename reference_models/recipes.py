"""The measured defaults for whatever the user leaves open. docs/training.md has the measurements."""

from dataclasses import replace
from typing import NamedTuple

from reference_models.corpus.selection import Selection
from reference_models.sampling import keep_chances
from reference_models.settings import Settings


class Recipe(NamedTuple):
    lr: float
    clip: float
    input_gain: float = 1.0
    """How much faster the input table learns than the output table."""


RECIPES = {
    ("skipgram", "adagrad"): Recipe(lr=0.09, clip=30, input_gain=1.5),
    ("skipgram", "sgd"): Recipe(lr=0.08, clip=10, input_gain=1.5),
    ("skipgram", "adam"): Recipe(lr=0.03, clip=0),
    ("cbow", "adagrad"): Recipe(lr=0.175, clip=20, input_gain=2.5),
    ("cbow", "sgd"): Recipe(lr=0.15, clip=7, input_gain=2.5),
    ("cbow", "adam"): Recipe(lr=0.03, clip=0),
}
LARGEST_BATCH = {"cpu": 3072, "cuda": 16384}
FEWEST_STEPS_IN_EPOCH = 200
MOST_REPEATS = 4
"""How often, on average, a batch may repeat a word. Up to four threads each have a batch under way."""
MOST_BUCKETS = 2_000_000


def completed(settings: Settings, text: Selection, device_type: str) -> Settings:
    """The settings with every open choice made."""
    recipe = RECIPES[settings.model, settings.optimizer]
    return replace(
        settings,
        lr=settings.lr or recipe.lr,
        clip=recipe.clip if settings.clip is None else settings.clip,
        batch=settings.batch or min(LARGEST_BATCH[device_type], _batch_for(text, settings.sample)),
        buckets=settings.buckets or min(MOST_BUCKETS, 30 * len(text.words)),
        export=settings.export or ("sum" if settings.subword == "none" else "input"),
    )


def _batch_for(text: Selection, sample: float) -> int:
    """A batch's gradients are all computed before any is applied, so a word that it repeats overshoots."""
    kept = text.counts * keep_chances(text.counts, sample)
    same_word_chance = ((kept / kept.sum()) ** 2).sum()
    uncrowded = max(512, MOST_REPEATS / same_word_chance)
    return int(max(64, min(uncrowded, kept.sum() / FEWEST_STEPS_IN_EPOCH)))
