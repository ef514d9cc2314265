"""The defaults for whatever the user leaves open."""

from dataclasses import replace
from typing import NamedTuple

from reference_models.corpus.selection import Selection
from reference_models.models.tiles import keep_chances
from reference_models.settings import Settings


class Recipe(NamedTuple):
    lr: float
    clip: float
    input_gain: float = 1.0
    """The input table's gradients are multiplied by this."""
    output_gain: float = 1.0


RECIPES = {
    ("skipgram", "negative"): {
        "adagrad": Recipe(lr=0.09, clip=30, input_gain=1.5),
        "sgd": Recipe(lr=0.08, clip=10, input_gain=1.5),
        "adam": Recipe(lr=0.03, clip=0),
    },
    ("cbow", "negative"): {
        "adagrad": Recipe(lr=0.175, clip=20, input_gain=2.5),
        "sgd": Recipe(lr=0.15, clip=7, input_gain=2.5),
        "adam": Recipe(lr=0.03, clip=0),
    },
    ("skipgram", "hierarchical"): {
        "adagrad": Recipe(lr=0.07, clip=30, input_gain=1.5, output_gain=1.5),
        "sgd": Recipe(lr=0.06, clip=10, input_gain=1.5),
        "adam": Recipe(lr=0.03, clip=0),
    },
    ("cbow", "hierarchical"): {
        "adagrad": Recipe(lr=0.1, clip=60, input_gain=3, output_gain=3),
        "sgd": Recipe(lr=0.1, clip=7, input_gain=2.5),
        "adam": Recipe(lr=0.03, clip=0),
    },
    ("glove", "negative"): {
        "adagrad": Recipe(lr=0.15, clip=5, input_gain=5, output_gain=5),
        "sgd": Recipe(lr=0.3, clip=2),
        "adam": Recipe(lr=0.03, clip=0),
    },
}
NGRAM_RECIPE = Recipe(lr=0.09, clip=45, input_gain=3, output_gain=1.5)
"""For skip-gram with negatives and Adagrad, which damps the rows of common n-grams early."""
FEWEST_STEPS_IN_EPOCH = 200
MOST_REPEATS = {"cpu": 4, "cuda": 16}
"""How often, on average, a batch may repeat a word. On a CPU, up to four batches are under way at once."""
MOST_BUCKETS = 2_000_000


def recipe_for(settings: Settings) -> Recipe:
    kind = settings.model, settings.objective
    if (*kind, settings.optimizer, settings.subword) == ("skipgram", "negative", "adagrad", "ngram"):
        return NGRAM_RECIPE
    return RECIPES[kind][settings.optimizer]


def completed(settings: Settings, text: Selection, device_type: str) -> Settings:
    """The settings with every open choice made."""
    recipe = recipe_for(settings)
    return replace(
        settings,
        lr=settings.lr or recipe.lr,
        clip=recipe.clip if settings.clip is None else settings.clip,
        batch=settings.batch or _batch_for(text, settings, device_type),
        buckets=settings.buckets or min(MOST_BUCKETS, 30 * len(text.words)),
        export=settings.export or ("sum" if settings.subword == "none" and settings.can_sum else "input"),
    )


def largest_batch(settings: Settings) -> int:
    """A GPU needs large batches to be busy. On a CPU, a batch's rows should stay in the cache."""
    if settings.device != "cpu":
        return 32_768
    if settings.subword != "none":  # a larger batch shares more of its subwords
        return 3072
    most = 2048 if settings.objective == "hierarchical" else 3072
    return min(most, max(1024, 460_800 // settings.dim))


def _batch_for(text: Selection, settings: Settings, device_type: str) -> int:
    """A batch's gradients are all computed before any is applied, so a word that it repeats overshoots."""
    kept = text.counts * keep_chances(text.counts, settings.sample)
    same_word_chance = ((kept / kept.sum()) ** 2).sum()
    uncrowded = max(512, MOST_REPEATS[device_type] / same_word_chance)
    return int(max(64, min(uncrowded, kept.sum() / FEWEST_STEPS_IN_EPOCH, largest_batch(settings))))
