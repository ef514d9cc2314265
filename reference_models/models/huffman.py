"""A Huffman tree over the vocabulary, in which frequent words have short paths."""

import numpy as np
from numpy.typing import NDArray


def huffman_paths(
    weights: NDArray[np.float64],
) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.int64]]:
    """Every word's path from the root, one after another.

    Returns the inner node of each step, counted from the root at 0; whether the step turns right; and the
    length of each word's path.
    """
    parents, is_right = _tree(weights)
    word_count, root = len(weights), len(parents) - 1
    climb = [np.arange(word_count)]
    while (climb[-1] != root).any():
        climb.append(parents[climb[-1]])
    descents = np.stack(climb[-2::-1], axis=1)  # a short path is padded at its start with the root
    is_step = descents != root
    children = descents[is_step]
    return root - parents[children], is_right[children], is_step.sum(1)


def _tree(weights: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each node's parent, and whether it is a right child. The words come first, and the root comes last.

    The two lightest nodes are joined until one is left. New nodes arise in order of weight, so the
    lightest is always at the head of one of two queues.
    """
    word_count, node_count = len(weights), 2 * len(weights) - 1
    totals = weights.tolist()
    parents, is_right = [node_count - 1] * node_count, [False] * node_count
    leaves, next_inner = np.argsort(-weights, kind="stable").tolist(), word_count
    for parent in range(word_count, node_count):
        total = 0.0
        for turn in False, True:
            if leaves and (next_inner == parent or totals[leaves[-1]] <= totals[next_inner]):
                child = leaves.pop()
            else:
                child, next_inner = next_inner, next_inner + 1
            parents[child], is_right[child] = parent, turn
            total += totals[child]
        totals.append(total)
    return np.array(parents), np.array(is_right)
