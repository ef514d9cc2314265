"""The probe suites beside the same protocol in scikit-learn.

With --bench-data and the suites' files in WVBENCH_DATA, these are the built-in probes on real vectors.
"""

import copy
import os

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import wvbench
from wvbench.core.lookup import Lookup
from wvbench.tasks.probes.encoding import Encoded, inputs
from wvbench.tasks.probes.marking import Marker
from wvbench.tasks.probes.recipes import RECIPES
from wvbench.tasks.probes.scoring import random_draws

PROTOCOL = wvbench.Protocol()


def synthetic(folder, dim):
    """Vectors, and a set of each task whose labels follow their first dimension."""
    random = np.random.default_rng(0)
    matrix = random.standard_normal((3000, dim))
    texts, tags = ["text,label"], []
    for row in random.integers(len(matrix), size=(2000, 15)):
        texts.append(" ".join(f"w{word}" for word in row) + f",{matrix[row, 0].sum() > 0}")
        tags += [f"w{word} {'B-X' if matrix[word, 0] > 1 else 'O'}" for word in row] + [""]
    (folder / "texts.csv").write_text("\n".join(texts))
    (folder / "tags.conll").write_text("\n".join(tags))
    vectors = wvbench.Vectors([f"w{word}" for word in range(len(matrix))], matrix)
    return vectors, wvbench.load_suites([folder / "texts.csv", folder / "tags.conll"])


def scikit_learn_scores(suite, lookup):
    """The score and its random floor. Features and marking are ours, so only the training differs."""
    encoded = Encoded(suite.data, suite.about.task == "tagging")
    found = lookup.find(encoded.words)
    own = [features(encoded, inputs(encoded, found))] * PROTOCOL.seeds
    noise = (features(encoded, draw) for draw in random_draws(encoded, found, PROTOCOL))
    return [
        np.mean([search(suite, encoded, seed, *it) for seed, it in enumerate(each)]) for each in (own, noise)
    ]


def features(encoded, seen):
    pooled, parts = seen.pooled(), (encoded.train, encoded.dev, encoded.test)
    return [pooled[seen.slots[part.items]].reshape(len(part.items), -1) for part in parts]


def search(suite, encoded, seed, train, dev, test):
    """The same layers, grid, batches, epochs and choice on dev. It lacks GELU, and takes the cheaper ReLU."""
    recipe = RECIPES[suite.about.task]
    on_dev, on_test = (
        Marker(it, encoded.label_names, suite.data.entities) for it in (encoded.dev, encoded.test)
    )
    batch, best_score, best = recipe.batch_size(len(train)), -1, None
    for penalty in recipe.penalties:
        model = MLPClassifier(
            recipe.layers(encoded.classes),
            alpha=penalty * batch,
            batch_size=batch,
            learning_rate_init=recipe.rate,
            random_state=np.random.RandomState(seed),
        )
        for epoch, rate in enumerate(recipe.rates(len(train))):
            if epoch:
                model._optimizer.learning_rate_init = rate  # its Adam has no public schedule
            model.partial_fit(train, encoded.train.labels, classes=range(encoded.classes))
            if (score := on_dev.score(model.predict(dev))) >= best_score:
                best_score, best = score, copy.deepcopy(model)
    return on_test.score(best.predict(test))


@pytest.mark.parametrize(
    ("name", "dim"), [("glove.6B.50d.txt", 50), ("en_core_web_lg", 300)], ids=["50d", "300d"]
)
def test_probes(race, bench_data, tmp_path, name, dim):
    if bench_data and os.environ.get("WVBENCH_DATA"):
        vectors, suites = wvbench.load(bench_data / name), wvbench.load_suites("probes")
    else:
        vectors, suites = synthetic(tmp_path, dim)
    scores = {}

    def ours():
        result = wvbench.evaluate(vectors, suites, PROTOCOL)
        scores["ours"] = {key: (it.score, it.metrics["random"]) for key, it in result.suites.items()}

    def theirs():
        lookup = Lookup(vectors, PROTOCOL)
        scores["scikit-learn"] = {suite.name: scikit_learn_scores(suite, lookup) for suite in suites}

    def note():
        return "; ".join(
            f"{who}: "
            + ", ".join(f"{key} {score:.3f} (random {floor:.3f})" for key, (score, floor) in it.items())
            for who, it in scores.items()
        )

    race(f"probes with random floors, {dim} dimensions", ours, {"scikit-learn": theirs}, rounds=1, note=note)
    for key, (score, floor) in scores["ours"].items():
        assert floor < score > scores["scikit-learn"][key][0] - 0.05
