"""A small sample of a whole vocabulary, by which two saved results show words lost, zeroed or scrambled.

Every model samples the words with the lowest hashes, so any two samples line up without holding a word.
"""

import zlib
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from wvbench.core.agreement import SCRAMBLED_BELOW, centred_agreement
from wvbench.core.stats import Array
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.matrices import first_rows
from wvbench.core.vectors import Matrix, Vectors, unit_rows
from wvbench.tasks.packing import Codes, Flags, Integers
from wvbench.tasks.scores import Record

SAMPLE = 3072
FEWEST_WORDS = 20
"""With fewer shared words than this, scrambling cannot be told from chance."""

_DIRECTIONS = 40
_STEPS_PER_DEVIATION = 2
_ZERO_CODE = 128
_SHORT = 0.1  # of the length of the longest rows
_ROWS_AT_ONCE = 16384
_RIDGE = 20
_INTERCHANGEABLE = (
    0.8  # a word with this agreement has its place, even if it was swapped with a very similar one
)
_BAND = 1 / 40  # of the table
_LOOSE = 0.45  # below this median agreement, sound words too fall under any useful threshold
_CHANCE_NEIGHBOURS = 0.01  # about ten times the close neighbours that a word may have by chance
_STILL_NEAR = 0.5  # of the cosine that makes a close neighbour


class Fingerprint(Record):
    """The sampled words, in the order of their rows."""

    rows: int = Field(ge=0)
    """How many words were sampled from. For a model without words, how many n-gram buckets."""
    zero_rows: int = Field(ge=0)
    """How many of all those rows are zero."""
    hashes: Integers
    zero: Flags
    short: Flags
    """Whether the row is so short that training may hardly have moved it."""
    places: Codes
    """Directions x words: each word's coordinates, coarsely rounded."""

    @model_validator(mode="after")
    def _of_one_length(self) -> Self:
        shapes = {self.hashes.shape, self.zero.shape, self.short.shape, self.places.shape[1:]}
        if len(shapes) > 1 or self.hashes.ndim != 1 or not 0 < len(self.places) <= _DIRECTIONS:
            raise ValueError("the fingerprint's columns do not fit together")
        if len(self.hashes) > min(self.rows, SAMPLE) or self.zero_rows > self.rows:
            raise ValueError("the fingerprint holds more words than its model")
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fingerprint) and self.model_dump() == other.model_dump()

    def __repr__(self) -> str:
        return f"<Fingerprint of {len(self.hashes):,} of {self.rows:,} rows>"

    @classmethod
    def of(cls, vectors: Vectors) -> Self:
        words, matrix = vectors.words, vectors.matrix
        if not words and isinstance(vectors.composer, NgramComposer):
            table = vectors.composer.table
            matrix = table if isinstance(table, np.ndarray) else first_rows(table, table.shape[0])
            words = list(map(str, range(len(matrix))))
        hashes = word_hashes(words)
        rows = _lowest(hashes)
        sample = np.nan_to_num(matrix[rows].astype(np.float32), posinf=0, neginf=0)
        lengths = np.linalg.norm(sample.astype(np.float64), axis=1)
        zero = lengths == 0
        places = np.zeros((len(rows), min(_DIRECTIONS, vectors.dim, max(1, (~zero).sum()))))
        if not zero.all():
            places[~zero] = _places(sample[~zero], hashes[rows][~zero])
        return cls(
            rows=len(words),
            zero_rows=int(zero_rows(matrix).sum()),
            hashes=hashes[rows],
            zero=zero,
            short=lengths < _SHORT * np.quantile(lengths, 0.99) if len(rows) else zero,
            places=(places.T + _ZERO_CODE).astype(np.uint8),
        )

    @property
    def reach(self) -> int:
        """Every word whose hash is at most this is in the sample."""
        return int(self.hashes.max(initial=-(2**31))) if self.rows > SAMPLE else 2**31


def word_hashes(words: list[str]) -> Array:
    encoded = map(str.encode, words, repeat("utf-8"), repeat("surrogatepass"))
    return _mixed(np.fromiter(map(zlib.crc32, encoded), np.uint32, len(words))).view(np.int32)


def _mixed(values: Array) -> Array:
    """MurmurHash3's last step, without which the checksums of numbered ids would keep their pattern."""
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        values = (values ^ (values >> shift)) * np.uint32(factor)
    return values


def _lowest(hashes: Array) -> Array:
    """The rows of the lowest hashes, but for the rare words that share one."""
    rows = np.arange(len(hashes))
    if len(hashes) > SAMPLE:
        rows = np.flatnonzero(hashes < np.partition(hashes, SAMPLE)[SAMPLE])
    _, which, counts = np.unique(hashes[rows], return_inverse=True, return_counts=True)
    return np.asarray(rows[counts[which] == 1])


def zero_rows(matrix: Matrix) -> Array:
    """Whether each row is zero. Only those that start with a zero are read in full."""
    is_zero: Array = np.asarray(matrix[:, 0] == 0)
    suspects = np.flatnonzero(is_zero)
    for block in np.split(suspects, range(_ROWS_AT_ONCE, len(suspects), _ROWS_AT_ONCE)):
        is_zero[block] = ~matrix[block].any(axis=1)
    return is_zero


def _places(sample: Matrix, hashes: Array) -> Array:
    """Whole-numbered coordinates along directions that follow the words, and so turn with the table.

    They start as the rows of the lowest hashes, and are pulled one step towards the principal components.
    Those alone would differ from seed to seed where none stands out.
    """
    rows = unit_rows(sample).astype(np.float64)
    rows -= rows.mean(axis=0)
    anchors = rows[np.argsort(hashes)[:_DIRECTIONS]]
    directions = np.linalg.qr(rows.T @ (rows @ np.linalg.qr(anchors.T).Q)).Q
    places = _whitened(rows @ directions)
    deviations = np.sqrt(np.mean(places**2, axis=1, keepdims=True)).clip(min=1e-9)
    return np.asarray(np.round(places / deviations * _STEPS_PER_DEVIATION))


def _whitened(rows: Array) -> Array:
    """Centred, with equal variance in every direction, as far as this many rows can show what it is."""
    rows = rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    doubt = _RIDGE * variances.mean() * (rows.shape[1] / len(rows)) ** 2 + 1e-12
    return np.asarray(rows @ (axes / np.sqrt(variances.clip(min=0) + doubt)) @ axes.T)


@dataclass(frozen=True)
class Drift:
    """What became of a vocabulary. Beyond `SAMPLE` words, the shares are estimates."""

    lost: float
    """The share of the old words that the new model lacks."""
    added: float
    """The share of the new words that the old model lacked."""
    zeroed: float
    """The share of rows that have become zero."""
    scrambled: float | None
    """The share of shared words that lost their place, or None if too few are shared."""
    compared: int
    """How many sampled words that share is of."""
    untrained: float = 0
    """The share of shared words that were left out, as barely trained in both models."""
    by_neighbours: bool = False
    """Whether the models agree so loosely that words were judged by their closest neighbours."""


def drift(old: Fingerprint, new: Fingerprint) -> Drift:
    _, in_old, in_new = np.intersect1d(old.hashes, new.hashes, return_indices=True)
    order = np.argsort(in_old)
    in_old, in_new = in_old[order], in_new[order]
    reach = min(old.reach, new.reach)
    old_count, new_count = (int((side.hashes <= reach).sum()) for side in (old, new))
    lost = 1 - len(in_old) / old_count if old_count else 0.0
    added = 1 - len(in_new) / new_count if new_count else 0.0

    newly_zero = (new.zero[in_new] & ~old.zero[in_old]).sum() / max(len(in_old), 1)
    # The exact counts also show zero rows among the added words, and in a table too large to sample well.
    more_zero = new.zero_rows / max(new.rows, 1) - old.zero_rows / max(old.rows, 1)
    zeroed = float(max(newly_zero, more_zero) if old.zero_rows or new.rows != old.rows else more_zero)

    usable = ~old.zero[in_old] & ~new.zero[in_new]
    in_old, in_new = in_old[usable], in_new[usable]
    if len(in_old) < FEWEST_WORDS:
        return Drift(lost, added, zeroed, None, len(in_old))
    before, after = old.places.T[in_old].astype(float), new.places.T[in_new].astype(float)
    overall = _shared_agreement(before, after)
    untrained = _untrained(overall, old.short[in_old] & new.short[in_new])
    if (~untrained).sum() < FEWEST_WORDS:
        untrained[:] = False
    before, after = before[~untrained], after[~untrained]
    parted = _parted(before, after) if np.median(overall) < _LOOSE else np.zeros(0, bool)
    scrambled = _scrambled(before, after)
    if by_neighbours := bool(len(parted) >= FEWEST_WORDS and parted.mean() < scrambled.mean()):
        scrambled = parted
    return Drift(
        lost, added, zeroed, float(scrambled.mean()), len(scrambled), float(untrained.mean()), by_neighbours
    )


def _shared_agreement(old: Array, new: Array) -> Array:
    """Agreement in the directions that the two models share, which their canonical correlations weigh."""
    old, new = _whitened(old), _whitened(new)
    old_axes, correlations, new_axes = np.linalg.svd(old.T @ new / len(old), full_matrices=False)
    # Among few words, the correlations are mostly chance, and the weights are then nearly equal.
    weights = correlations ** (max(0, 1 - old.shape[1] / len(old)) ** 2 / 2)
    return centred_agreement(old @ old_axes * weights, new @ new_axes.T * weights)


def _untrained(agreement: Array, short: Array) -> Array:
    """The short rows, if they are mostly their random start, as those of words seen once are.

    Nearly all of them then agree a little. Shuffling leaves a row's agreement high, or takes all of it.
    """
    if short.sum() >= FEWEST_WORDS:
        median, upper = np.quantile(agreement[short], [0.5, 0.8])
        if median > 0.15 and upper < 0.5:
            return short
    return np.zeros(len(short), bool)


def _scrambled(old: Array, new: Array) -> Array:
    """Which words lost their place. The closer the two models are, the less agreement a word may lose."""
    if np.array_equal(old, new):  # even if all their rows are alike, and agreement means nothing
        return np.zeros(len(old), bool)
    overall = _shared_agreement(old, new)
    median = float(np.median(overall))
    least = max(SCRAMBLED_BELOW, 0.4 * median**3)
    if median > SCRAMBLED_BELOW:
        # From seed to seed, the rarest words of a noisy recipe fall as far as _LOOSE below the median.
        least = min(least, max(median - _LOOSE, 0))
    # Words of like frequency resemble each other, which would hide a shuffle within one band of rows.
    within_band = _shared_agreement(_less_band_mean(old), _less_band_mean(new))
    if np.quantile(within_band, 0.1) < 0.85 * np.quantile(overall, 0.1):
        return overall < least  # the rows are grouped by category, and seeds agree on no more than that
    return (overall < least) | ((within_band < least) & (overall < _INTERCHANGEABLE))


def _parted(old: Array, new: Array) -> Array:
    """Of the words that had neighbours closer than chance, which lost both those and their agreement.

    Every seed lays out unrelated categories of products anew. All that it keeps is who is close to whom.
    """
    old, new = _less_band_mean(old), _less_band_mean(new)
    before, after = (unit_rows(_whitened(rows).astype(np.float32)) for rows in (old, new))
    cosines = before @ before.T
    np.fill_diagonal(cosines, 0)
    # A random pair in d dimensions has a cosine over c with a chance of under (1 - c²)^(d/2).
    close = np.sqrt(1 - (_CHANCE_NEIGHBOURS / len(old)) ** (2 / old.shape[1]))
    nearest = np.argpartition(-cosines, 3, axis=1)[:, :3]
    was_close = np.take_along_axis(cosines, nearest, axis=1) > close
    is_near = np.vecdot(after[:, None], after[nearest]) > _STILL_NEAR * close
    is_parted = ~(was_close & is_near).any(axis=1) & (_shared_agreement(old, new) < SCRAMBLED_BELOW)
    return np.asarray(is_parted[was_close.any(axis=1)])


def _less_band_mean(rows: Array) -> Array:
    reach = max(7, round(len(rows) * _BAND / 2))
    centres = np.arange(len(rows))
    starts, stops = (centres - reach).clip(min=0), (centres + reach + 1).clip(max=len(rows))
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
    return np.asarray(rows - (sums[stops] - sums[starts]) / (stops - starts)[:, None])
