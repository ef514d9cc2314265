"""A suite's sentences as numbers, and a model's vectors as the table that a probe reads."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from wvbench.core.lookup import Found
from wvbench.core.stats import Array
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.tasks.needs import numbered
from wvbench.tasks.probes.recipes import WINDOW
from wvbench.tasks.probes.splits import SPLITS, Labelled, Sentence

EDGE, UNCOVERED, FIRST_WORD = range(3)
"""The rows of a table: beyond the sentence, a token with no vector, and then the words."""
_LEAST_SPREAD = 1e-3  # so that rounding errors among equal vectors are not blown up


@dataclass(frozen=True)
class Part:
    """One split. An item is what gets a label: a sentence, or in tagging a token."""

    items: Array
    """Their numbers in the whole suite."""
    labels: Array
    sentences: Array
    """Each item's sentence, counted within the split."""
    tokens: Array


class Encoded:
    """Tokens and labels are numbered as they first appear, so nothing in test can change training."""

    def __init__(self, data: Labelled, tagged: bool) -> None:
        self.tagged = tagged
        sentences = data.train + data.dev + data.test
        self.words, self.tokens = numbered(token for sentence in sentences for token in sentence.tokens)
        self.label_names, labels = numbered(label for sentence in sentences for label in sentence.labels)
        self.sentence_of = _owners([len(sentence.tokens) for sentence in sentences])
        item_sentence = _owners([len(sentence.labels) for sentence in sentences])
        parts = []
        for start, stop in pairwise(np.cumsum([0, *(len(getattr(data, split)) for split in SPLITS)])):
            items = np.flatnonzero((item_sentence >= start) & (item_sentence < stop))
            tokens = self.tokens[(self.sentence_of >= start) & (self.sentence_of < stop)]
            parts.append(Part(items, labels[items], item_sentence[items] - start, tokens))
        self.train, self.dev, self.test = parts
        self.classes = int(self.train.labels.max()) + 1


@dataclass(frozen=True)
class Inputs:
    """An item is a row of slots, each slot is a bag of words, and a bag's vector is their mean."""

    table: Matrix
    words: Array
    """The table rows of all bags, end to end."""
    bounds: Array
    """Where each bag starts in `words`, and where the last one ends."""
    slots: Array
    """Items x bags."""

    def pooled(self) -> Matrix:
        """Each bag's vector. An empty bag's is zero."""
        sizes = np.diff(self.bounds)
        shares = np.repeat(1 / sizes.clip(min=1), sizes).astype(np.float32)
        return np.asarray(
            csr_array((shares, self.words, self.bounds), (len(sizes), len(self.table))) @ self.table
        )


def inputs(encoded: Encoded, found: Found, noise: np.random.Generator | None = None) -> Inputs:
    """What the probe sees of a model; with `noise`, of random vectors on the same words."""
    row_of, owners = _shared_rows(found)
    vectors = found.vectors[owners]
    if noise:  # drawn by token, so that models which cover the same words get the same floor
        vectors = noise.standard_normal(found.vectors.shape, dtype=np.float32)[owners]
    # The last column marks a token with no vector, which centring would otherwise make an average word.
    table = np.zeros((FIRST_WORD + len(owners), found.vectors.shape[1] + 1), np.float32)
    table[FIRST_WORD:, :-1] = unit_rows(vectors)
    rows = row_of[encoded.tokens]
    built = _windows(encoded, table, rows) if encoded.tagged else _bags(encoded, table, rows)
    _standardise(built, built.slots[encoded.train.items, built.slots.shape[1] // 2])
    table[UNCOVERED, -1] = 1
    return built


def as_whole_texts(data: Labelled) -> Labelled:
    """The suite with each text as its one token, for a model that reads it whole."""

    def whole(split: str) -> list[Sentence]:
        sentences = zip(data.texts[split], getattr(data, split), strict=True)
        return [Sentence([text], sentence.labels) for text, sentence in sentences]

    return replace(data, train=whole("train"), dev=whole("dev"), test=whole("test"))


def _owners(lengths: list[int]) -> Array:
    return np.repeat(np.arange(len(lengths)), lengths)


def _shared_rows(found: Found) -> tuple[Array, Array]:
    """Each token's table row, and the first token of each row. Spellings of one stored word share a row."""
    has_vector = np.flatnonzero(found.vectors.any(axis=1))
    keys = np.where(found.rows >= 0, found.rows, -2 - np.arange(len(found.rows)))
    keys[~found.covered] = -1  # the mean vector, where the protocol gives it
    _, first, group = np.unique(keys[has_vector], return_index=True, return_inverse=True)
    row_of = np.full(len(keys), UNCOVERED)
    row_of[has_vector] = FIRST_WORD + np.argsort(np.argsort(first))[group]
    return row_of, has_vector[np.sort(first)]


def _windows(encoded: Encoded, table: Matrix, rows: Array) -> Inputs:
    around = np.arange(len(rows))[:, None] + np.arange(2 * WINDOW + 1)
    same = np.pad(encoded.sentence_of, WINDOW, constant_values=-1)[around] == encoded.sentence_of[:, None]
    slots = np.where(same, np.pad(rows, WINDOW)[around], EDGE)
    return Inputs(table, np.arange(len(table)), np.arange(len(table) + 1), slots)


def _bags(encoded: Encoded, table: Matrix, rows: Array) -> Inputs:
    kept = rows != UNCOVERED
    sizes = np.bincount(encoded.sentence_of, kept).astype(np.int64)
    return Inputs(table, rows[kept], np.r_[0, sizes.cumsum()], np.arange(len(sizes))[:, None])


def _standardise(built: Inputs, train_bags: Array) -> None:
    """Centre the words, and scale them all alike, so that the training bags have a mean square of 1.

    One factor for all dimensions keeps the geometry; one for each would blow up those that hold noise.
    """
    pooled = built.pooled()
    weights = (np.bincount(train_bags, minlength=len(pooled)) * pooled.any(axis=1)).astype(np.float32)
    if not weights.any():
        return
    weights /= weights.sum()
    mean = np.einsum("i,ij->j", weights, pooled)
    pooled -= mean
    spread = np.sqrt(np.einsum("i,ij,ij->", weights, pooled, pooled))
    built.table[FIRST_WORD:] -= mean
    built.table[FIRST_WORD:] /= max(spread, _LEAST_SPREAD)
