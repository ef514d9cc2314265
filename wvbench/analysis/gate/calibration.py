"""Margins that fit the noise between seeds of one recipe."""

import math
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import tomlkit

from wvbench.analysis.gate.rules import EVERY_SUITE
from wvbench.core.errors import WvbenchError, warn
from wvbench.io.files import read_text, write_text
from wvbench.results import Result
from wvbench.results.comparability import refuse_incomparable
from wvbench.tasks.scores import COVERAGE_GAP

MIN_SEEDS = 3
SMALLEST_MARGIN = 0.005
WIDE_MARGIN = 0.15
CALIBRATED_SIGNIFICANCE = 0.05  # the margins now absorb the luck of the seeds


def calibrate(seeds: Sequence[Result]) -> dict[str, dict[str, float]]:
    """`margin` and `coverage_margin` by suite: the drop that a new seed stays within 39 times in 40."""
    from scipy.special import stdtrit

    if len(seeds) < MIN_SEEDS:
        raise WvbenchError(f"calibrating needs at least {MIN_SEEDS} seeds of one recipe, not {len(seeds)}")
    refuse_incomparable(seeds)
    for one, other in combinations(seeds, 2):
        if one.suites == other.suites:
            raise WvbenchError(
                f"{one.model.name} and {other.model.name} score the same, so they are one seed"
            )
    spreads = float(stdtrit(len(seeds) - 1, 0.975))
    margins: dict[str, dict[str, float]] = {"margin": {}, "coverage_margin": {}}
    for suite in seeds[0].suites:
        scores = [seed[suite] for seed in seeds if suite in seed and seed[suite].trusted]
        if len(scores) < len(seeds):
            warn(f"{suite} gets no margin, since not every seed has a reliable score on it")
            continue
        gaps = np.array(
            [
                first.score(shared := first.covered & second.covered) - second.score(shared)
                for first, second in combinations([seed.items for seed in scores if seed.items], 2)
            ]
        )
        gaps = np.abs(np.nan_to_num(gaps))
        margin = max(spreads * math.sqrt(np.mean(gaps**2)), gaps.max(), SMALLEST_MARGIN)
        if margin > WIDE_MARGIN:
            warn(f"{suite} gets a margin of {margin:.2f}; check that no seed is broken, or add more seeds")
        coverage = np.ptp([[seed.coverage, seed.stored_coverage] for seed in scores], axis=0).max()
        margins["margin"][suite] = _rounded_up(margin)
        if 2 * coverage > COVERAGE_GAP:
            margins["coverage_margin"][suite] = _rounded_up(2 * coverage)
    if not margins["margin"]:
        raise WvbenchError("no suite has a reliable score for every seed")
    return margins


def _rounded_up(margin: float) -> float:
    return min(1.0, math.ceil(margin * 1000) / 1000)


def write_margins(path: Path, margins: dict[str, dict[str, float]]) -> None:
    """Put the margins in a settings file, and keep all else that it holds, comments included."""
    document = tomlkit.parse(read_text(path)) if path.exists() else tomlkit.document()
    settings = document
    if path.name == "pyproject.toml" or "tool" in document:
        settings = document.setdefault("tool", tomlkit.table(True)).setdefault("wvbench", tomlkit.table())
    settings.setdefault("significance", CALIBRATED_SIGNIFICANCE)
    for name, by_suite in margins.items():
        if not by_suite:
            continue
        if not isinstance(settings.get(name), dict):
            settings[name] = {EVERY_SUITE: settings.pop(name)} if name in settings else {}
        settings.setdefault(name, {}).update(by_suite)
    write_text(path, tomlkit.dumps(document))
