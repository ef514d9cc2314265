"""Builds or epochs in their order, and slow declines among them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wvbench.analysis.trend.history import Trend
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.running.batch import score_all
from wvbench.running.models import Model
from wvbench.running.naming import Models, gather
from wvbench.running.run import Heldout, Run, Suites

__all__ = ["Trend", "trend"]

_NUMBER = re.compile(r"\d+")


def trend(
    results: Models,
    suites: Suites = None,
    protocol: Protocol | str | None = None,
    *,
    out: StrPath | None = None,
    heldout: Heldout = None,
    analogy_methods: str | Sequence[str] = (),
) -> Trend:
    """Follow scores over builds or epochs, and flag those that fall below the best earlier one.

    Args:
        results: Saved results or vectors, or folders of either, oldest first. A dict gives them names.
        suites: As for `compare`.
        protocol: As for `compare`.
        out: As for `compare`.
        heldout: As for `evaluate`.
        analogy_methods: As for `evaluate`.
    """
    run = Run.of(suites, protocol, analogy_methods=analogy_methods, heldout=heldout)
    return trend_of(results, replace(run, out=None if out is None else Path(out)))


def trend_of(results: Models, run: Run) -> Trend:
    models = gather(results, run.reading, outputs=[run.out])
    ordered = models if isinstance(results, Mapping) else _by_number(models)
    return Trend(score_all(ordered, run).complete().results)


def _by_number(models: list[Model]) -> list[Model]:
    """A folder or a shell's * lists epoch10 before epoch2. Any other order is the user's, and is kept."""
    names = [model.name for model in models]
    numbers = {name: _NUMBER.findall(name) for name in names}
    differ_in_numbers_alone = len({_NUMBER.sub("0", name) for name in names}) == 1
    is_padded = any(number != str(int(number)) for in_name in numbers.values() for number in in_name)
    if differ_in_numbers_alone and not is_padded and names == sorted(names):
        return sorted(models, key=lambda model: list(map(int, numbers[model.name])))
    return models
