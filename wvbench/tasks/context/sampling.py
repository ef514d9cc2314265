"""From held-out text to items. They depend on the text alone, so every model gets the same ones."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.stats import Array
from wvbench.io.corpus import CorpusText
from wvbench.tasks.needs import NO_WORD, numbered

WINDOW = 5
MOST_ITEMS = 40_000
MOST_TOKENS = 1_000_000
LONGEST_LINE = 1000  # a longer one is cut, since some corpora are a single line
FEWEST_WORDS = 10
SUBSAMPLING = 1e-4
MOST_SINGLETONS = 0.2
"""The share of items that may hide a word seen only once. Many of those are too rare for any model."""


@dataclass(frozen=True, eq=False)
class HiddenWords:
    words: list[str]
    """Every word of the sampled text, the most frequent first."""
    weights: Array
    """For each word, the chance that word2vec's subsampling keeps it."""
    hidden: Array
    """Each item's hidden word, as its place in `words`."""
    context: Array
    """Items x places: the words around it, padded with NO_WORD."""
    lines: Array
    """Each item's line, numbered from 0 without gaps."""

    def __len__(self) -> int:
        return len(self.hidden)

    def digest(self) -> str:
        digest = hashlib.sha256("\n".join(self.words).encode())
        for column in (self.hidden, self.context, self.lines):
            digest.update(column.astype("<i4").tobytes())
        return digest.hexdigest()


def hide_words(text: CorpusText) -> HiddenWords:
    lines = _sample_lines(text.lines())
    tokens = " ".join(lines).split()
    counts = Counter(tokens)
    if len(counts) < FEWEST_WORDS:
        raise WvbenchError(
            f"{text.name}: held-out text needs lines of two or more words or ids with spaces between them, "
            f"and at least {FEWEST_WORDS} different ones; it has {len(counts)}"
        )
    words = sorted(counts, key=lambda word: (-counts[word], _hash(word)))
    places = {word: place for place, word in enumerate(words)}
    ids = np.array([places[token] for token in tokens], np.int32)
    line_of = np.repeat(np.arange(len(lines)), [line.count(" ") + 1 for line in lines])

    frequencies = np.bincount(ids)
    weights = np.minimum(1, np.sqrt(SUBSAMPLING * len(ids) / frequencies))
    positions = _choose(weights[ids], is_singleton=frequencies[ids] == 1)
    context = _context(positions, ids, line_of, words)
    has_context = (context != NO_WORD).any(axis=1)
    if not has_context.any():
        raise WvbenchError(f"{text.name}: held-out text needs lines with two or more different words or ids")
    positions, context = positions[has_context], context[has_context]
    _, item_lines = np.unique(line_of[positions], return_inverse=True)
    return HiddenWords(words, weights.astype(np.float32), ids[positions], context, item_lines)


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _sample_lines(lines: Iterable[list[str]]) -> list[str]:
    """The distinct lines with the highest hashes, up to MOST_TOKENS, so that their order does not matter."""
    kept: dict[int, str] = {}
    heap: list[tuple[int, int]] = []
    size, highest_dropped = 0, -1
    for tokens in _cut(lines):
        line = " ".join(tokens)
        if (key := _hash(line)) > highest_dropped and key not in kept:
            kept[key] = line
            heapq.heappush(heap, (key, len(tokens)))
            size += len(tokens)
            while size > MOST_TOKENS:
                highest_dropped, length = heapq.heappop(heap)
                del kept[highest_dropped]
                size -= length
    return [kept[key] for key in sorted(kept)]


def _cut(lines: Iterable[list[str]]) -> Iterator[list[str]]:
    """Lines of at least two tokens and at most LONGEST_LINE."""
    for tokens in lines:
        for start in range(0, len(tokens) - 1, LONGEST_LINE):
            yield tokens[start : start + LONGEST_LINE]


def _choose(weights: Array, is_singleton: Array) -> Array:
    """The positions to hide, each drawn with a chance in proportion to its weight."""
    singletons, others = weights[is_singleton].sum(), weights[~is_singleton].sum()
    allowed = others * MOST_SINGLETONS / (1 - MOST_SINGLETONS)
    if singletons > allowed > 0:
        weights = np.where(is_singleton, weights * allowed / singletons, weights)
    chances = weights * min(1 / weights.max(), MOST_ITEMS / weights.sum())
    # Unlike the newer generators, RandomState gives the same numbers in every version of NumPy.
    return np.flatnonzero(np.random.RandomState(0).random_sample(len(chances)) < chances)


def _context(positions: Array, ids: Array, line_of: Array, words: list[str]) -> Array:
    """The words within WINDOW places on the same line, but for repeats that would give the word away."""
    around = positions[:, None] + np.r_[-WINDOW:0, 1 : WINDOW + 1] + WINDOW
    context = np.pad(ids, WINDOW)[around]
    on_line = np.pad(line_of, WINDOW, constant_values=-1)[around] == line_of[positions, None]
    _, spelling = numbered(map(str.casefold, words))
    is_other = spelling[context] != spelling[ids[positions], None]
    return np.where(on_line & is_other, context, NO_WORD)
