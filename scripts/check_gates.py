"""Measure how the default gate, the ranking and the intervals behave, and print the tables of docs/gates.md.

python scripts/check_gates.py CORPUS GLOVE [--keep DIR]
"""

import argparse
import itertools
import tempfile
import warnings
from pathlib import Path

import numpy as np

import reference_models
import wvbench
from wvbench import Protocol, Result, Vectors
from wvbench.core import stats
from wvbench.core.stats import Array
from wvbench.formats import save
from wvbench.render.blocks import Table
from wvbench.render.exports import markdown_table
from wvbench.tasks.analogy.outcomes import AnalogyOutcomes

SEEDS = 8
RECIPE = {"dim": 100, "epochs": 3, "min_count": 5}
SIMULATIONS = 2000


def with_noise(vectors: Vectors, share: float, seed: int) -> Vectors:
    noise = np.random.default_rng(seed).normal(size=vectors.matrix.shape)
    scale = np.linalg.norm(vectors.matrix, axis=1) / np.linalg.norm(noise, axis=1)
    return Vectors(vectors.words, vectors.matrix + noise * share * scale[:, None])


def copies(vectors: Vectors, seed: int) -> dict[str, Vectors]:
    words, matrix, kept = vectors.words, vectors.matrix, int(len(vectors) * 0.6)
    step = np.abs(matrix).max() / 127
    return {
        "int8 rounding": Vectors(words, np.round(matrix / step) * step),
        "noise at 50% of the norm": with_noise(vectors, 0.5, seed),
        "rows shifted by one": Vectors(words, np.roll(matrix, 1, axis=0)),
        "the rarest 40% of words dropped": Vectors(words[:kept], matrix[:kept]),
    }


def alarms(corpus: Path, folder: Path, model: str) -> str:
    results: list[Result] = []
    raised: dict[str, list[bool]] = {}
    for seed in range(SEEDS):
        path = folder / f"{model}{seed}.npz"
        if not path.exists():
            save(reference_models.train(corpus, model=model, seed=seed, **RECIPE), path)
        vectors = wvbench.load(path)
        results.append(wvbench.evaluate(vectors))
        for change, copy in copies(vectors, seed).items():
            raised.setdefault(change, []).append(not wvbench.gate(copy, results[-1]))
    seeds = [not wvbench.gate(new, old) for new, old in itertools.permutations(results, 2)]
    rows = [
        [change, f"{sum(each)} of {len(each)}"] for change, each in {"another seed": seeds, **raised}.items()
    ]
    return markdown_table(Table("", ["Change", f"Alarms, {model}"], rows))


def without_hard_words(vectors: Vectors, name: str) -> Vectors:
    """Greedily drop the word that raises SimLex most for each pair that it costs, down to 71% coverage."""
    items = wvbench.evaluate(vectors, "simlex999").to_frame("simlex999")
    human, cosine = items.human.to_numpy(), items.cosine.to_numpy()
    words = sorted({*items.word1, *items.word2})
    uses = np.array([(items.word1 == word) | (items.word2 == word) for word in words])
    kept, dropped = items.covered.to_numpy().copy(), set()
    while True:
        cost = uses[:, kept].sum(axis=1)
        affordable = (cost > 0) & (kept.sum() - cost >= 0.71 * len(kept))
        if not affordable.any():
            break
        harm = uses[:, kept] @ -stats.spearman_influence(human[kept], cosine[kept]) / cost.clip(min=1)
        worst = int(np.where(affordable, harm, -np.inf).argmax())
        kept &= ~uses[worst]
        dropped.add(words[worst].lower())
    rows = [row for row, word in enumerate(vectors.words) if word not in dropped]
    return Vectors([vectors.words[row] for row in rows], vectors.matrix[rows], name=name)


def gaming(path: Path) -> str:
    glove = wvbench.load(path)
    honest = wvbench.evaluate(glove, "simlex999")
    rows = []
    for name, share in {"exact": 0, "noise at 50%": 0.5, "noise at 300%": 3}.items():
        gamed = wvbench.evaluate(without_hard_words(with_noise(glove, share, 0), name), "simlex999")
        comparison, scores = wvbench.compare([gamed, honest]), gamed["simlex999"]
        ranks = comparison.ranks["simlex999"]
        rows.append(
            [
                name,
                f"{scores.score:.3f} against {honest['simlex999'].score:.3f}",
                f"{scores.coverage:.1%}",
                f"{ranks[name]} against {ranks[glove.name]}",
                comparison.models[0],
                "passes" if wvbench.gate(gamed, honest) else "fails",
            ]
        )
    return markdown_table(Table("", ["Copy", "SimLex", "Coverage", "Rank", "Listed first", "Gate"], rows))


def similarity_hits(size: int, rho: float, random: np.random.Generator) -> float:
    """Normal scores have a known Spearman correlation."""
    truth, hits = 6 / np.pi * np.arcsin(rho / 2), 0
    for seed in range(SIMULATIONS):
        human, cosine = random.multivariate_normal([0, 0], [[1, rho], [rho, 1]], size).T
        counts = stats.resample_counts(size, Protocol(seed=seed))
        low, high = stats.interval(np.concatenate([stats.spearman(human, cosine, each) for each in counts]))
        hits += low <= truth <= high
    return hits / SIMULATIONS


def analogy_hits(google: AnalogyOutcomes, random: np.random.Generator) -> float:
    """On Google's questions, with new pairs each time, each easy or hard as an example and when asked."""
    example, asked = google.questions
    ease = random.normal(size=len(google.sections))[google.section]

    def draw() -> Array:
        as_example, when_asked = random.normal(size=(2, google.pairs.shape[1]))
        as_example = 0.6 * as_example + 0.4 * when_asked
        return ease + as_example[example] + 1.5 * when_asked[asked] + random.logistic(size=len(ease)) > 0

    truth, hits = np.mean([draw().mean() for _ in range(4000)]), 0
    for seed in range(SIMULATIONS):
        values = np.array([draw(), google.covered])
        low, high = stats.interval(stats.ratio(*sum(google.resampled_sums(values, Protocol(seed=seed)))))
        hits += low <= truth <= high
    return hits / SIMULATIONS


def intervals(path: Path) -> str:
    random = np.random.default_rng(0)
    hits = {
        f"similarity, {size} pairs": similarity_hits(size, rho, random)
        for size, rho in [(65, 0.7), (352, 0.6), (999, 0.3)]
    }
    hits["analogies, Google's structure"] = analogy_hits(
        wvbench.evaluate(path, "google")["google"].items, random
    )
    return markdown_table(
        Table(
            "",
            ["Simulation", "Intervals that hold the true value"],
            [[k, f"{v:.1%}"] for k, v in hits.items()],
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("glove", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which the trained seeds are kept for a rerun")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", wvbench.WvbenchWarning)
    with tempfile.TemporaryDirectory() as scratch:
        for model in "cbow", "skipgram":
            print(alarms(arguments.corpus, arguments.keep or Path(scratch), model), flush=True)
    print(gaming(arguments.glove), flush=True)
    print(intervals(arguments.glove))
