"""The diff of two tables, word by word."""

from collections.abc import Sequence
from itertools import compress, repeat

import numpy as np

from wvbench.analysis.diff.outcome import Diff
from wvbench.analysis.diff.records import NEIGHBOURS, Band, Status, Version, WordChange
from wvbench.analysis.diff.traits import traits_of
from wvbench.core.agreement import SCRAMBLED_BELOW, agreement
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Found, Lookup
from wvbench.core.nearest import nearest
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.core.vectors import Vectors
from wvbench.results.fingerprint import Fingerprint, drift, zero_rows
from wvbench.running.models import Model

_FEWEST_SHARED = 10
_BAND_EDGES = (100, 1_000, 10_000, 100_000)
_MOST_CHANGED = 50
_UNCHANGED = 0.9999
_SEARCH_BUDGET = 5e10  # multiplications
_FEWEST_SEARCHED, _MOST_SEARCHED, _FEWEST_IN_BAND = 300, 5000, 40


def diff_vectors(old_model: Model, new_model: Model, terms: list[str], seed: int) -> Diff:
    old, new = _with_words(old_model), _with_words(new_model)
    new_row = np.fromiter(map(new.index.get, old.words, repeat(-1)), int, len(old))
    is_lost, is_added = new_row < 0, np.ones(len(new), bool)
    is_added[new_row[~is_lost]] = False
    could_stay = ~is_lost & ~zero_rows(old.matrix)
    is_zeroed = could_stay & zero_rows(new.matrix)[new_row]

    rows = np.flatnonzero(could_stay & ~is_zeroed)
    if len(rows) < _FEWEST_SHARED:
        rows = rows[:0]
    scores = agreement(old.matrix, new.matrix, rows, new_row[rows])
    agreements = dict(zip(_words_at(old, rows), scores.tolist(), strict=True))
    band_of = np.digitize(rows, _BAND_EDGES)
    searched = _to_search(band_of, old.matrix.size + new.matrix.size, seed)
    worst = np.argsort(scores, kind="stable")[:_MOST_CHANGED]
    worst = worst[scores[worst] < _UNCHANGED]

    # One search serves all three lists, since it reads both tables whole.
    words = _words_at(old, rows[np.r_[searched, worst]]) + terms
    changes = _word_changes(words, old, new, agreements)
    overlaps = np.full(len(rows), np.nan)
    overlaps[searched] = [change.overlap for change in changes[: len(searched)]]
    bands = [
        _band(old, rows[inside], scores[inside], overlaps[inside])
        for inside in (band_of == band for band in np.unique(band_of))
    ]
    scrambled, notes = _scrambled(scores, old, new)
    return Diff(
        old=Version(name=old_model.name, rows=len(old), dim=old.dim),
        new=Version(name=new_model.name, rows=len(new), dim=new.dim),
        lost=list(compress(old.words, is_lost.tolist())),
        added=list(compress(new.words, is_added.tolist())),
        zeroed=list(compress(old.words, is_zeroed.tolist())),
        shares={"lost": is_lost.mean(), "added": is_added.mean(), "zeroed": is_zeroed.mean()},
        traits={
            "lost": traits_of(old.words, is_lost, new.index),
            "added": traits_of(new.words, is_added, old.index),
            "zeroed": traits_of(old.words, is_zeroed),
        },
        compared=len(rows),
        agreement=np.median(scores) if bands else None,
        scrambled=scrambled,
        overlap=sum(band.overlap * band.words for band in bands) / len(rows) if bands else None,
        bands=bands,
        changed=changes[len(searched) :][: len(worst)],
        words=changes[len(searched) + len(worst) :],
        notes=[*notes, *_notes(old, new, is_added)],
        agreements=agreements,
    )


def _with_words(model: Model) -> Vectors:
    vectors = model.load()
    if not len(vectors):
        raise WvbenchError(f"{model.name} has no word list, so there are no words to compare")
    return vectors


def _words_at(vectors: Vectors, rows: Array) -> list[str]:
    return list(map(vectors.words.__getitem__, rows.tolist()))


def _scrambled(scores: Array, old: Vectors, new: Vectors) -> tuple[float | None, list[str]]:
    """The share of low agreements, unless the gate's closer look at a sample tells otherwise."""
    if not len(scores):
        return None, []
    counted = float(np.mean(scores < SCRAMBLED_BELOW))
    moved = drift(Fingerprint.of(old), Fingerprint.of(new))
    sampled = moved.scrambled or 0
    if moved.by_neighbours and sampled < counted / 2:
        return sampled, [
            "The scrambled share is the gate's estimate from a sample. It is below that of the bands, since "
            "many words of low agreement kept their closest neighbours, as products do from seed to seed."
        ]
    if sampled <= counted:
        return counted, []
    return sampled, [
        "The scrambled share is the gate's estimate from a sample. It is above that of the bands, since it "
        "also sees rows that were swapped among words of like frequency."
    ]


def _notes(old: Vectors, new: Vectors, is_added: Array) -> list[str]:
    notes = []
    if empty := int(zero_rows(new.matrix)[is_added].sum()) if is_added.any() else 0:
        notes.append(f"{empty:,} of the added words have a zero vector.")
    if old.composer or new.composer:
        notes.append("These are the stored words. A subword model can still compose one that it lacks.")
    return notes


def _to_search(band_of: Array, cost: int, seed: int) -> Array:
    """The words whose neighbours are compared: all of a small table, and of a large one some of each band."""
    wanted = np.clip(_SEARCH_BUDGET / cost, _FEWEST_SEARCHED, _MOST_SEARCHED)
    random, chosen = np.random.default_rng(seed), [np.zeros(0, int)]
    for band in np.unique(band_of):
        inside = np.flatnonzero(band_of == band)
        count = max(_FEWEST_IN_BAND, round(wanted * len(inside) / len(band_of)))
        chosen.append(random.permutation(inside)[:count])
    return np.concatenate(chosen)


def _band(old: Vectors, rows: Array, scores: Array, overlaps: Array) -> Band:
    worst = np.argsort(scores, kind="stable")[:3]
    return Band(
        first_row=rows[0] + 1,
        last_row=rows[-1] + 1,
        words=len(rows),
        agreement=np.median(scores),
        scrambled=float(np.mean(scores < SCRAMBLED_BELOW)),
        overlap=float(np.nanmean(overlaps)),
        searched=np.isfinite(overlaps).sum(),
        most_changed=_words_at(old, rows[worst[scores[worst] < _UNCHANGED]]),
    )


def _word_changes(
    words: Sequence[str], old: Vectors, new: Vectors, agreements: dict[str, float]
) -> list[WordChange]:
    in_old, in_new = _find(old, words), _find(new, words)
    changes = []
    status: Status
    for word, old_row, new_row, before, after in zip(
        words, in_old.rows, in_new.rows, _neighbours(old, in_old), _neighbours(new, in_new), strict=True
    ):
        if before:
            status = "kept" if after else "zeroed" if new_row >= 0 else "lost"
        else:
            status = "added" if after else "absent"
        changes.append(
            WordChange(
                word=word,
                status=status,
                agreement=agreements.get(old.words[old_row]) if old_row >= 0 else None,
                overlap=len(set(before) & set(after)) / len(before) if before and after else None,
                before=before,
                after=after,
            )
        )
    return changes


def _find(vectors: Vectors, words: Sequence[str]) -> Found:
    """A key as it is written, which may be a tokenizer's piece; any other term as `evaluate` finds it."""
    rows = np.array([vectors.index.get(word, -1) for word in words], np.int64)
    matrix, unlisted = vectors.matrix[rows], rows < 0
    if unlisted.any():
        found = Lookup(vectors, Protocol()).find(list(compress(words, unlisted)))
        rows[unlisted], matrix[unlisted] = found.rows, found.vectors
    return Found(rows, np.asarray(matrix.any(axis=1), np.uint8), matrix)


def _neighbours(vectors: Vectors, found: Found) -> list[list[str]]:
    """Empty for a word without a vector."""
    best = nearest(vectors.matrix, found.vectors, NEIGHBOURS, excluded=found.rows[:, None].tolist())
    return [
        _words_at(vectors, rows[rows >= 0]) if covered else []
        for rows, covered in zip(best.rows, found.covered, strict=True)
    ]
