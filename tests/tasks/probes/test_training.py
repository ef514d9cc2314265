import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits
from torch.nn.functional import cross_entropy, gelu

from wvbench import Protocol
from wvbench.core.devices import one_torch_thread
from wvbench.core.lookup import Lookup
from wvbench.tasks.probes.encoding import Encoded, inputs
from wvbench.tasks.probes.marking import Marker
from wvbench.tasks.probes.network import Features
from wvbench.tasks.probes.recipes import RECIPES
from wvbench.tasks.probes.training import Training

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _one_thread():
    with one_torch_thread(), threadpool_limits(1):
        yield


def prepared(suite, vectors):
    encoded = Encoded(suite.data, suite.about.task == "tagging")
    seen = inputs(encoded, Lookup(vectors, Protocol()).find(encoded.words))
    dev = Marker(encoded.dev, encoded.label_names, suite.data.entities)
    training = Training(encoded, [seen], RECIPES[suite.about.task], dev, Protocol(seeds=2), CPU)
    return encoded, seen, dev, training


def test_one_member_of_the_batch_trains_as_it_would_alone_with_torchs_adam(toy_suites, toy_vectors):
    encoded, seen, _, training = prepared(toy_suites[1], toy_vectors)
    seed, point, network, recipe = 1, 2, training.network, RECIPES["tagging"]
    weights, biases = (
        [layer[seed, point].detach().clone().requires_grad_() for layer in layers]
        for layers in (network.weights, network.biases)
    )
    random = np.random.default_rng()
    random.bit_generator.state = training._seeds[seed].bit_generator.state
    groups = [{"params": weights, "weight_decay": recipe.penalties[point]}, {"params": biases}]
    adam = torch.optim.Adam(groups, lr=0.01, eps=1e-6)
    features, labels = torch.tensor(seen.table[seen.slots]).flatten(1), torch.tensor(encoded.train.labels)
    batch = recipe.batch_size(len(labels))
    for items in torch.tensor(random.permutation(len(labels))).split(batch):
        adam.zero_grad()
        logits = weights[1] @ gelu(weights[0] @ features[items].T + biases[0]) + biases[1]
        (cross_entropy(logits.T, labels[items], reduction="sum") / batch).backward()
        adam.step()

    training.epoch(0.01)
    for alone, batched in zip(weights + biases, network.weights + network.biases, strict=True):
        torch.testing.assert_close(batched[seed, point], alone, atol=1e-5, rtol=0)


def test_each_seed_keeps_its_best_epoch_and_grid_point_on_dev(toy_suites, toy_vectors):
    encoded, _, dev, training = prepared(toy_suites[1], toy_vectors)
    scores = []
    for rate in (0.03, 0.03, 100):  # the last epoch ruins the classifiers
        training.epoch(rate)
        scores.append(dev.score(training.predict(training.network, encoded.dev)))
    kept = dev.score(training.predict(training.best, encoded.dev))[:, 0]
    assert kept.tolist() == np.max(scores, axis=(0, 2)).tolist()
    assert (kept > scores[-1].max(axis=1)).all()


@pytest.mark.parametrize("suite", [0, 1])
def test_fine_tuning_starts_from_the_frozen_features(toy_suites, toy_vectors, suite):
    features = Features([prepared(toy_suites[suite], toy_vectors)[1]], CPU)
    items = torch.arange(20).view(2, 10)
    tuned = features.tuned(items, features.table.repeat(2, 3, 1, 1))[0]
    torch.testing.assert_close(tuned, features.frozen(items).expand_as(tuned))
