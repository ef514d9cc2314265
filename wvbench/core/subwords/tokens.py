"""Models whose rows are a tokenizer's tokens."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.vectors import Matrix, TokenComposer, Vectors, unit_rows

_UNKNOWN = "[wvbench-unknown]"


def token_vectors(description: dict[str, Any], table: Matrix, *, unit_length: bool = False) -> Vectors:
    """`description` is the content of a tokenizer.json, and `table` has a row for each token id."""
    composer = TokenizerComposer(description, table, unit_length)
    return Vectors(composer.tokens, composer.matrix, composer=composer)


class TokenizerComposer(TokenComposer):
    """A word is the mean of the tokens that it becomes at the start of a word in running text."""

    def __init__(self, description: dict[str, Any], table: Matrix, unit_length: bool) -> None:
        self._unit_length = unit_length
        model, added = description["model"], description.get("added_tokens") or []
        listed = model["vocab"]
        ids = listed if isinstance(listed, dict) else {token: row for row, (token, _) in enumerate(listed)}
        ids = ids | {token["content"]: token["id"] for token in added}
        self.tokens = sorted(ids, key=ids.__getitem__)
        self._ids = [ids[token] for token in self.tokens]
        if not ids or self._ids[0] < 0 or self._ids[-1] >= len(table):
            raise WvbenchError(f"the tokenizer's {len(ids):,} tokens do not fit the {len(table):,} vectors")
        self.matrix = table[: len(ids)] if self._ids == list(range(len(ids))) else table[self._ids]
        self._rows = {token_id: row for row, token_id in enumerate(self._ids)}
        self._rows.pop(model.get("unk_id", ids.get(model.get("unk_token"))), None)
        self._tokenizer = _build_tokenizer(description, ids)
        self._continuations = tuple(filter(None, [model.get("continuing_subword_prefix")]))
        self._prefix = " " * self._needs_space()

    def compose(self, words: Sequence[str]) -> Matrix:
        means = np.zeros((len(words), self.matrix.shape[1]), np.float32)
        for mean, rows in zip(means, self._pieces(words), strict=True):
            if rows:
                self.matrix[rows].mean(axis=0, out=mean)
        return unit_rows(means) if self._unit_length else means

    def token_rows(self, words: Sequence[str]) -> list[int]:
        return [rows[0] if len(rows) == 1 else -1 for rows in self._pieces(words)]

    def whole_words(self) -> dict[int, str]:
        return self._whole_words

    @cached_property
    def _whole_words(self) -> dict[int, str]:
        # A tokenizer without a decoder leaves its word-start mark on.
        words = [self._tokenizer.decode([token_id]).strip().removeprefix("▁") for token_id in self._ids]
        found = self.token_rows(words)
        whole = {row: word for row, word in enumerate(words) if found[row] == row}
        return {row: word for row, word in whole.items() if not word.startswith(self._continuations)}

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The rows of each word's tokens; none if one of them is the unknown token."""
        texts = [self._prefix + word.encode(errors="replace").decode() if word else "" for word in words]
        pieces = [[self._rows.get(token_id, -1) for token_id in ids] for ids in self._encode(texts)]
        return [[] if -1 in rows else rows for rows in pieces]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch(texts, add_special_tokens=False)]

    def _needs_space(self) -> bool:
        """Whether a word's first token holds the space before it, and the tokenizer adds none itself."""
        bare, spaced, both = self._encode(["the", " the", "the the"])
        return spaced != bare and both == bare + spaced


def _build_tokenizer(description: dict[str, Any], ids: dict[str, int]) -> Any:
    with needs_extra("hub", "a model with a tokenizer"):
        from tokenizers import Tokenizer

    model = dict(description["model"])
    if "dropout" in model:  # it would cut a word differently each time
        model["dropout"] = None
    if isinstance(model["vocab"], dict) and model.get("unk_token") not in ids:
        # Without an unknown token, BPE passes over the letters that it lacks. This one has no row.
        model |= {"unk_token": _UNKNOWN, "vocab": ids | {_UNKNOWN: max(ids.values()) + 1}}
    plain = description | {"model": model, "padding": None, "truncation": None, "post_processor": None}
    return Tokenizer.from_str(json.dumps(plain))
