"""From what a user lists (vectors, saved results, folders of either) to named results."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.catalog import DEFAULT_SUITES, built_in, define
from wvbench.core.errors import BatchError, WvbenchError, warn
from wvbench.core.protocol import Protocol
from wvbench.core.vectors import Vectors
from wvbench.results import Result
from wvbench.running.batch import Input, Plan, is_named, score_all
from wvbench.running.evaluation import ProbeOptions
from wvbench.running.workers import Workers
from wvbench.tasks.loading import LoadedSuite, SuiteLike, load_suites


@dataclass(frozen=True)
class Scoring:
    """How to score the inputs that are vectors. What is None follows the saved results, or the default."""

    suites: Sequence[SuiteLike] | None = None
    protocol: Protocol | None = None
    suite_options: Mapping[str, Any] = field(default_factory=dict)
    probes: ProbeOptions = field(default_factory=ProbeOptions)
    reading: Mapping[str, Any] = field(default_factory=dict)
    workers: Workers = field(default_factory=Workers)
    out: Path | None = None
    extract: Callable[[Vectors, Protocol], Any] | None = None
    extracts: dict[str, Any] = field(default_factory=dict)
    """Filled with what `extract` takes from each model that is vectors, by the model's name."""

    def plan(self, inputs: Sequence[Input]) -> Plan:
        held = _held_suites(inputs)
        # A user's suite that is named only as a saved result knows it cannot be read, and stays missing.
        wanted = self.suites or held or DEFAULT_SUITES
        readable = [each for each in wanted if each not in held or each in built_in()]
        if not readable:
            raise WvbenchError(f"to score vectors on the suite {wanted[0]!r}, pass its file with --suite")
        if "vocab" in self.reading and sum(not isinstance(each.source, Result) for each in inputs) > 1:
            raise WvbenchError(
                "--vocab would give every matrix the same word order; put each one's list beside it instead"
            )
        suites = load_suites(readable, **self.suite_options)
        return Plan(suites, self.protocol or Protocol(), self.probes, self.reading, self.extract)

    def suite_names(self, inputs: Sequence[Input]) -> list[str] | None:
        """The names of `suites`, found without reading their data. A saved result may know a name too."""
        held = _held_suites(inputs)
        names = []
        for wanted in self.suites or ():
            if isinstance(wanted, LoadedSuite) or wanted in held:
                names.append(wanted.name if isinstance(wanted, LoadedSuite) else str(wanted))
            else:
                names += [suite.name for suite in define(wanted, self.suite_options)]
        return list(dict.fromkeys(names)) or None

    def results(
        self,
        inputs: Sequence[Input],
        problems: list[WvbenchError],
        on_result: Callable[[Result], None] | None = None,
    ) -> list[Result]:
        """The results in the order of the inputs. The errors of bad inputs are added to `problems`."""
        saved = [each for each in inputs if isinstance(each.source, Result)]
        scores_vectors = len(saved) < len(inputs)
        protocols = {each.name: each.source.protocol for each in saved}
        if scores_vectors or self.protocol:
            protocols["this run"] = self.protocol or Protocol()
        refuse_other_protocols(protocols)
        plan = self.plan(inputs) if scores_vectors else Plan([], Protocol())
        names, results = self.suite_names(inputs), {}
        for name in [] if scores_vectors else names or []:
            if name not in _held_suites(inputs):
                warn(f"{name} is in none of the saved results; it needs the vectors")
        for number, outcome in score_all(inputs, plan, self.workers, self.out, self.extracts):
            if isinstance(outcome, WvbenchError):
                problems.append(outcome)
                continue
            results[number] = outcome.only(names) if names else outcome
            if on_result:
                on_result(results[number])
        return [results[number] for number in sorted(results)]

    def all_results(self, inputs: Sequence[Input]) -> list[Result]:
        problems: list[WvbenchError] = []
        results = self.results(inputs, problems)
        if problems:
            raise BatchError(problems)
        return results


def _held_suites(inputs: Sequence[Input]) -> list[str]:
    saved = (each.source for each in inputs if isinstance(each.source, Result))
    return list(dict.fromkeys(name for result in saved for name in result.suites))


def as_list(suites: SuiteLike | Iterable[SuiteLike] | None) -> list[SuiteLike]:
    return [suites] if isinstance(suites, str | os.PathLike | LoadedSuite) else list(suites or ())


def refuse_other_protocols(protocols: Mapping[str, Protocol]) -> None:
    (name, protocol), *others = protocols.items() or [("", Protocol())]
    for other, theirs in others:
        if differences := protocol.differences(theirs):
            fields = "; ".join(f"{field} is {a} against {b}" for field, (a, b) in differences.items())
            raise WvbenchError(
                f"{name} and {other} have different protocols and cannot be compared: {fields}"
            )


def gather(listed: Any, problems: list[WvbenchError] | None = None, member: str | None = None) -> list[Input]:
    """Name each model distinctly. A file that is no result raises, or is added to `problems` if given."""
    if isinstance(listed, Mapping):
        return [Input(str(name), one(source).source) for name, source in listed.items()]
    found: list[tuple[Input, Path | None]] = []
    several = isinstance(listed, Iterable) and not isinstance(listed, str | Vectors | Result)
    sources = listed if several else [listed]
    for source in sources if member else _expanded(sources):
        path = Path(source) if is_named(source) else None
        try:
            found += [(each, path) for each in _inputs(source, member)]
        except WvbenchError as error:
            if problems is None:
                raise
            problems.append(error)
    return _distinctly_named(found)


def one(source: Any) -> Input:
    inputs = gather([source])
    if len(inputs) != 1:
        raise WvbenchError(f"{source}: holds {len(inputs)} models where one is needed")
    return inputs[0]


def _expanded(sources: Iterable[Any]) -> Iterable[Any]:
    for source in sources:
        if isinstance(source, str) and not source:
            raise WvbenchError("an input's name is empty; is a variable not set?")
        if not is_named(source) or not Path(source).is_dir():
            yield source
            continue
        folder = Path(source)
        models = formats.find_models(folder)
        if models != [folder]:
            models = sorted(models + [path for path in folder.glob("[!.]*.json") if Result.found_at(path)])
        if not models:
            raise WvbenchError(f"{source}: the folder holds no vectors and no results")
        yield from models


def _inputs(source: Any, member: str | None) -> list[Input]:
    if isinstance(source, Result):
        return [Input(source.model.name, source)]
    if not is_named(source):
        return [Input(getattr(source, "name", "vectors"), source)]
    path = Path(source)
    if path.suffix.lower() == ".json" or Result.found_at(path):
        return [Input(result.model.name, result) for result in Result.load_all(source)]
    return [Input(formats.model_name(member or source), source)]


def _distinctly_named(found: list[tuple[Input, Path | None]]) -> list[Input]:
    """Models that share a name are told apart by the parts of their paths that differ, or else by number."""
    names = [each.name for each, _ in found]
    for name, count in Counter(names).items():
        paths = {i: path.absolute() for i, (each, path) in enumerate(found) if each.name == name and path}
        if count > 1 and len(set(paths.values())) > 1:
            shared = os.path.commonpath(list(paths.values()))
            for index, path in paths.items():
                names[index] = path.relative_to(shared).as_posix().removesuffix(".json")
    taken: set[str] = set()
    inputs = []
    for name, (each, _) in zip(names, found, strict=True):
        free = next(
            it for it in (name, *(f"{name} ({n})" for n in range(2, len(found) + 2))) if it not in taken
        )
        taken.add(free)
        inputs.append(Input(free, each.source))
    return inputs
