"""The state of the table itself, whatever the suites."""

from collections.abc import Sequence

import numpy as np

from wvbench.analysis.diagnosis.experiments import RatedPairs
from wvbench.analysis.diagnosis.records import Correlation, Health
from wvbench.analysis.diagnosis.variants import variant_closeness
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.tasks.outcomes import Outcomes

_BLOCK = 2**20  # numbers
_SAMPLE = 10_000
_COMPONENTS = 5
_NORMS = {"least": 0, "1%": 1, "median": 50, "99%": 99, "most": 100}


def health(suites: Sequence[Outcomes], lookup: Lookup) -> Health:
    matrix = lookup.vectors.matrix[: lookup.size]
    norms, hashes = _norms_and_hashes(matrix)
    live = np.flatnonzero(norms)
    repeats = np.unique(hashes[live], return_counts=True)[1]
    sample = matrix[np.sort(np.random.default_rng(0).choice(live, min(len(live), _SAMPLE), replace=False))]
    mean_share, shares, top = _spectrum(unit_rows(sample))
    mean = (sample.sum(axis=0, dtype=np.float64) / max(len(sample), 1)).astype(np.float32)

    rated = RatedPairs(suites, lookup)
    correlation = Correlation(
        pairs=len(rated),
        score=rated.score(),
        centred=rated.score(lambda rows: rows - mean),
        without_top_component=rated.score(lambda rows: rows - mean - np.outer((rows - mean) @ top, top)),
        shift=rated.shift(),
    )
    # Marchenko and Pastur: the largest share that a sample of random rows gives to one direction.
    random_share = (1 + (matrix.shape[1] / max(len(sample), 1)) ** 0.5) ** 2 / matrix.shape[1]
    return Health(
        rows=len(matrix),
        zero_rows=len(matrix) - len(live),
        repeated_rows=len(live) - len(repeats),
        commonest_row=repeats.max(initial=0),
        duplicate_words=_duplicate_words(suites, hashes, lookup),
        norms={name: np.percentile(norms[live], at) for name, at in _NORMS.items() if len(live)},
        mean_share=mean_share,
        flat_mean=_is_flat(mean) and sample.min() != 0,  # tables of counts are flat, and start at zero
        component_shares=shares,
        structureless=bool(shares) and shares[0] < 1.1 * random_share,
        at_chance=rated.at_chance if len(rated) else _hardly_any_right(suites),
        correlation=correlation,
        variants=variant_closeness(lookup),
    )


def _norms_and_hashes(matrix: Matrix) -> tuple[Array, Array]:
    """Each row's length, and a 64-bit hash of it."""
    weights = np.random.default_rng(0).integers(2**63, size=matrix.shape[1], dtype=np.uint64) | np.uint64(1)
    norms, hashes = np.empty(len(matrix)), np.empty(len(matrix), np.uint64)
    step = max(1, _BLOCK // matrix.shape[1])

    def measure(start: int) -> None:
        block = matrix[start : start + step]
        norms[start : start + step] = np.sqrt(np.einsum("ij,ij->i", block, block, dtype=np.float64))
        hashes[start : start + step] = np.einsum("ij,j->i", block.view(np.uint32), weights)

    map_in_threads(measure, range(0, len(matrix), step))
    return norms, hashes


def _spectrum(unit: Matrix) -> tuple[float, list[float], Matrix]:
    """The mean's share of the variance, the top components' shares of the rest, and the first of them."""
    if not len(unit):
        return 0.0, [], np.zeros(unit.shape[1], np.float32)
    mean = unit.mean(axis=0, dtype=np.float64)
    centred = unit - mean.astype(np.float32)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    shares = variances[::-1][:_COMPONENTS].clip(min=0) / variances.sum() if variances.sum() > 0 else []
    return min(float(mean @ mean), 1.0), list(map(float, shares)), directions[:, -1]


def _is_flat(mean: Matrix) -> bool:
    return len(mean) >= 16 and bool(abs(mean.mean(dtype=float)) > 1.5 * mean.std(dtype=float))


def _duplicate_words(suites: Sequence[Outcomes], hashes: Array, lookup: Lookup) -> float:
    """Case variants count as one word, since sound tables often give them one vector."""
    words = list({lookup.fold(word): word for items in suites for word in items.words}.values())
    found = lookup.find(words)
    rows = np.unique(found.rows[found.covered & (found.rows >= 0)])
    repeats = np.unique(hashes[rows], return_counts=True)[1]
    return float(repeats[repeats > 1].sum() / max(repeats.sum(), 1))


def _hardly_any_right(suites: Sequence[Outcomes]) -> bool:
    asked = [items for items in suites if items.covered.sum() >= 500]
    return bool(asked) and all(items.score(items.covered) < 0.002 for items in asked)
