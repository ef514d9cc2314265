"""Margins that fit the noise between seeds of one recipe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import tomlkit

from wvbench.analysis.gate.rules import EVERY_SUITE, VOCABULARY_LIMITS, Rules, rule_table
from wvbench.analysis.gate.vocabulary import drift_between
from wvbench.core import stats
from wvbench.core.errors import WvbenchError, warn
from wvbench.io.files import read_text, write_text
from wvbench.render import figures
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.tasks.registry import scale_of
from wvbench.tasks.scores import COVERAGE_GAP, SuiteResult

MIN_SEEDS = 3
SMALLEST_MARGIN = 0.25  # of the task's default margin
WIDE_MARGIN = 0.15
CALIBRATED_SIGNIFICANCE = 0.05  # the margins now absorb the luck of the seeds
_HEADROOM = 1.5


@dataclass(frozen=True)
class Calibration:
    margin: dict[str, float]
    coverage_margin: dict[str, float]
    vocabulary: dict[str, float]
    """By the name of the rule, as `max_lost`."""


def calibrate(seeds: Sequence[Result], rules: Rules) -> Calibration:
    """`rules` are those in force until now."""
    if len(seeds) < MIN_SEEDS:
        raise WvbenchError(f"calibrating needs at least {MIN_SEEDS} seeds of one recipe, not {len(seeds)}")
    refuse_incomparable(seeds)
    for one, other in combinations(seeds, 2):
        if one.suites == other.suites and one.model.fingerprint == other.model.fingerprint:
            raise WvbenchError(
                f"{one.model.name} and {other.model.name} score the same, so they are one seed"
            )
    fitted, uncovered = Calibration({}, {}, _vocabulary_limits(seeds, rules)), []
    for suite in seeds[0].suites:
        scores = [seed[suite] for seed in seeds if suite in seed and _is_comparable(seed[suite])]
        if len(scores) < len(seeds):
            uncovered.append(suite)
            continue
        if scale_of(scores[0]).direction:
            margin = fitted.margin[suite] = _margin(scores)
            if margin > WIDE_MARGIN:
                warn(
                    f"{suite} gets a margin of {margin:.2f}; check that no seed is broken, or add more seeds"
                )
        coverage = np.ptp([[seed.coverage, seed.stored_coverage] for seed in scores], axis=0).max()
        if 2 * coverage > COVERAGE_GAP:
            fitted.coverage_margin[suite] = _rounded_up(2 * coverage)
    if not fitted.margin and not fitted.vocabulary:
        raise WvbenchError("no suite has a score for every seed")
    if uncovered:
        warn(f"there is no margin for {figures.listed(uncovered)}, of which some seed covers too little")
    return fitted


def _is_comparable(scores: SuiteResult) -> bool:
    """A gate may also test an unreliable suite, on the items that are covered."""
    return scores.trusted or (scores.score is not None and scores.covered >= stats.MIN_ITEMS)


def _margin(scores: list[SuiteResult]) -> float:
    """The drop that a new seed stays within 39 times in 40."""
    from scipy.special import stdtrit

    gaps = np.array(
        [
            first.score(shared := first.covered & second.covered) - second.score(shared)
            for first, second in combinations([seed.items for seed in scores if seed.items], 2)
        ]
    )
    gaps = np.abs(np.nan_to_num(gaps))
    reach = float(stdtrit(len(scores) - 1, 0.975)) * math.sqrt(np.mean(gaps**2))
    return _rounded_up(max(reach, gaps.max(), SMALLEST_MARGIN * scale_of(scores[0]).margin))


def _vocabulary_limits(seeds: Sequence[Result], rules: Rules) -> dict[str, float]:
    drifts = [drift_between(old.model, new.model) for old, new in permutations(seeds, 2)]
    if not all(drifts):
        warn("the vocabulary's limits are not fitted, as a seed has no fingerprint of a table")
        return {}
    limits = {}
    for name in VOCABULARY_LIMITS:
        worst = max(getattr(moved, name.removeprefix("max_")) or 0 for moved in drifts)
        # Seeds on one text lose no word, which says nothing of what a retrain on newer text will lose.
        fit = max(_rounded_up(_HEADROOM * worst), getattr(Rules(), name))
        limits[name] = fit if worst else getattr(rules, name)
    return limits


def _rounded_up(margin: float) -> float:
    return min(1.0, math.ceil(margin * 1000) / 1000)


def write_calibration(path: Path, fitted: Calibration) -> None:
    """Put the limits in a settings file, and keep all else that it holds, comments included."""
    document = tomlkit.parse(read_text(path)) if path.exists() else tomlkit.document()
    settings = document
    tools = document.get("tool", {})
    if path.name == "pyproject.toml" or "wvbench" in tools or (tools and rule_table(path) is None):
        settings = document.setdefault("tool", tomlkit.table(True)).setdefault("wvbench", tomlkit.table())

    def as_spelt(name: str) -> str:
        return name.replace("_", "-") if name.replace("_", "-") in settings else name

    settings.setdefault("significance", CALIBRATED_SIGNIFICANCE)
    for name, limit in fitted.vocabulary.items():
        settings[as_spelt(name)] = limit
    for name, by_suite in [("margin", fitted.margin), (as_spelt("coverage_margin"), fitted.coverage_margin)]:
        if not by_suite:
            continue
        if not isinstance(settings.get(name), dict):
            settings[name] = {EVERY_SUITE: settings.pop(name)} if name in settings else {}
        settings.setdefault(name, {}).update(by_suite)
    write_text(path, tomlkit.dumps(document))
