"""Everything that decides how the models of one command or call are scored."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from wvbench import __version__
from wvbench.catalog import DEFAULT_SUITES
from wvbench.core.errors import unknown
from wvbench.core.protocol import Protocol, as_protocol
from wvbench.core.vectors import Vectors
from wvbench.io.corpus import CorpusLike
from wvbench.running import store
from wvbench.running.models import Model, VectorsLike
from wvbench.running.workers import Workers
from wvbench.tasks import registry
from wvbench.tasks.analogy.relations import RELATION_METHODS
from wvbench.tasks.context.suite import load_heldout
from wvbench.tasks.loading import LoadedSuite, SuiteLike, load_suites

Suites = SuiteLike | Iterable[SuiteLike] | None
Heldout = CorpusLike | LoadedSuite | None


@dataclass(frozen=True)
class Run:
    suites: Sequence[SuiteLike] = ()
    """Without any, those of the saved results, or else the default ones."""
    given_protocol: Protocol | None = None
    """Without one, saved results keep theirs, and vectors get the default."""
    suite_options: Mapping[str, Any] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of `wvbench.load`."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """The tasks' options that leave their scores comparable, such as `finetune`. A `Model` is loaded."""
    workers: Workers = field(default_factory=Workers)
    out: Path | None = None
    """A folder in which results are saved and reused."""
    extract: Callable[[Vectors, Protocol], Any] | None = None
    """Takes something small from each model while it is in memory, as a report's neighbours are."""
    heldout: LoadedSuite | None = None
    """It is added to whichever suites are chosen."""

    def __post_init__(self) -> None:
        if self.suites:
            object.__setattr__(self, "suites", self.suites_or(()))

    @classmethod
    def of(
        cls,
        suites: Suites,
        protocol: Protocol | str | None,
        reference: VectorsLike | None = None,
        analogy_methods: str | Iterable[str] = (),
        heldout: Heldout = None,
        **extras: Any,
    ) -> Self:
        """From the arguments that the public functions share."""
        listed = [suites] if isinstance(suites, str | os.PathLike | LoadedSuite) else list(suites or ())
        extras["reference"] = None if reference is None else Model(reference)
        if methods := _checked_methods(analogy_methods):
            extras["analogy_methods"] = methods
        if heldout is not None and not isinstance(heldout, LoadedSuite):
            heldout = load_heldout(heldout)
        return cls(
            listed, None if protocol is None else as_protocol(protocol), extras=extras, heldout=heldout
        )

    def suites_or(self, usual: Sequence[SuiteLike]) -> list[SuiteLike]:
        """The suites that were named, or else the usual ones; and last, the held-out text."""
        chosen = list(self.suites or usual)
        if self.heldout is None:
            return chosen
        others = [suite for suite in chosen if suite is not self.heldout and suite != self.heldout.name]
        return [*others, self.heldout]

    @property
    def protocol(self) -> Protocol:
        return self.given_protocol or Protocol()

    @cached_property
    def loaded_suites(self) -> list[LoadedSuite]:
        return load_suites(self.suites_or(DEFAULT_SUITES), **self.suite_options)

    def prepared(self) -> Self:
        """With the suites read and the options checked, so that a slip shows before any model is loaded."""
        tasks = [registry.named(suite.about.task) for suite in self.loaded_suites if not suite.problem]
        known = {name for task in tasks for name in task.Options.model_fields} - vars(self.protocol).keys()
        if strange := self.protocol.options.keys() - known:
            raise unknown("task option", min(strange), sorted(known))
        for task in tasks:
            task.options(self.protocol.settings())
        return replace(self, suites=self.loaded_suites, heldout=None)

    def digest(self, *model: object) -> str:
        """Of a model's identity and all else that decides its scores, but for the suites' data."""
        extras = {
            name: value.identity() if isinstance(value, Model) else value
            for name, value in self.extras.items()
        }
        return store.digest(model, vars(self.protocol), extras, __version__)


def _checked_methods(methods: str | Iterable[str]) -> tuple[str, ...]:
    wanted = {method.lower() for method in ([methods] if isinstance(methods, str) else methods)}
    if strange := wanted.difference(RELATION_METHODS):
        raise unknown("analogy method", min(strange), RELATION_METHODS)
    return tuple(sorted(wanted))
