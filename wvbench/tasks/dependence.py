"""Which items depend on each other, so that a bootstrap draws them together."""

import numpy as np

from wvbench.core.stats import Array

FEWEST_CLUSTERS = 5  # fewer have too few distinct resamples to give an interval


def clusters_of(labels: Array) -> Array:
    """A number from 0 for each label. With too few labels, each item is a cluster of its own."""
    distinct, clusters = np.unique(labels, return_inverse=True)
    return clusters if len(distinct) >= FEWEST_CLUSTERS else np.arange(len(labels))


def clusters_by_shared_text(item: Array, text: Array) -> Array:
    """Put each item with the others around its most used text. The arrays list every use of a text.

    Joining all items that share any text would chain most of a thesaurus into one cluster.
    """
    order = np.lexsort((text, -np.bincount(text)[text], item))
    most_used = order[np.unique(item[order], return_index=True)[1]]
    return clusters_of(text[most_used])
