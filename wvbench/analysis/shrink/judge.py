"""Whether a variant is provably as good as the original."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from wvbench.analysis.compare.overall import overall_lead
from wvbench.analysis.shrink.variants import Shrinker, Variant
from wvbench.core import stats
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup
from wvbench.core.nearest import nearest
from wvbench.core.stats import Array, Interval
from wvbench.core.vectors import Matrix, Vectors, unit_rows
from wvbench.results import Result
from wvbench.running.evaluation import score
from wvbench.running.run import Run
from wvbench.tasks.registry import scale_of

RISK = 0.05
"""The chance, over all variants together, of passing one that loses more than is allowed."""
_NEIGHBOURS = 10
_QUERIES = 500


@dataclass(frozen=True)
class Limits:
    max_loss: float
    min_overlap: float

    def __post_init__(self) -> None:
        if not 0 < self.max_loss < 1:
            raise WvbenchError(f"max_loss must be above 0 and below 1, as in 0.01, not {self.max_loss:g}")
        if not 0 <= self.min_overlap <= 1:
            raise WvbenchError(f"min_overlap must be from 0 to 1, not {self.min_overlap:g}")

    @property
    def collapse(self) -> float:
        """The most that any one suite may lose."""
        return max(0.05, 5 * self.max_loss)


@dataclass(frozen=True)
class Measured:
    loss: float
    """Of the overall score. It is negative for a gain."""
    interval: Interval | None
    """Wide enough to hold for the best of all the variants. None if the suites have too few items."""
    suite_losses: dict[str, float]
    overlap: float
    """The share of each word's nearest neighbours that it keeps."""
    faults: list[str]


class Judge:
    def __init__(
        self, original: Vectors, shrinker: Shrinker, run: Run, limits: Limits, variants: int
    ) -> None:
        """`variants` is how many could be tried. They share the risk, by Bonferroni's correction."""
        self._shrinker, self._limits = shrinker, limits
        self._z = NormalDist().inv_cdf(1 - RISK / max(variants, 1))
        self.result = score(Lookup(original, run.protocol), run)
        # A suite that the original hardly covers could lose nothing, and would water down the other losses.
        self.suites = [
            name
            for name, scores in self.result.suites.items()
            if scores.trusted and scale_of(scores).direction
        ]
        if not self.suites:
            raise WvbenchError(
                f"{original.name} has no reliable score on {', '.join(self.result.suites)}, so nothing "
                "can judge a smaller copy; give your own text with --heldout FILE, or choose other suites"
            )
        self._run = replace(run, suites=[suite for suite in run.loaded_suites if suite.name in self.suites])
        self._references: dict[int | None, tuple[Result, _Neighbours]] = {
            None: (self.result.only(self.suites), _Neighbours(original.matrix))
        }

    def measure(self, variant: Variant) -> Measured:
        if variant.words not in self._references:
            self._references[variant.words] = self._pruned(variant.words)
        vectors, rows = self._shrinker.as_loaded(variant), self._shrinker.rows(variant.words)
        result, (_, neighbours) = self._score(vectors), self._references[variant.words]
        overlap = neighbours.kept_by(vectors.matrix, lambda found: self._shrinker.table[rows[found]])
        # Fewer words mean fewer wrong answers to choose from. That gain must not hide what quantising costs,
        # so the variant is held against the original with only its words too.
        lead = min(
            (overall_lead(result, self._references[words][0]) for words in {None, variant.words}),
            key=lambda lead: lead.assured - self._z * np.nan_to_num(lead.error),
        )
        loss, reach = 0 - lead.assured, stats.number(self._z * lead.error)
        interval = None if reach is None else (loss - reach, loss + reach)
        suite_losses = {suite: 0 - on_suite.assured for suite, on_suite in lead.by_suite.items()}
        measured = Measured(loss, interval, suite_losses, overlap, [])
        return replace(measured, faults=self._faults(measured))

    def _pruned(self, words: int | None) -> tuple[Result, "_Neighbours"]:
        vectors = self._shrinker.as_loaded(Variant(words=words))
        return self._score(vectors), _Neighbours(vectors.matrix)

    def _score(self, vectors: Vectors) -> Result:
        return score(Lookup(vectors, self._run.protocol), self._run)

    def _faults(self, measured: Measured) -> list[str]:
        limits, faults = self._limits, []
        if measured.interval is None:
            faults.append("the suites have too few items to bound its loss")
        elif measured.loss > limits.max_loss:
            faults.append(f"loses more than {limits.max_loss:g}")
        elif measured.interval[1] > limits.max_loss:
            faults.append(f"may lose up to {measured.interval[1]:.4f}")
        if collapsed := [suite for suite, loss in measured.suite_losses.items() if loss > limits.collapse]:
            faults.append(f"collapses on {', '.join(collapsed)}")
        if measured.overlap < limits.min_overlap:
            faults.append(f"keeps under {limits.min_overlap:.0%} of its neighbours")
        return faults


class _Neighbours:
    """The nearest neighbours of a seeded sample of a table's rows."""

    def __init__(self, matrix: Matrix) -> None:
        drawn = np.random.default_rng(0).permutation(len(matrix))[:_QUERIES]
        self._queries = drawn[matrix[drawn].any(axis=1)]
        self._unit, self._themselves = unit_rows(matrix[self._queries]), self._queries[:, None].tolist()
        self._cosines = nearest(matrix, self._unit, _NEIGHBOURS, excluded=self._themselves).scores

    def kept_by(self, variant: Matrix, original_rows: Callable[[Array], Matrix]) -> float:
        """A neighbour counts if it is as close in the original as the tenth, so that ties cost nothing."""
        found = nearest(variant, variant[self._queries], _NEIGHBOURS, excluded=self._themselves).rows
        cosines = [np.vecdot(unit_rows(original_rows(column)), self._unit) for column in found.T]
        close = np.transpose(cosines) >= self._cosines[:, -1:] - 1e-6
        return float((close & (found >= 0)).sum() / max(np.isfinite(self._cosines).sum(), 1))
