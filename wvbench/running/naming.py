"""From what a user lists (vectors, saved results, folders of either) to models with distinct names."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, zip_longest
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.io.addresses import split_name
from wvbench.io.outputs import is_within
from wvbench.results import Result
from wvbench.running.adapters import name_of
from wvbench.running.models import Model, ModelLike

Models = ModelLike | Iterable[ModelLike] | Mapping[str, ModelLike]


def gather(
    listed: Models,
    reading: Mapping[str, Any],
    problems: list[WvbenchError] | None = None,
    outputs: Iterable[Path | None] = (),
) -> list[Model]:
    """A dict gives its own names, and so does NAME=PATH.

    A result that cannot be read raises, or is added to `problems` if given. `outputs` are as for `entries`.
    """
    if isinstance(listed, Mapping):
        return [replace(one_model(source, reading), name=str(name)) for name, source in listed.items()]
    # A string and an encoder can be iterated too, and both have `encode`.
    is_one = isinstance(listed, Vectors | Result) or hasattr(listed, "encode")
    sources: Any = listed if isinstance(listed, Iterable) and not is_one else [listed]
    named = [split_name(source) if isinstance(source, str) else (None, source) for source in sources]
    for given, times in Counter(name for name, _ in named if name).items():
        if times > 1:
            raise WvbenchError(f"the name {given!r} is given to {times} inputs")
    found: list[tuple[Model, str | None]] = []
    for name, source in named:
        in_source: list[tuple[Model, str | None]] = []
        for entry in [source] if reading.get("member") else _expanded(source, outputs):
            try:
                in_source += [(model, Model(entry).address) for model in _models_in(entry, reading)]
            except WvbenchError as error:
                if problems is None:
                    raise
                problems.append(error)
        found += _called(name, in_source) if name else in_source
    return _distinctly_named(found)


def entries(folder: Path, outputs: Iterable[Path | None] = ()) -> list[Path]:
    """The folder if it is one model, or else the models and results in it.

    A run's own `outputs` from last time are left out: those that hold only results of these very models.
    """
    models = formats.find_models(folder)
    if models == [folder]:
        return models
    names = {formats.model_name(model) for model in models} | {model.name for model in models}

    def is_rewritten(path: Path) -> bool:
        with suppress(WvbenchError):
            if any(output and is_within(path, output) for output in outputs):
                return all(result.model.name in names for result in Result.load_all(path))
        return False

    results = [path for path in folder.glob("[!.]*.json") if Result.found_at(path) and not is_rewritten(path)]
    return sorted(models + results)


def one_model(source: ModelLike, reading: Mapping[str, Any]) -> Model:
    models = gather([source], reading)
    if len(models) != 1:
        raise WvbenchError(f"{source}: holds {len(models)} models where one is needed")
    return models[0]


def _called(name: str, found: list[tuple[Model, str | None]]) -> list[tuple[Model, str | None]]:
    """Several models under one name keep their own after it. Their paths no longer tell them apart."""
    return [
        (replace(model, name=f"{name}/{model.name}" if len(found) > 1 else name), None) for model, _ in found
    ]


def _expanded(source: ModelLike, outputs: Iterable[Path | None]) -> Sequence[ModelLike]:
    address = Model(source).address
    if address == "":
        raise WvbenchError("an input's name is empty; is a variable not set?")
    if address is None or not Path(address).is_dir():
        return [source]
    if not (found := entries(Path(address), outputs)):
        raise WvbenchError(f"{source}: the folder holds no vectors and no results")
    return found


def _models_in(source: ModelLike, reading: Mapping[str, Any]) -> list[Model]:
    if isinstance(source, Result):
        return [Model(source, source.model.name)]
    if not isinstance(source, str | os.PathLike):
        return [Model(source, name_of(source))]
    if Path(source).suffix.lower() == ".json" or Result.found_at(Path(source)):
        return [Model(result, result.model.name) for result in Result.load_all(source)]
    return [Model(source, formats.model_name(reading.get("member") or source), reading)]


def _distinctly_named(found: list[tuple[Model, str | None]]) -> list[Model]:
    """Models that share a name are told apart by the parts of their paths that differ, or else by number."""
    names = [model.name for model, _ in found]
    for name in [name for name, times in Counter(names).items() if times > 1]:
        paths = {
            place: Path(address).absolute().parts
            for place, (model, address) in enumerate(found)
            if model.name == name and address
        }
        if len(set(paths.values())) > 1:
            shared = next(
                (depth for depth, parts in enumerate(zip_longest(*paths.values())) if len(set(parts)) > 1)
            )
            for place, parts in paths.items():
                names[place] = Path(*parts[shared:]).as_posix().removesuffix(".json")
    models: dict[str, Model] = {}
    for name, (model, _) in zip(names, found, strict=True):
        candidates = chain([name], (f"{name} ({number})" for number in count(2)))
        free = next(candidate for candidate in candidates if candidate not in models)
        models[free] = replace(model, name=free)
    return list(models.values())
