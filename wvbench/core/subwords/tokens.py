"""Models whose rows are a tokenizer's tokens."""

import copy
import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.vectors import Matrix, TokenComposer, Vectors, bag_means, unit_rows

_UNKNOWN = "[wvbench-unknown]"


def token_vectors(description: dict[str, Any], table: Matrix, *, unit_length: bool = False) -> Vectors:
    """`description` is the content of a tokenizer.json, and `table` has a row for each token id."""
    model, added = description["model"], description.get("added_tokens") or []
    listed = model["vocab"]
    ids = listed if isinstance(listed, dict) else {token: row for row, (token, _) in enumerate(listed)}
    ids = ids | {token["content"]: token["id"] for token in added}
    library = _build_tokenizer(description, ids)
    tokenizer = _Tokenizer(
        ids,
        unknown_id=model.get("unk_id", ids.get(model.get("unk_token"))),
        encode=lambda texts: [cut.ids for cut in library.encode_batch(texts, add_special_tokens=False)],
        decode=library.decode,
        continuation_mark=model.get("continuing_subword_prefix"),
        description=description,
    )
    return TokenizerComposer(tokenizer, table, unit_length).vectors()


def sentencepiece_vectors(
    model: bytes, table: Matrix, *, unit_length: bool = False, lower_case: bool = False
) -> Vectors:
    """`model` is the content of a SentencePiece file, and `table` has a row for each of its pieces."""
    with needs_extra("hub", "a model with a SentencePiece tokenizer"):
        from sentencepiece import SentencePieceProcessor

    library = SentencePieceProcessor(model_proto=model)
    tokenizer = _Tokenizer(
        {library.id_to_piece(piece_id): piece_id for piece_id in range(library.get_piece_size())},
        unknown_id=library.unk_id(),
        encode=lambda texts: library.encode([text.lower() for text in texts] if lower_case else texts),
        decode=library.decode,
    )
    return TokenizerComposer(tokenizer, table, unit_length).vectors()


class _Tokenizer(NamedTuple):
    ids: dict[str, int]
    unknown_id: int | None
    encode: Callable[[list[str]], list[list[int]]]
    decode: Callable[[list[int]], str]
    continuation_mark: str | None = None
    description: dict[str, Any] | None = None


class TokenizerComposer(TokenComposer):
    """A word is the mean of the tokens that it becomes at the start of a word in running text."""

    def __init__(self, tokenizer: _Tokenizer, table: Matrix, unit_length: bool) -> None:
        self._tokenizer, self.unit_length = tokenizer, unit_length
        self._tokens = sorted(tokenizer.ids, key=tokenizer.ids.__getitem__)
        self._ids = ids = [tokenizer.ids[token] for token in self._tokens]
        if not ids or ids[0] < 0 or ids[-1] >= len(table):
            raise WvbenchError(f"the tokenizer's {len(ids):,} tokens do not fit the {len(table):,} vectors")
        self._matrix = table[: len(ids)] if ids == list(range(len(ids))) else table[ids]
        self._rows = {token_id: row for row, token_id in enumerate(ids) if token_id != tokenizer.unknown_id}
        self._prefix = " " * self._needs_space()

    def vectors(self) -> Vectors:
        return Vectors(self._tokens, self._matrix, composer=self)

    def with_matrix(self, matrix: Matrix) -> Vectors:
        self.whole_words()  # so that all copies share them
        changed = copy.copy(self)
        changed._matrix = matrix
        return changed.vectors()

    @property
    def description(self) -> dict[str, Any]:
        """The content of its tokenizer.json."""
        if self._tokenizer.description is None:
            raise WvbenchError("a model whose tokenizer is a SentencePiece file cannot be saved with it")
        return self._tokenizer.description

    def rows_by_id(self) -> Matrix:
        """The table with row i for token id i. An id that no token has gets zeros."""
        table = np.zeros((self._ids[-1] + 1, self._matrix.shape[1]), np.float32)
        table[self._ids] = self._matrix
        return table

    def compose(self, words: Sequence[str]) -> Matrix:
        return self._means(self._pieces(words))

    def compose_texts(self, texts: Sequence[str]) -> Matrix:
        return self._means([[row for row in rows if row >= 0] for rows in self._encode(texts)])

    def token_rows(self, words: Sequence[str]) -> list[int]:
        return [rows[0] if len(rows) == 1 else -1 for rows in self._pieces(words)]

    def whole_words(self) -> dict[int, str]:
        return self._whole_words

    @cached_property
    def _whole_words(self) -> dict[int, str]:
        # A tokenizer without a decoder leaves its word-start mark on.
        words = [self._tokenizer.decode([token_id]).strip().removeprefix("▁") for token_id in self._ids]
        found = self.token_rows(words)
        mark = self._tokenizer.continuation_mark
        whole = {row: word for row, word in enumerate(words) if found[row] == row}
        return {row: word for row, word in whole.items() if not (mark and word.startswith(mark))}

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The rows of each word's tokens; none if one of them is the unknown token."""
        pieces = self._encode([word and self._prefix + word for word in words])
        return [[] if -1 in rows else rows for rows in pieces]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        """The rows of each text's tokens, with -1 for the unknown token."""
        valid = [text.encode(errors="replace").decode() for text in texts]
        return [[self._rows.get(token_id, -1) for token_id in ids] for ids in self._tokenizer.encode(valid)]

    def _means(self, bags: list[list[int]]) -> Matrix:
        means = bag_means(self._matrix, bags)
        return unit_rows(means) if self.unit_length else means

    def _needs_space(self) -> bool:
        """Whether a word's first token holds the space before it, and the tokenizer adds none itself."""
        bare, spaced, both = self._tokenizer.encode(["the", " the", "the the"])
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
