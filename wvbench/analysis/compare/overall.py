"""One score for a model over many suites, and the paired test of one model's lead over another."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from wvbench.analysis.compare.counting import counted_suites
from wvbench.core import stats
from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import SuiteResult, believable

SEED_ALLOWANCE = 0.005
"""The part of a lead that is put down to training seeds, which resampling the items cannot see."""


@dataclass(frozen=True)
class Overall:
    """Scores as shares of the way from chance (0) to perfect (1), with uncovered items at chance."""

    score: float | None
    """The mean over the suites, or None if no suite counts."""
    interval: stats.Interval | None
    suites: dict[str, float]


@dataclass(frozen=True)
class Lead:
    """How far one model is ahead of another, on the scale of `Overall`."""

    value: float
    assured: float
    """As `value`, less what the model may have gained by lacking items that the other covers."""
    error: float
    """The paired standard error, or NaN with too few items."""
    items: int
    """How many independent items either model covers."""
    by_suite: dict[str, "Lead"] = field(default_factory=dict)

    @property
    def interval(self) -> stats.Interval | None:
        reach = stats.Z_95 * self.error
        return None if math.isnan(reach) else believable((self.value - reach, self.value + reach), self.items)

    @property
    def p(self) -> float | None:
        """Of the assured lead beyond the allowance for seeds."""
        if math.isnan(self.error):
            return None
        return stats.p_value(max(self.assured - SEED_ALLOWANCE, 0), self.error, self.items)

    @property
    def real(self) -> bool:
        return self.p is not None and self.p < stats.SIGNIFICANCE

    @property
    def rests_on_gaps(self) -> bool:
        """Whether it would be real, but for the items that the model lacks."""
        return not self.real and replace(self, assured=self.value).real

    def to_dict(self) -> dict[str, object]:
        numbers = {"lead": self.value, "interval": self.interval, "assured": self.assured}
        return numbers | {"p": self.p, "real": self.real}


class Standings:
    """The overall scores of results that can be compared, by name."""

    def __init__(self, results: Mapping[str, Result], advance: Callable[[], None] = lambda: None) -> None:
        """`advance` is called as each suite is done."""
        self.counted, self.left_out = counted_suites(results)
        protocol = next(iter(results.values())).protocol
        self._suites = {}
        for suite in self.counted:
            self._suites[suite] = _Shares({name: result[suite] for name, result in results.items()}, protocol)
            advance()
        self.scores = {name: self._overall(name) for name in results}

    def _overall(self, model: str) -> Overall:
        if not self.counted:
            return Overall(None, None, {})
        suites = self._suites.values()
        interval = stats.interval(np.mean([suite.resampled[model] for suite in suites], axis=0))
        items = sum(suite.items_covered_by(model) for suite in suites)
        shares = {name: suite.shares[model] for name, suite in self._suites.items()}
        return Overall(fmean(shares.values()), believable(interval, items), shares)

    def lead(self, first: str, second: str) -> Lead:
        if not self.counted:
            reasons = "".join(f"; {suite}: {reason}" for suite, reason in self.left_out.items())
            raise WvbenchError(f"no suite counts towards an overall score{reasons}")
        by_suite = {name: suite.lead(first, second) for name, suite in self._suites.items()}
        leads = by_suite.values()
        resampled = [suite.resampled[first] - suite.resampled[second] for suite in self._suites.values()]
        items = sum(lead.items for lead in leads)
        return Lead(
            fmean(lead.value for lead in leads),
            fmean(lead.assured for lead in leads),
            _error(np.mean(resampled, axis=0), items),
            items,
            by_suite,
        )


def overall_score(result: Result) -> Overall:
    return Standings({"": result}).scores[""]


def overall_lead(first: Result, second: Result) -> Lead:
    """The lead of `first` over `second`, on the suites that both were scored on."""
    refuse_incomparable([first.renamed("the first"), second.renamed("the second")])
    return Standings({"the first": first, "the second": second}).lead("the first", "the second")


class _Shares:
    """Each model's share of the way from chance to perfect on one suite, and the same in each resample."""

    def __init__(self, by_model: Mapping[str, SuiteResult], protocol: Protocol) -> None:
        first = next(iter(by_model.values()))
        self.scale = scale_of(first)
        self.items = {name: scores.items for name, scores in by_model.items() if scores.items}
        self.spans = {name: self.scale.best - items.chance for name, items in self.items.items()}
        self.shares = {
            name: items.above_chance(np.ones_like(items.covered)) / self.spans[name]
            for name, items in self.items.items()
        }
        # Each suite has draws of its own. With one seed, suites of a size would rise and fall together.
        protocol = replace(protocol, seed=zlib.crc32(str(first.data.sha256).encode(), protocol.seed))
        models = list(self.items.values())
        resampled = zip(self.items, models[0].resampled_above_chance(models, protocol), strict=True)
        self.resampled = {name: values / self.spans[name] for name, values in resampled}

    def items_covered_by(self, *models: str) -> int:
        covered = np.any([self.items[model].covered for model in models], axis=0)
        return self.items[models[0]].independent_items(covered)

    def lead(self, first: str, second: str) -> Lead:
        leader, rival = self.items[first], self.items[second]
        assured = value = self.shares[first] - self.shares[second]
        if value > 0 and (rival.covered & ~leader.covered).any():
            assured = min(value, self._lead_at_worst(first, second))
        items = self.items_covered_by(first, second)
        return Lead(value, assured, _error(self.resampled[first] - self.resampled[second], items), items)

    def _lead_at_worst(self, first: str, second: str) -> float:
        """At chance, a model gains by lacking the items that it would get most wrong.

        So a lead holds only as far as it survives counting those items as wrong. Gaps alone make no loss.
        """
        leader, rival = self.items[first], self.items[second]
        if leader.covered.sum() < stats.MIN_PAIRS:
            return 0.0
        either = leader.covered | rival.covered
        lead = (leader.score_at_worst(either, self.scale.worst) - rival.score(either)) / self.spans[first]
        return max(0.0, lead * float(either.mean()))


def _error(resampled: stats.Array, items: int) -> float:
    return float(stats.standard_error(resampled)) if items >= stats.MIN_ITEMS else math.nan
