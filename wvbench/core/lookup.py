"""The one place that decides whether a word is covered, and which vector it gets."""

import copy
import dataclasses
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import chain, compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wvbench.core import spelling
from wvbench.core.encoders import Encoder
from wvbench.core.protocol import Protocol
from wvbench.core.spelling import fold, key_options
from wvbench.core.vectors import Matrix, TokenComposer, Vectors, bag_means, unit_rows

__all__ = ["Found", "Lookup", "Origin", "fold", "key_options", "phrase_words"]

_BUCKETS = 2**20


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


def phrase_words(term: str) -> list[str]:
    """The words of a term of several; none for a single word."""
    words = re.findall("[^ _]+", term) if " " in term or "_" in term else []
    return words if len(words) > 1 else []


class Lookup:
    """A model as a protocol sees it.

    `rows` are the rows that count as words, in order, and `keys` the words that they stand for.
    """

    def __init__(self, vectors: Vectors, protocol: Protocol) -> None:
        self.vectors = vectors
        self.protocol = protocol
        self.fold: Callable[[str], str] = str.upper if protocol.case == "upper" else fold
        self.size = min(len(vectors), protocol.row_limit or len(vectors))
        self.rows: Sequence[int] = range(self.size)
        self.keys: list[str] = vectors.words[: self.size] if protocol.row_limit else vectors.words
        self._exact = vectors.index
        self._accepts_partial_phrases = False
        if mapped := self._mapped_keys():
            self.rows, self.keys = list(mapped), list(mapped.values())
            self._exact = {key: row for row, key in reversed(mapped.items())}

    def _mapped_keys(self) -> dict[int, str]:
        """The word of each row, where keys are not words as written. Other tables are left alone."""
        if isinstance(self.vectors.composer, TokenComposer):
            words = self.vectors.composer.whole_words()
            return {row: words[row] for row in sorted(words) if row < self.size}
        prefix, separator = self.protocol.strip_prefix, self.protocol.strip_tag
        mapped = spelling.without_prefix(self.keys, prefix) if prefix else {}
        if separator:
            mapped = spelling.without_tags(mapped or dict(enumerate(self.keys)), separator) or mapped
        return mapped or spelling.whole_pieces(self.keys)

    @property
    def has_vocabulary(self) -> bool:
        """Whether there are words to search among. Functions, encoders and floret tables have none."""
        return bool(self.keys)

    @property
    def reads_text(self) -> bool:
        """Whether the model takes a text whole, rather than word by word."""
        if isinstance(self.vectors, Encoder):
            return self.vectors.reads_text
        return isinstance(self.vectors.composer, TokenComposer)

    def with_phrases(self, partial: bool = False) -> Self:
        """For a suite whose custom is `--phrases mean`, unless the user turned that off.

        With `partial`, a term is the mean of its known words. Otherwise all its words must be known.
        """
        changed = copy.copy(self)
        changed.protocol = dataclasses.replace(self.protocol, phrases=self.protocol.phrases or "mean")
        changed._accepts_partial_phrases = partial
        return changed

    def over(self, candidates: Sequence[str]) -> "Lookup":
        """A table of these words alone, with the vectors that they get here. Uncovered ones get zeros."""
        words = list(dict.fromkeys(candidates))
        found = self.find(words)
        table = Vectors(words, found.vectors * found.covered[:, None], name=self.vectors.name)
        as_written = dataclasses.replace(self.protocol, row_limit=None, strip_prefix=None, strip_tag=None)
        return Lookup(table, as_written)

    @cached_property
    def _case_buckets(self) -> NDArray[np.int64]:
        """A short hash of each key's case group, by which a word's variants are found without a scan."""
        return _buckets(map(self._case_group, self.keys))

    @property
    def _case_group(self) -> Callable[[str], str]:
        return str.upper if self.protocol.case == "upper" else spelling.case_group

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
        """Each word's stored vector, or else the mean of a phrase's words, or else a composed vector."""
        if self.protocol.phrases != "mean":
            return self._filled(self._find_whole(words))
        if self.reads_text:
            return self._filled(self._find_whole([" ".join(phrase_words(word)) or word for word in words]))
        phrases = {place: parts for place, parts in enumerate(map(phrase_words, words)) if parts}
        means = self._means(list(phrases.values()), self._accepts_partial_phrases)
        found = self._find_whole(words)
        for place, mean, is_covered in zip(phrases, means.vectors, means.covered, strict=True):
            if found.sources[place] != Origin.STORED:
                found.vectors[place], found.sources[place] = mean, is_covered * Origin.COMPOSED
        return self._filled(found)

    def find_texts(self, texts: Sequence[str], tokens: Sequence[Sequence[str]]) -> Found:
        """A model that `reads_text` gets each text whole. Others give the mean of its known `tokens`."""
        if isinstance(self.vectors.composer, TokenComposer):
            return self._filled(_without_rows(self.vectors.composer.compose_texts(texts)))
        if isinstance(self.vectors, Encoder) and self.reads_text:
            return self._filled(_without_rows(self.vectors.encode(texts)))
        return self._filled(self._means(tokens, partial=True))

    def _find_whole(self, words: Sequence[str]) -> Found:
        words = self._joined(words)
        if isinstance(self.vectors, Encoder):
            return _without_rows(self._encoded(self.vectors, words))
        rows = np.array(self._best_rows(words), np.int64)
        stored = rows >= 0
        vectors = np.zeros((len(words), self.vectors.dim), np.float32)
        vectors[stored] = self.vectors.matrix[rows[stored]]
        if self.vectors.composer and self.protocol.unseen == "compose" and not stored.all():
            vectors[~stored] = self.vectors.composer.compose(list(compress(words, ~stored)))
        sources = np.select([~vectors.any(axis=1), stored], [Origin.MISSING, Origin.STORED], Origin.COMPOSED)
        return Found(rows, sources.astype(np.uint8), vectors)

    def _encoded(self, encoder: Encoder, words: Sequence[str]) -> Matrix:
        """An encoder has no keys to search, so it is asked for a missing word again in lower case."""
        vectors = encoder.encode(words)
        missing = np.flatnonzero(~vectors.any(axis=1)).tolist()
        if self.protocol.case == "exact" or not missing:
            return vectors
        spellings = list(words)
        for place in missing:
            spellings[place] = spelling.lower_spellings(words[place])[0]
        return encoder.encode(spellings)

    def _means(self, bags: Sequence[Sequence[str]], partial: bool) -> Found:
        """The mean of each bag's known words. Unless `partial`, a bag with an unknown word is uncovered."""
        places = {word: place for place, word in enumerate(dict.fromkeys(chain.from_iterable(bags)))}
        found = self._find_whole(list(places))
        sources = found.sources.tolist()
        known = [[place for word in bag if sources[place := places[word]]] for bag in bags]
        if not partial:
            known = [kept if len(kept) == len(bag) else [] for kept, bag in zip(known, bags, strict=True)]
        return _without_rows(bag_means(found.vectors, known))

    def _filled(self, found: Found) -> Found:
        if self.protocol.uncovered == "mean" and self.size:
            found.vectors[~found.covered] = self.mean
        return found

    def variants(self, words: Sequence[str]) -> list[list[int]]:
        """For each word, the rows of all its case variants, lowest first."""
        return list(map(sorted, self._variants(self._joined(words))))

    def _variants(self, words: Sequence[str]) -> list[list[int]]:
        groups = list(map(self._case_group, words))
        keys: dict[str, dict[int, str]] = defaultdict(dict)
        is_wanted = np.zeros(_BUCKETS, bool)
        is_wanted[_buckets(groups)] = True
        for place in np.flatnonzero(is_wanted[self._case_buckets]).tolist():
            keys[self._case_group(self.keys[place])][self.rows[place]] = self.keys[place]
        if self.protocol.case == "upper":
            return [list(keys[group]) for group in groups]
        return [spelling.case_variants(word, keys[group]) for word, group in zip(words, groups, strict=True)]

    def rows_of(self, words: Sequence[str], any_case: bool = True) -> list[list[int]]:
        """For each word its own row, and with `any_case` those of its case variants, lowest first."""
        variants = self.variants(words) if any_case else [[] for _ in words]
        own_rows = self._best_rows(self._joined(words))
        return [sorted({row, *others} - {-1}) for row, others in zip(own_rows, variants, strict=True)]

    def answer_rows(self, words: Sequence[str], any_case: bool = True) -> list[list[int]]:
        """Those of `rows_of` that a search can return. A word without any is uncovered as an answer."""
        return [
            [row for row in rows if self.is_word[row] and self.vectors.matrix[row].any()]
            for rows in self.rows_of(words, any_case)
        ]

    def _joined(self, words: Sequence[str]) -> Sequence[str]:
        """Phrases respelled with the protocol's joiner, unless the table has them as written."""
        joiner = self.protocol.joiner
        if joiner is None or (self.reads_text and not self.keys):
            return words
        return [word if word in self._exact else re.sub("[ _]", lambda _: joiner, word) for word in words]

    def _best_rows(self, words: Sequence[str]) -> list[int]:
        if isinstance(self.vectors.composer, TokenComposer):
            return [row if row < self.size else -1 for row in self.vectors.composer.token_rows(words)]
        rows = [-1] * len(words)
        if self.protocol.case in ("exact", "exact-first"):
            rows = [row if (row := self._exact.get(word, -1)) < self.size else -1 for word in words]
        if self.protocol.case != "exact" and -1 in rows:
            missing = [place for place, row in enumerate(rows) if row < 0]
            for place, variants in zip(
                missing, self._variants([words[place] for place in missing]), strict=True
            ):
                rows[place] = variants[0] if variants else -1
        return rows


def _buckets(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, texts), np.int64) % _BUCKETS


def _without_rows(vectors: Matrix) -> Found:
    """What a model gives when it is asked counts as stored, since nothing was made up in its place."""
    return Found(np.full(len(vectors), -1), np.asarray(vectors.any(axis=1), np.uint8), vectors)
