"""A probe's score, beside what random vectors, the majority class and a reference model reach."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller

import numpy as np
import torch

from wvbench.core import stats
from wvbench.core.devices import one_torch_thread, torch_device
from wvbench.core.lookup import Found, Lookup, Origin
from wvbench.core.progress import progress
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads
from wvbench.tasks.probes.encoding import Encoded, Inputs, as_whole_texts, inputs
from wvbench.tasks.probes.marking import Marker
from wvbench.tasks.probes.outcomes import SentenceOutcomes
from wvbench.tasks.probes.recipes import RECIPES, Recipe
from wvbench.tasks.probes.splits import OUTSIDE, Labelled
from wvbench.tasks.probes.training import Training
from wvbench.tasks.scores import RELIABLE_COVERAGE, SuiteResult

_MOST_DRAWS = 10  # each is a table in memory


def score(
    data: Labelled, task: str, lookup: Lookup, *, finetune: bool, reference: Lookup | None, device: str
) -> SuiteResult:
    protocol = lookup.protocol
    encoded = Encoded(data, tagged=task == "tagging")
    found, frozen = _seen_through(lookup, data, encoded)
    models = {"frozen": [frozen], "random": random_draws(encoded, found, protocol)}
    notes = []
    if finetune and _encodes_texts(lookup, encoded):
        finetune = False
        notes.append("an encoder has no table of words to fine-tune")
    if reference:
        known, mature = _seen_through(reference, data, encoded)
        models["reference"] = [mature]
        if (share := known.covered[encoded.test.tokens].mean()) < RELIABLE_COVERAGE:
            notes.append(f"the reference covers only {share:.0%} of the tokens, so its mark is unreliable")

    dev, test = (Marker(part, encoded.label_names, data.entities) for part in (encoded.dev, encoded.test))
    labels = _predictions(encoded, models, RECIPES[task], dev, protocol, finetune, torch_device(device))
    labels["majority"] = np.full((1, len(encoded.test.items)), np.bincount(encoded.train.labels).argmax())
    metrics, intervals = _summary(
        {name: test.figures(predicted, protocol) for name, predicted in labels.items()}
    )
    if data.entities:
        in_entity = np.array(encoded.label_names)[encoded.test.labels] != OUTSIDE
        metrics["entity_coverage"] = float(found.covered[encoded.test.tokens[in_entity]].mean())

    metric = next(iter(metrics))
    sources = found.sources[encoded.test.tokens]
    return SuiteResult.of(
        int(np.count_nonzero(sources)),
        len(sources),
        score=metrics[metric],
        interval=intervals[metric],
        metric=metric,
        metrics=metrics,
        intervals=intervals,
        stored_coverage=np.mean(sources == Origin.STORED),
        notes=notes,
        items=_outcomes(encoded, found, *test.outcomes(labels["frozen"]), metrics["majority"] or 0.0),
    )


def _encodes_texts(lookup: Lookup, encoded: Encoded) -> bool:
    return lookup.reads_text and not lookup.has_vocabulary and not encoded.tagged


def _seen_through(lookup: Lookup, data: Labelled, encoded: Encoded) -> tuple[Found, Inputs]:
    """Which tokens a model covers, and what the probe sees of it."""
    if not _encodes_texts(lookup, encoded):
        found = lookup.find(encoded.words)
        return found, inputs(encoded, found)
    whole = Encoded(as_whole_texts(data), tagged=False)
    texts = lookup.find_texts(whole.words, [])
    # A token is covered if a text that holds it is. Its vector only gives the random floor its shape.
    covered = np.bincount(encoded.tokens, texts.covered[whole.tokens][encoded.sentence_of]) > 0
    shapes = np.broadcast_to(covered[:, None].astype(np.float32), (len(covered), texts.vectors.shape[1]))
    tokens = Found(np.full(len(covered), -1), (covered * Origin.STORED).astype(np.uint8), shapes)
    return tokens, inputs(whole, texts)


def random_draws(encoded: Encoded, found: Found, protocol: Protocol) -> list[Inputs]:
    """Random vectors for each seed, since the luck of one draw moves a floor by a point or two."""
    noises = [
        np.random.default_rng([protocol.seed, 2, draw]) for draw in range(min(protocol.seeds, _MOST_DRAWS))
    ]
    return map_in_threads(partial(inputs, encoded, found), noises)


def _predictions(
    encoded: Encoded,
    models: dict[str, list[Inputs]],
    recipe: Recipe,
    dev: Marker,
    protocol: Protocol,
    finetune: bool,
    device: torch.device,
) -> dict[str, Array]:
    """Each model's test labels for each seed.

    Models train side by side on one thread each, so that the number of cores cannot change a sum.
    """
    rates = recipe.rates(len(encoded.train.items))
    tuning_rates = rates[len(rates) // 2 :] if finetune else []
    with (
        one_torch_thread(),
        torch.inference_mode(False),
        progress("Training probes", len(rates) + len(tuning_rates)) as advance,
    ):
        trainings = [Training(encoded, draws, recipe, dev, protocol, device) for draws in models.values()]
        labels = dict(zip(models, _train(trainings, rates, advance), strict=True))
        if finetune:
            trainings[0].unfreeze()
            [labels["finetuned"]] = _train(trainings[:1], tuning_rates, advance)
    return labels


def _train(trainings: list[Training], rates: list[float], advance: Callable[[], None]) -> list[Array]:
    for rate in rates:
        map_in_threads(methodcaller("epoch", rate), trainings)
        advance()
    return map_in_threads(Training.test, trainings)


def _summary(
    figures: dict[str, dict[str, Array]],
) -> tuple[dict[str, float | None], dict[str, stats.Interval | None]]:
    """Means over the seeds and their intervals, from each model's figures as `Marker.figures` gives them."""
    main = {model: next(iter(by_metric.values())) for model, by_metric in figures.items()}
    series = figures["frozen"] | {model: values for model, values in main.items() if model != "frozen"}
    series["lift"] = main["frozen"] - main["random"]
    for name, values in list(figures.get("finetuned", {}).items())[1:]:
        series[f"finetuned_{name}"] = values
    metrics = {name: stats.number(values[:, 0].mean()) for name, values in series.items()}
    for model, values in main.items():
        if model != "majority":
            spread = float(values[:, 0].std(ddof=1)) if len(values) > 1 else None
            metrics["sd" if model == "frozen" else f"{model}_sd"] = spread
    return metrics, {name: stats.interval(values[:, 1:].mean(axis=0)) for name, values in series.items()}


def _outcomes(encoded: Encoded, found: Found, hits: Array, trials: Array, chance: float) -> SentenceOutcomes:
    tested = np.unique(encoded.test.tokens)
    words = [encoded.words[number] for number in tested]
    return SentenceOutcomes(
        words=words, sources=found.sources[tested], hits=hits, trials=trials, chance=chance
    )
