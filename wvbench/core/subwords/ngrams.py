"""The rules by which fastText and its relatives turn a word into rows of an n-gram table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords import hashes
from wvbench.core.subwords.hashes import Indices, Spans

MAX_NGRAM = 1000
_WORDS_AT_ONCE = 2048  # their n-grams stay in the processor's cache

Words = Sequence[str] | Sequence[bytes]
Bags = tuple[Indices, Indices]
"""The rows of many words, as ids and offsets: word i has ids[offsets[i] : offsets[i + 1]]."""


@dataclass(frozen=True, kw_only=True)
class NgramRule(ABC):
    """Wrap a word in marks, take every run of `minn` to `maxn` code points, and find each one's rows."""

    minn: int
    maxn: int
    buckets: int
    marks: tuple[bytes, bytes] = (b"<", b">")
    bare_marks: bool = False
    """Whether a mark on its own counts as an n-gram."""
    whole_word: bool = False
    """Whether the whole wrapped word counts once more, whatever its length."""

    def __post_init__(self) -> None:
        if min(self.minn, self.maxn, self.buckets) < 0 or self.maxn > MAX_NGRAM:
            raise WvbenchError(f"n-grams of {self.minn} to {self.maxn} in {self.buckets} buckets are absurd")

    @abstractmethod
    def rows(self, ngrams: Spans) -> Indices:
        """The table rows of each n-gram, with a column for each hash. -1 means that it has no row."""

    def bags(self, words: Words) -> Bags:
        """The rows of each word's n-grams. The word's own row is not among them."""
        if not self.buckets or not len(words):
            return np.zeros(0, np.intp), np.zeros(len(words) + 1, np.intp)
        ids, counts = [], [np.zeros(1, np.intp)]
        for start in range(0, len(words), _WORDS_AT_ONCE):
            batch = words[start : start + _WORDS_AT_ONCE]
            ngrams, owners = self._ngrams(batch)
            rows = self.rows(ngrams)
            ids.append(rows[rows >= 0])
            counts.append(np.bincount(owners, (rows >= 0).sum(axis=1), len(batch)).astype(np.intp))
        return np.concatenate(ids), np.concatenate(counts).cumsum()

    def _ngrams(self, words: Words) -> tuple[Spans, Indices]:
        """Every n-gram, by start and then by length, and the word that each comes from."""
        begin, end = self.marks
        encoded = (word.encode(errors="surrogatepass") if isinstance(word, str) else word for word in words)
        wrapped = Spans.of([begin + word + end for word in encoded])
        bounds = hashes.character_starts(wrapped.data)
        firsts = np.searchsorted(bounds, wrapped.starts)
        lengths = np.diff(firsts, append=len(bounds) - 1)
        owners = np.repeat(np.arange(len(words)), lengths)
        characters_left = (firsts + lengths)[owners] - np.arange(len(owners))

        # For each character, the shortest n-gram that starts there, and how many do.
        shortest = np.full(len(owners), max(self.minn, 1))
        if not self.bare_marks:
            shortest[firsts] = shortest[firsts + lengths - 1] = max(self.minn, 2)
        counts = (np.minimum(characters_left, self.maxn) - shortest + 1).clip(0)
        if self.whole_word:
            counts[firsts] += 1
        characters = np.repeat(np.arange(len(owners)), counts)
        ends = counts.cumsum()
        sizes = np.arange(len(characters)) + np.repeat(shortest - ends + counts, counts)
        if self.whole_word:
            sizes[ends[firsts] - 1] = lengths
        starts = bounds[characters]
        return Spans(wrapped.data, starts, bounds[characters + sizes] - starts), owners[characters]


@dataclass(frozen=True, kw_only=True)
class FastTextRule(NgramRule):
    kept: np.ndarray | None = None
    """For a pruned model, pairs of a bucket and its new row, sorted by bucket."""

    def rows(self, ngrams: Spans) -> Indices:
        rows = (hashes.fasttext_fnv(ngrams) % np.uint32(self.buckets)).astype(np.intp)
        if self.kept is not None:
            pairs = self.kept[np.searchsorted(self.kept[:-1, 0], rows)]
            rows = np.where(pairs[:, 0] == rows, pairs[:, 1], -1).astype(np.intp)
        return rows[:, None]


@dataclass(frozen=True, kw_only=True)
class FloretRule(NgramRule):
    hash_count: int
    seed: int = 2166136261
    whole_word: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.hash_count <= 4:
            raise WvbenchError(f"the hash count is {self.hash_count}, but floret has 1 to 4 hashes")

    def rows(self, ngrams: Spans) -> Indices:
        chosen = hashes.murmur3(ngrams, self.seed)[:, : self.hash_count]
        return (chosen % np.uint32(self.buckets)).astype(np.intp)


@dataclass(frozen=True, kw_only=True)
class FinalfusionRule(NgramRule):
    def rows(self, ngrams: Spans) -> Indices:
        return (hashes.finalfusion_fnv(ngrams) % np.uint64(self.buckets)).astype(np.intp)[:, None]


@dataclass(frozen=True, kw_only=True)
class ListedRule(NgramRule):
    listed: Mapping[bytes, int]

    def rows(self, ngrams: Spans) -> Indices:
        return np.array([self.listed.get(ngram, -1) for ngram in ngrams.texts()], np.intp)[:, None]
