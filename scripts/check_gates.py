"""Measure how the default gate, the ranking and the intervals behave, and print the tables of docs/gates.md.

python scripts/check_gates.py CORPUS GLOVE [--keep DIR] [--only PART...]
"""

import argparse
import itertools
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import reference_models
import wvbench
from wvbench import GateReport, Protocol, Result, Vectors
from wvbench.core import stats
from wvbench.core.stats import Array
from wvbench.render.blocks import Table
from wvbench.render.exports import markdown_table
from wvbench.results.fingerprint import Fingerprint
from wvbench.tasks.analogy.outcomes import AnalogyOutcomes
from wvbench.tasks.context.suite import load_heldout

SEEDS = 8
SIMULATIONS = 2000
SMALL_SUITES = 40
FAMILIES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "skip-gram": ("seed", SEEDS, {}),
    "CBOW": ("cbow", 3, {"model": "cbow"}),
    "gensim": ("gensim", 2, {"text": "slice-a", "trainer": "gensim"}),
    "300 dimensions": ("wide", 2, {"text": "slice-a", "dim": 300}),
    "product ids": ("products", 4, {"text": "baskets", "dim": 50, "sample": 0}),
}
"""The prefix of the files, the number of seeds and the recipe."""
RECIPES: dict[str, dict[str, Any]] = {
    **{
        f"{prefix}{seed}": recipe | {"seed": seed}
        for prefix, count, recipe in FAMILIES.values()
        for seed in range(count)
    },
    "2-epochs": {"seed": 8, "epochs": 2},
    "1-epoch": {"seed": 9, "epochs": 1},
    "75-percent": {"seed": 10, "fraction": 0.75},
    "slice-a": {"seed": 11, "text": "slice-a"},
    "slice-b": {"seed": 12, "text": "slice-b"},
    "gensim-slice-b": {"seed": 3, "text": "slice-b", "trainer": "gensim"},
    "products-1-epoch": {"seed": 4, "text": "baskets", "dim": 50, "sample": 0, "epochs": 1},
}


def seeds_of(family: str) -> list[str]:
    prefix, count, _ = FAMILIES[family]
    return [f"{prefix}{seed}" for seed in range(count)]


def train_gensim(text: Path, path: Path, **recipe: Any) -> None:
    """Skip-gram with gensim's defaults, as many in-house models are made."""
    from gensim.models import Word2Vec

    model = Word2Vec(corpus_file=str(text), sg=1, workers=1, **recipe)
    model.wv.save_word2vec_format(str(path), binary=True)


class Models:
    """Texts and trained models, each made once and kept in a folder."""

    def __init__(self, corpus: Path, folder: Path) -> None:
        self.corpus, self.folder = corpus, folder
        self.result, self.heldout = cache(self._result), cache(self._heldout)

    def text(self, name: str) -> Path:
        path = self.folder / f"{name}.txt"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(self._lines(name)), "utf-8")
        return path

    def _lines(self, name: str) -> Iterator[str]:
        if name.startswith("baskets"):
            yield from baskets(*((200_000, 1) if name == "baskets" else (20_000, 2)))
            return
        is_kept = {
            "train": lambda line: line % 50 != 0,
            "heldout": lambda line: line % 50 == 0,
            "slice-a": lambda line: line % 30 < 10,
            "slice-b": lambda line: 1 <= line % 30 < 11,
        }[name]
        with (self.text("train") if name.startswith("slice") else self.corpus).open(encoding="utf-8") as file:
            yield from (line for number, line in enumerate(file, 1) if is_kept(number))

    def vectors(self, name: str) -> Vectors:
        path, recipe = self.folder / f"{name}.bin", {"epochs": 3, "text": "train"} | RECIPES[name]
        if not path.exists():
            train = train_gensim if recipe.pop("trainer", None) == "gensim" else reference_models.train
            train(self.text(recipe.pop("text")), path, **recipe)
        return wvbench.load(path)

    def _heldout(self, name: str) -> Any:
        return load_heldout(self.text(name))

    def _result(self, name: str, heldout: str | None = None) -> Result:
        if heldout is None:
            return wvbench.evaluate(self.vectors(name))
        return wvbench.evaluate(self.vectors(name), self.heldout(heldout))


def baskets(count: int, seed: int) -> Iterator[str]:
    """Sequences of 10,000 product ids. Each stays in one of 500 categories, but for one product in five."""
    random, popularity = np.random.default_rng(seed), 1 / np.arange(1, 21)
    categories = random.integers(500, size=(count, 1)).repeat(8, axis=1)
    categories = np.where(
        random.random(categories.shape) < 0.2, random.integers(500, size=(count, 8)), categories
    )
    for products in 20 * categories + random.choice(20, categories.shape, p=popularity / popularity.sum()):
        yield " ".join(f"sku{product:05}" for product in products) + "\n"


def alarms(reports: Iterable[GateReport]) -> str:
    failed = [not report for report in reports]
    return f"{sum(failed)} of {len(failed)}"


def between(results: list[Result]) -> Iterator[GateReport]:
    return (wvbench.gate(new, old) for new, old in itertools.permutations(results, 2))


def table(headers: list[str], rows: list[list[str]]) -> str:
    return markdown_table(Table("", headers, rows))


def with_noise(vectors: Vectors, share: float, seed: int) -> Vectors:
    noise = np.random.default_rng(seed).normal(size=vectors.matrix.shape)
    scale = np.linalg.norm(vectors.matrix, axis=1) / np.linalg.norm(noise, axis=1)
    return Vectors(vectors.words, vectors.matrix + noise * share * scale[:, None])


def shuffled(vectors: Vectors, rows: Array, seed: int) -> Vectors:
    matrix = vectors.matrix.copy()
    matrix[rows] = matrix[np.random.default_rng(seed).permutation(rows)]
    return Vectors(vectors.words, matrix)


def shuffles(vectors: Vectors, share: float, seed: int) -> Iterator[Vectors]:
    """The first rows, a block in the middle, the last rows, and scattered ones."""
    random, count = np.random.default_rng(seed), int(share * len(vectors))
    for start in 0, random.integers(len(vectors) - count), len(vectors) - count:
        yield shuffled(vectors, np.arange(start, start + count), seed)
    yield shuffled(vectors, random.choice(len(vectors), count, replace=False), seed)


def copies(vectors: Vectors, result: Result, seed: int) -> Iterator[tuple[str, Vectors]]:
    words, matrix, random = vectors.words, vectors.matrix, np.random.default_rng(seed)

    def only(rows: Array) -> Vectors:
        return Vectors([words[row] for row in rows], matrix[rows])

    step, order, rows = np.abs(matrix).max() / 127, random.permutation(len(words)), np.arange(len(words))
    in_suites = {word.lower() for scores in result.suites.values() for word in scores.items.words}
    yield "int8 rounding", Vectors(words, np.round(matrix / step) * step)
    yield "a rotated copy", Vectors(words, matrix @ np.linalg.qr(random.normal(size=(vectors.dim,) * 2)).Q)
    yield "a reordered copy", only(order)
    yield "noise at 50% of the norm", with_noise(vectors, 0.5, seed)
    yield "rows shifted by one", Vectors(words, np.roll(matrix, 1, axis=0))
    outside = np.flatnonzero([word.lower() not in in_suites for word in words])
    yield "every row outside the suites shuffled", shuffled(vectors, outside, seed)
    yield "cut to the first quarter", only(rows[: len(rows) // 4])
    yield "a tenth of the words deleted", only(np.sort(order[len(order) // 10 :]))
    yield "the last 5% of rows zeroed", Vectors(words, matrix * (rows < 0.95 * len(rows))[:, None])


def damage(models: Models, glove: Path) -> str:
    """The default gate on seeds, and on changed copies against their originals."""
    first = wvbench.load(glove)
    families = {family: seeds_of(family) for family in ("skip-gram", "CBOW", "gensim", "product ids")}
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for family, names in families.items():
        cells["another seed"][family] = alarms(between([models.result(name) for name in names]))
    for family, names in {
        "skip-gram": ["slice-a", "slice-b"],
        "gensim": ["gensim0", "gensim-slice-b"],
    }.items():
        cells["a retrain on an overlapping slice"][family] = alarms(between(list(map(models.result, names))))
    originals = {family: models.vectors(names[0]) for family, names in families.items()}
    originals["GloVe"] = Vectors(first.words[:100_000], first.matrix[:100_000])
    for seed, (family, vectors) in enumerate(originals.items()):
        baseline = wvbench.evaluate(vectors)
        for change, copy in copies(vectors, baseline, seed):
            cells[change][family] = "passes" if wvbench.gate(copy, baseline) else "fails"
    rows = [[change, *(found.get(family, "") for family in originals)] for change, found in cells.items()]
    return table(["Change", *originals], rows)


def scrambling(models: Models, glove: Path) -> str:
    """The vocabulary's checks alone, on a seed with some rows shuffled against another seed."""

    def only_vocabulary(vectors: Vectors, like: Result) -> Result:
        # The suites keep the baseline's outcomes, so that they cannot catch the damage.
        return like.model_copy(
            update={"model": like.model.model_copy(update={"fingerprint": Fingerprint.of(vectors)})}
        )

    rows, template = [], models.result("seed0").only(["rg65"])
    for family in FAMILIES:
        names, reports = seeds_of(family), defaultdict(list)
        for seed, name in enumerate(names):
            # A prefix changes which words are sampled, so that each seed is a trial of its own.
            old, new = (models.vectors(model) for model in (names[seed - 1], name))
            old, new = (Vectors([f"{seed}{word}" for word in model], model.matrix) for model in (old, new))
            baseline = only_vocabulary(old, template)
            for share in 0, 0.01, 0.02:
                for copy in shuffles(new, share, seed) if share else [new]:
                    reports[share].append(wvbench.gate(only_vocabulary(copy, baseline), baseline))
        most = max(
            check.value for report in reports[0] for check in report.checks if check.subject == "scrambled"
        )
        rows.append([family, f"{most:.2%}", *map(alarms, reports.values())])
    return table(["Model", "Most between seeds", "Nothing shuffled", "1% shuffled", "2% shuffled"], rows)


def heldout(models: Models, glove: Path) -> str:
    """The gate with the held-out suite as its only one."""

    def on_heldout(pairs: Iterable[tuple[str, ...]], text: str) -> list[str]:
        checks = [
            check
            for new, old in pairs
            for check in wvbench.gate(models.result(new, text), models.result(old, text)).checks
            if (check.suite, check.rule) == ("heldout", "change from baseline")
        ]
        changes = [check.value for check in checks]
        failed = sum(not check.passed for check in checks)
        return [f"{min(changes):+.4f} to {max(changes):+.4f}", f"{failed} of {len(checks)}"]

    seeds, products = seeds_of("skip-gram"), seeds_of("product ids")
    cases = {
        "another seed": (itertools.permutations(seeds, 2), "heldout"),
        "2 epochs against 3": (itertools.product(["2-epochs"], seeds), "heldout"),
        "1 epoch against 3": (itertools.product(["1-epoch"], seeds), "heldout"),
        "75% of the text": (itertools.product(["75-percent"], seeds), "heldout"),
        "CBOW, another seed": (itertools.permutations(seeds_of("CBOW"), 2), "heldout"),
        "gensim, another seed": (itertools.permutations(seeds_of("gensim"), 2), "heldout"),
        "product ids, another seed": (itertools.permutations(products, 2), "baskets-heldout"),
        "product ids, 1 epoch against 3": (
            itertools.product(["products-1-epoch"], products),
            "baskets-heldout",
        ),
    }
    rows = [[change, *on_heldout(*case)] for change, case in cases.items()]
    return table(["Change", "Change in AUC", "Alarms"], rows)


def small_suites(models: Models, glove: Path) -> str:
    """The suite's own rule, on pairs drawn from MEN and on RG-65. Each draw has its own noise and seeds."""
    random, men = np.random.default_rng(0), models.result("seed0").to_frame("men").query("covered")
    rg65 = models.result("seed0").to_frame("rg65")
    words = sorted({word for items in (men, rg65) for word in [*items.word1, *items.word2]})
    tables = map(models.vectors, seeds_of("skip-gram"))
    seeds = [Vectors(words, [vectors[word] for word in words]) for vectors in tables]
    orders = list(itertools.permutations(range(SEEDS), 2))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, items, size in [("20 pairs", men, 20), ("50 pairs", men, 50), ("RG-65", rg65, 65)]:
            reports = defaultdict(list)
            for draw, (new, old) in enumerate(orders):
                path = Path(scratch, "pairs.csv")
                items.sample(size, random_state=draw)[["word1", "word2", "human"]].to_csv(path, index=False)
                rules = {"suites": wvbench.load_suites(path, task="similarity"), "new_model": True}
                reports["seeds"].append(wvbench.gate(seeds[new], seeds[old], **rules))
                if draw < SMALL_SUITES:
                    noise = Vectors(words, random.normal(size=seeds[old].matrix.shape))
                    reports["noise"].append(wvbench.gate(noise, seeds[old], **rules))
            rows.append([name, *map(alarms, reports.values())])
    return table(["Suite", "Alarms, another seed", "Alarms, noise"], rows)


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


def gaming(models: Models, path: Path) -> str:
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
                comparison.winner or "none",
                "passes" if wvbench.gate(gamed, honest) else "fails",
            ]
        )
    return table(["Copy", "SimLex", "Coverage", "Rank", "Winner", "Gate"], rows)


def similarity_hits(size: int, rho: float, random: np.random.Generator) -> float:
    """Normal scores have a known Spearman correlation."""
    truth, hits = 6 / np.pi * np.arcsin(rho / 2), 0
    for seed in range(SIMULATIONS):
        human, cosine = random.multivariate_normal([0, 0], [[1, rho], [rho, 1]], size).T
        counts = stats.resample_counts(size, Protocol(seed=seed))
        low, high = stats.interval(np.concatenate([stats.spearman(human, cosine, drawn) for drawn in counts]))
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


def intervals(models: Models, path: Path) -> str:
    random = np.random.default_rng(0)
    hits = {
        f"similarity, {size} pairs": similarity_hits(size, rho, random)
        for size, rho in [(65, 0.7), (352, 0.6), (999, 0.3)]
    }
    hits["analogies, Google's structure"] = analogy_hits(
        wvbench.evaluate(path, "google")["google"].items, random
    )
    rows = [[simulation, f"{share:.1%}"] for simulation, share in hits.items()]
    return table(["Simulation", "Intervals that hold the true value"], rows)


PARTS = {part.__name__: part for part in [damage, scrambling, heldout, small_suites, gaming, intervals]}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("glove", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which trained models are kept and reused")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the tables to print")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", wvbench.WvbenchWarning)
    with tempfile.TemporaryDirectory() as scratch:
        trained = Models(arguments.corpus, arguments.keep or Path(scratch))
        for name in arguments.only:
            print(PARTS[name](trained, arguments.glove), flush=True)
