"""Learning subword pieces with the `tokenizers` library."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference_models.settings import Settings
from wvbench.errors import WvbenchError, needs_extra

UNKNOWN = "[UNK]"
CONTINUATION = "##"
MOST_REPEATS = 1000
"""The library counts words itself, from text. A word this frequent is learned whole anyway."""


def learn_tokenizer(words: Sequence[str], counts: NDArray[np.int64], settings: Settings) -> dict[str, Any]:
    """The content of a tokenizer.json. Its pieces never span two words, and keep the text's spelling."""
    with needs_extra("hub", f"--subword {settings.subword}"):
        import tokenizers
    if not hasattr(tokenizers, "trainers"):
        raise WvbenchError('this version of tokenizers cannot learn pieces: run pip install "tokenizers<1"')
    from tokenizers import decoders, models, pre_tokenizers, trainers

    options: dict[str, Any] = {
        "vocab_size": settings.pieces,
        "special_tokens": [UNKNOWN],
        "show_progress": False,
    }
    letters = sorted({letter for word in words for letter in word})
    if settings.pieces < (least := 2 * len(letters) + 2):
        raise WvbenchError(
            f"pieces must be at least {least:,}, as the words have {len(letters):,} characters"
        )
    trainer: Any
    if settings.subword == "wordpiece":
        tokenizer = tokenizers.Tokenizer(models.WordPiece(unk_token=UNKNOWN))
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.WhitespaceSplit(), decoders.WordPiece()
        # Left to itself, the trainer numbers these in hash order, and breaks ties between merges by number.
        options["special_tokens"] += [CONTINUATION + letter for letter in letters]
        trainer = trainers.WordPieceTrainer(**options)
    else:
        is_bpe = settings.subword == "bpe"
        tokenizer = tokenizers.Tokenizer(models.BPE(unk_token=UNKNOWN) if is_bpe else models.Unigram())
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        trainer = (
            trainers.BpeTrainer(**options)
            if is_bpe
            else trainers.UnigramTrainer(unk_token=UNKNOWN, **options)
        )

    repeats = counts.clip(max=MOST_REPEATS).tolist()
    tokenizer.train_from_iterator(
        (" ".join([word] * n) for word, n in zip(words, repeats, strict=True)), trainer
    )
    description: dict[str, Any] = json.loads(tokenizer.to_str())
    description["added_tokens"] = []
    if settings.subword == "unigram":
        description["model"]["vocab"] = _in_fixed_order(description["model"]["vocab"])
    return description


def _in_fixed_order(vocabulary: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Take out what the trainer's hash order leaves in its scores, so that every run gives the same list.

    It sums in that order, and hands the characters that it did not learn the lowest score plus 0, 1e-4, ...
    """
    unknown, *pieces = vocabulary
    floor = min(score for _, score in pieces) + 1e-4 * sum(len(piece) == 1 for piece, _ in pieces)
    rounded = [(piece, round(max(score, floor) if len(piece) == 1 else score, 4)) for piece, score in pieces]
    return [unknown, *sorted(rounded, key=lambda entry: (-entry[1], entry[0]))]


def cut_words(
    description: dict[str, Any], words: Sequence[str]
) -> tuple[NDArray[np.intp], NDArray[np.intp], int]:
    """The pieces of all the words in one list, where each word's begin, and how many pieces there are."""
    with needs_extra("hub", "a model with a tokenizer"):
        from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(json.dumps(description))
    bags = [each.ids for each in tokenizer.encode_batch(words)]
    return np.concatenate(bags), np.cumsum([0, *map(len, bags)]), tokenizer.get_vocab_size()
