"""Categorisation: do the words of one category fall into one cluster?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.io.tables import Role
from wvbench.io.tables import Table as File
from wvbench.render import figures
from wvbench.render.blocks import Table
from wvbench.tasks import columns
from wvbench.tasks.categorisation.ward import ward_clusters
from wvbench.tasks.dependence import FEWEST_GROUPS, GroupedOutcomes, clusters_of
from wvbench.tasks.labels import usual_spellings
from wvbench.tasks.needs import numbered
from wvbench.tasks.packing import Integers
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Heading, Mistakes, Task, TaskOptions

MAX_WORDS = 100_000
_SHUFFLES = 100
_UNPLACED = -1

Members = list[dict[str, str]]


class CategoryOutcomes(GroupedOutcomes):
    """An item is a word. Its value is 1 if its category is the largest in its cluster."""

    inputs: Integers
    categories: list[str]
    category: Integers
    placed_with: Integers
    """The largest category in each word's cluster, or -1 for a word that is in none."""

    def columns(self) -> dict[str, Any]:
        names = np.array([*self.categories, ""], object)
        return {
            "word": np.array(self.words, object)[self.inputs[0]],
            "category": names[self.category],
            "placed_with": names[self.placed_with],
            "covered": self.covered,
        }


class Categorisation(Task):
    name = "categorisation"
    roles = {"word": Role("word term|concept|lemma"), "category": Role("category class|group|cluster")}
    metrics = {"purity": Metric(label="purity", margin=0.05), "chance": Metric(label="chance")}
    Outcomes = CategoryOutcomes
    marks = {"chance": "shuffled labels"}
    heading = Heading(
        "categorisation",
        "Categorisation",
        "The purity of Ward's clusters. Chance is the purity of the same clusters with the labels shuffled.",
    )

    def read(self, tables: list[File], suite: Suite) -> Members:
        rows: Members = super().read(tables, suite)
        for table in tables:
            columns.refuse_line_breaks(table)
        spellings = usual_spellings(row["category"] for row in rows)
        for row in rows:
            row["category"] = spellings[row["category"]]
        words, categories = (len({row[role] for row in rows}) for role in self.roles)
        if len(rows) > MAX_WORDS:
            raise WvbenchError(f"{tables[0].origin}: has {len(rows):,} words, and the limit is {MAX_WORDS:,}")
        if not 1 < categories < words:
            raise WvbenchError(
                f"{tables[0].origin}: clustering needs two or more categories and more words than that, "
                f"and it has {categories:,} and {words:,}; to name the columns, pass "
                f"{option('columns.word=NAME_OR_NUMBER')}"
            )
        return rows

    def score(self, data: Members, lookup: Lookup, options: TaskOptions) -> SuiteResult:
        words, word = numbered(row["word"] for row in data)
        categories, category = numbered(row["category"] for row in data)
        found, seed = lookup.find(words), lookup.protocol.seed
        placed = np.asarray(found.vectors.any(axis=1))[word]
        placed_with, chance = np.full(len(data), _UNPLACED), None
        if placed.any():
            cluster = ward_clusters(found.unit_vectors[word[placed]], len(np.unique(category[placed])))
            placed_with[placed] = _largest_categories(cluster, category[placed])
            chance = _shuffled_purity(cluster, category[placed], seed)
        items = CategoryOutcomes(
            words=words,
            sources=found.sources,
            inputs=word[None],
            values=placed_with == category,
            is_covered=found.covered[word],
            # When two categories merge, all the words of one are lost at once.
            cluster=clusters_of(category, FEWEST_GROUPS),
            chance=_shuffled_purity(category, category, seed),
            categories=categories,
            category=category,
            placed_with=placed_with,
        )
        scores = items.summary("purity", lookup.protocol)
        scores.metrics["chance"] = chance
        return scores

    def words(self, data: Members) -> list[str]:
        return super().words([row["word"] for row in data])

    def tables(self, suite: str, by_model: Mapping[str, SuiteResult]) -> Iterator[Table]:
        yield self.metrics_table(suite, "model", by_model)

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        assert isinstance(scores.items, CategoryOutcomes)
        misplaced = defaultdict(list)
        for word, category, placed_with, is_covered in zip(*scores.items.columns().values(), strict=True):
            if is_covered and placed_with != category:
                misplaced[category, placed_with].append(word)
        worst = Counter({mixed: len(words) for mixed, words in misplaced.items()}).most_common(count)
        rows = [[suite, *mixed, f"{size:,}", figures.listed(misplaced[mixed])] for mixed, size in worst]
        records = [
            {"category": category, "placed_with": placed_with, "words": misplaced[category, placed_with]}
            for (category, placed_with), _ in worst
        ]
        headers = ["suite", "category", "placed with", ">words", "examples"]
        return Mistakes(Table("Categories that are mixed up most", headers, rows), {"confusions": records})


def _largest_categories(cluster: Array, category: Array) -> Array:
    """For each word, the largest category in its cluster."""
    stride = category.max() + 1
    cells, sizes = np.unique(cluster * stride + category, return_counts=True)
    cell_cluster, cell_category = np.divmod(cells[np.argsort(-sizes, kind="stable")], stride)
    return np.asarray(cell_category[np.unique(cell_cluster, return_index=True)[1]][cluster])


def _shuffled_purity(cluster: Array, category: Array, seed: int) -> float:
    random = np.random.default_rng(seed)
    shuffles = (random.permutation(category) for _ in range(_SHUFFLES))
    return float(np.mean([np.mean(_largest_categories(cluster, labels) == labels) for labels in shuffles]))
