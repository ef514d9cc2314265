"""Learning subword pieces with the `tokenizers` library."""

import json
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference_models.settings import Settings
from wvbench.core.errors import WvbenchError, needs_extra

UNKNOWN = "[UNK]"
MOST_REPEATS = 1000
"""The library counts words itself, from text. Capping their repeats keeps that text short."""

Description = dict[str, Any]
"""The content of a tokenizer.json."""


def learn_tokenizer(words: Sequence[str], counts: NDArray[np.int64], settings: Settings) -> Description:
    """A tokenizer whose pieces never span two words, and keep the text's spelling."""
    letters = sorted({letter for word in words for letter in word})
    if settings.pieces < (least := 2 * len(letters) + 2):
        raise WvbenchError(f"pieces must be at least {least:,}: the words have {len(letters):,} characters")
    tokenizer, trainer = _untrained(settings, letters)
    repeats = zip(words, counts.clip(max=MOST_REPEATS).tolist(), strict=True)
    tokenizer.train_from_iterator((" ".join([word] * count) for word, count in repeats), trainer)
    description: Description = json.loads(tokenizer.to_str()) | {"added_tokens": []}
    if settings.subword == "unigram":
        description["model"]["vocab"] = _in_fixed_order(description["model"]["vocab"])
    return description


def cut_words(description: Description, words: Sequence[str]) -> list[list[int]]:
    """The ids of each word's pieces."""
    tokenizer = _library().Tokenizer.from_str(json.dumps(description))
    return [encoding.ids for encoding in tokenizer.encode_batch(words)]


def _library() -> Any:
    with needs_extra("hub", "learning subword pieces"):
        library = import_module("tokenizers")
    if not hasattr(library, "trainers"):
        raise WvbenchError('this version of tokenizers cannot learn pieces: run pip install "tokenizers<1"')
    return library


def _untrained(settings: Settings, letters: list[str]) -> tuple[Any, Any]:
    library, special = _library(), [UNKNOWN]
    options = {"vocab_size": settings.pieces, "special_tokens": special, "show_progress": False}
    splitter, decoder = library.pre_tokenizers.Metaspace(), library.decoders.Metaspace()
    if settings.subword == "bpe":
        model, trainer = library.models.BPE(unk_token=UNKNOWN), library.trainers.BpeTrainer(**options)
    elif settings.subword == "unigram":
        model = library.models.Unigram()
        trainer = library.trainers.UnigramTrainer(unk_token=UNKNOWN, **options)
    else:
        # The library would number these in an order that changes between runs, and break ties by it.
        special += [f"##{letter}" for letter in letters]
        model = library.models.WordPiece(unk_token=UNKNOWN)
        trainer = library.trainers.WordPieceTrainer(**options)
        splitter, decoder = library.pre_tokenizers.WhitespaceSplit(), library.decoders.WordPiece()
    tokenizer = library.Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoder
    return tokenizer, trainer


def _in_fixed_order(vocabulary: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Round and sort a unigram vocabulary, so that every run gives the same list.

    The library iterates over a hash map, whose order changes between runs. That moves the last digits of
    each score. It also gives unlearned characters the lowest score plus 0, 1e-4, 2e-4... in that order.
    """
    unknown, *pieces = vocabulary
    floor = min(score for _, score in pieces) + 1e-4 * sum(len(piece) == 1 for piece, _ in pieces)
    rounded = [(piece, round(max(score, floor) if len(piece) == 1 else score, 4)) for piece, score in pieces]
    return [unknown, *sorted(rounded, key=lambda entry: (-entry[1], entry[0]))]
