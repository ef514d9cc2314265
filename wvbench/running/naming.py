"""From what a user lists (vectors, saved results, folders of either) to models with distinct names."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, zip_longest
from pathlib import Path
from typing import Any

from wvbench import formats
from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.results import Result
from wvbench.running.models import Model, ModelLike

Models = ModelLike | Iterable[ModelLike] | Mapping[str, ModelLike]


def gather(
    listed: Models, reading: Mapping[str, Any], problems: list[WvbenchError] | None = None
) -> list[Model]:
    """A dict gives its own names. A result that cannot be read raises, or is added to `problems` if given."""
    if isinstance(listed, Mapping):
        return [replace(one_model(source, reading), name=str(name)) for name, source in listed.items()]
    several = isinstance(listed, Iterable) and not isinstance(listed, str | Vectors | Result)
    sources: Any = listed if several else [listed]
    found: list[tuple[Model, str | None]] = []
    for source in sources if reading.get("member") else _expanded(sources):
        try:
            found += [(model, Model(source).address) for model in _models_in(source, reading)]
        except WvbenchError as error:
            if problems is None:
                raise
            problems.append(error)
    return _distinctly_named(found)


def one_model(source: ModelLike, reading: Mapping[str, Any]) -> Model:
    models = gather([source], reading)
    if len(models) != 1:
        raise WvbenchError(f"{source}: holds {len(models)} models where one is needed")
    return models[0]


def _expanded(sources: Iterable[ModelLike]) -> Iterator[ModelLike]:
    for source in sources:
        address = Model(source).address
        if address == "":
            raise WvbenchError("an input's name is empty; is a variable not set?")
        if address is None or not Path(address).is_dir():
            yield source
            continue
        folder = Path(address)
        models = formats.find_models(folder)
        if models != [folder]:
            models = sorted(models + [path for path in folder.glob("[!.]*.json") if Result.found_at(path)])
        if not models:
            raise WvbenchError(f"{source}: the folder holds no vectors and no results")
        yield from models


def _models_in(source: ModelLike, reading: Mapping[str, Any]) -> list[Model]:
    if isinstance(source, Result):
        return [Model(source, source.model.name)]
    if not isinstance(source, str | os.PathLike):
        return [Model(source, getattr(source, "name", "vectors"))]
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
