"""Which items depend on each other, so that a bootstrap draws them together."""

import numpy as np

from wvbench.core.stats import MIN_ITEMS, Array
from wvbench.tasks.means import MeanOutcomes

FEWEST_GROUPS = 8


class GroupedOutcomes(MeanOutcomes):
    """Items in groups. A group's mean varies more smoothly than one item does, so fewer groups will do."""

    def independent_items(self, among: Array) -> int:
        groups = super().independent_items(among)
        return max(groups, MIN_ITEMS) if groups >= FEWEST_GROUPS and among.sum() >= 3 * groups else groups


def clusters_of(labels: Array, fewest: int = MIN_ITEMS) -> Array:
    """A number from 0 for each label. With too few labels to resample, each item is a cluster of its own."""
    distinct, clusters = np.unique(labels, return_inverse=True)
    return clusters if len(distinct) >= fewest else np.arange(len(labels))


def clusters_by_shared_text(item: Array, text: Array) -> Array:
    """Put each item with the others around its most used text. The arrays list every use of a text.

    Joining all items that share any text would chain most of a thesaurus into one cluster.
    """
    order = np.lexsort((text, -np.bincount(text)[text], item))
    most_used = order[np.unique(item[order], return_index=True)[1]]
    return clusters_of(text[most_used])
