"""The one place that decides whether a word is covered, and which vector it gets."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from wvbench.core.protocol import Protocol
from wvbench.core.vectors import Matrix, TokenComposer, Vectors, unit_rows

_TAG = r"[A-Z][A-Z$]{0,7}"
_PREFIXED = re.compile(r"(.*[/:]|[a-z]{2,3}_)(.+)")
_TAGGED = re.compile(rf"(.+)([_|/#:]){_TAG}")


class Origin(IntEnum):
    """Where a word's vector came from. Saved results hold these numbers."""

    MISSING = 0
    STORED = 1
    COMPOSED = 2


@dataclass(frozen=True)
class Found:
    """What a lookup gives for a list of words."""

    rows: NDArray[np.int64]
    """Each word's row, or -1. A word that has a row and is not covered has a zero vector."""
    sources: NDArray[np.uint8]
    vectors: Matrix
    """Not normalised. An uncovered word gets zeros, or the mean vector if the protocol says so."""

    @property
    def covered(self) -> NDArray[np.bool_]:
        return np.not_equal(self.sources, Origin.MISSING)

    @property
    def unit_vectors(self) -> Matrix:
        return unit_rows(self.vectors)


def fold(word: str) -> str:
    """The form that a word shares with its case variants."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", word).casefold())


class Lookup:
    """A table of vectors as a protocol sees it.

    `rows` are the rows that count as words, in order, and `keys` the words that they stand for.
    """

    def __init__(self, vectors: Vectors, protocol: Protocol) -> None:
        self.vectors = vectors
        self.protocol = protocol
        self.fold: Callable[[str], str] = str.upper if protocol.case == "upper" else fold
        self.size = min(len(vectors), protocol.row_limit or len(vectors))
        self.rows: Sequence[int] = range(self.size)
        self.keys: list[str] = vectors.words[: self.size]
        self._exact = vectors.index
        if mapped := self._mapped_keys():
            self.rows, self.keys = list(mapped), list(mapped.values())
            self._exact = {key: row for row, key in reversed(mapped.items())}

    def _mapped_keys(self) -> dict[int, str]:
        """The word of each row, where keys are not words as written. Other tables are left alone."""
        if isinstance(self.vectors.composer, TokenComposer):
            words = self.vectors.composer.whole_words()
            return {row: words[row] for row in sorted(words) if row < self.size}
        mapped = {}
        if prefix := self.protocol.strip_prefix:
            mapped = {row: key[len(prefix) :] for row, key in enumerate(self.keys) if key.startswith(prefix)}
        if separator := self.protocol.strip_tag:
            tagged = re.compile(f"(.+){re.escape(separator)}{_TAG}")
            keys = mapped or dict(enumerate(self.keys))
            stripped = {row: match[1] for row, key in keys.items() if (match := tagged.fullmatch(key))}
            if len(stripped) > len(keys) / 2:  # Windows_XP in an untagged table is not a tagged word
                mapped = keys | stripped
        return mapped

    @cached_property
    def _folded(self) -> list[str]:
        return list(map(self.fold, self.keys))

    @cached_property
    def mean(self) -> Matrix:
        total = self.vectors.matrix[: self.size].sum(axis=0, dtype=np.float64)
        return np.asarray(total / max(self.size, 1), np.float32)

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """For each row up to the limit, whether it is among `rows`."""
        mask = np.zeros(self.size, bool)
        mask[slice(None) if isinstance(self.rows, range) else self.rows] = True
        return mask

    def word(self, row: int) -> str:
        """The word that one of `rows` stands for."""
        return self.keys[bisect_left(self.rows, row)]

    def find(self, words: Sequence[str]) -> Found:
        words = self._joined(words)
        rows = np.array(self._best_rows(words), np.int64)
        stored = rows >= 0
        vectors = np.zeros((len(words), self.vectors.dim), np.float32)
        vectors[stored] = self.vectors.matrix[rows[stored]]
        if self.vectors.composer and self.protocol.unseen == "compose" and not stored.all():
            vectors[~stored] = self.vectors.composer.compose(list(compress(words, ~stored)))
        covered = vectors.any(axis=1)
        if self.protocol.uncovered == "mean":
            vectors[~covered] = self.mean
        sources = np.select([~covered, stored], [Origin.MISSING, Origin.STORED], Origin.COMPOSED)
        return Found(rows, sources.astype(np.uint8), vectors)

    def variants(self, words: Sequence[str]) -> list[list[int]]:
        """For each word, the rows of all its case variants, lowest first."""
        folded = list(map(self.fold, self._joined(words)))
        rows = defaultdict(list)
        wanted = set(folded).__contains__
        for position in compress(range(len(self.keys)), map(wanted, self._folded)):
            rows[self._folded[position]].append(self.rows[position])
        return [rows[word] for word in folded]

    def rows_of(self, words: Sequence[str], any_case: bool = True) -> list[list[int]]:
        """For each word its own row, and with `any_case` those of its case variants, lowest first."""
        variants = self.variants(words) if any_case else [[] for _ in words]
        own_rows = self._best_rows(self._joined(words))
        return [sorted({own, *rows} - {-1}) for own, rows in zip(own_rows, variants, strict=True)]

    def answer_rows(self, words: Sequence[str], any_case: bool = True) -> list[list[int]]:
        """Those of `rows_of` that a search can return. A word without any is uncovered as an answer."""
        return [
            [row for row in rows if self.is_word[row] and self.vectors.matrix[row].any()]
            for rows in self.rows_of(words, any_case)
        ]

    def _joined(self, words: Sequence[str]) -> Sequence[str]:
        """Phrases respelled with the protocol's joiner, unless the table has them as written."""
        joiner = self.protocol.joiner
        if joiner is None:
            return words
        return [word if word in self._exact else re.sub("[ _]", lambda _: joiner, word) for word in words]

    def _best_rows(self, words: Sequence[str]) -> list[int]:
        if isinstance(self.vectors.composer, TokenComposer):
            return [row if row < self.size else -1 for row in self.vectors.composer.token_rows(words)]
        rows = [-1] * len(words)
        if self.protocol.case in ("exact", "exact-first"):
            rows = [row if (row := self._exact.get(word, -1)) < self.size else -1 for word in words]
        if self.protocol.case != "exact" and -1 in rows:
            variants = self.variants(words)
            rows = [found[0] if row < 0 and found else row for row, found in zip(rows, variants, strict=True)]
        return rows


def key_options(keys: Sequence[str], words: Iterable[str]) -> dict[str, str]:
    """The protocol fields that would turn a table's keys into these words, if the keys are decorated."""
    wanted = set(map(fold, words))
    prefixes: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    sample = keys[:: max(1, len(keys) // 2000)]
    if sum(bool(_PREFIXED.fullmatch(key) or _TAGGED.fullmatch(key)) for key in sample) <= len(sample) / 2:
        return {}
    for key in keys:
        tagged = _TAGGED.fullmatch(key)
        stem = tagged[1] if tagged else key
        prefixed = _PREFIXED.fullmatch(stem)
        if fold(prefixed[2] if prefixed else stem) in wanted:
            prefixes[prefixed[1] if prefixed else ""] += 1
            tags[tagged[2] if tagged else ""] += 1
    best = {"strip_prefix": prefixes.most_common(1), "strip_tag": tags.most_common(1)}
    return {field: top[0][0] for field, top in best.items() if top and top[0][0]}
