"""What a search may return: the model's vocabulary, or a suite's list of candidates."""

from collections.abc import Callable, Iterator

import numpy as np

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup
from wvbench.core.progress import progress
from wvbench.core.stats import Array
from wvbench.core.threads import map_in_threads, thread_count
from wvbench.core.vectors import Matrix, unit_rows
from wvbench.io.files import read_text

NO_WORD_LIST = f"the model has no word list to search for answers; give one with {option('candidates=FILE')}"
_QUERIES_AT_ONCE = 1024
_ROWS_AT_ONCE = 1024


def read_candidates(suite: Suite) -> list[str]:
    """The suite's candidates, each once, or nothing if the vocabulary is to be searched."""
    if suite.candidates is None:
        return []
    lines = (line.strip() for line in read_text(suite.candidates).split("\n"))
    if not (candidates := list(dict.fromkeys(filter(None, lines)))):
        raise WvbenchError(f"{suite.candidates}: the list of candidates is empty")
    return candidates


def searched(lookup: Lookup, candidates: list[str]) -> Lookup:
    """The table that a search runs over."""
    return lookup.over(candidates) if candidates else lookup


def candidate_blocks(pool: Lookup) -> Iterator[tuple[Array, Matrix]]:
    """The rows that a search can return, a few at a time and in order, with their unit vectors."""
    for start in range(0, pool.size, _ROWS_AT_ONCE):
        block = slice(start, min(start + _ROWS_AT_ONCE, pool.size))
        unit = unit_rows(pool.vectors.matrix[block])
        usable = np.flatnonzero(pool.is_word[block] & (np.vecdot(unit, unit) > 0))
        if len(usable):
            yield usable + start, unit if len(usable) == len(unit) else unit[usable]


def for_each_query(label: str, work: Callable[[slice], Array], queries: int) -> Array:
    """What `work` gives for batches of the queries, on every core, joined in order."""
    step = min(_QUERIES_AT_ONCE, -(-queries // thread_count()))
    batches = [slice(first, first + step) for first in range(0, queries, step)]

    def counted(batch: slice) -> Array:
        outcome = work(batch)
        advance()
        return outcome

    with progress(label, len(batches)) as advance:
        return np.concatenate(map_in_threads(counted, batches))
