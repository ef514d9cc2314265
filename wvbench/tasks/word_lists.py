"""Lists of words in the cells of one row."""

import re

from wvbench.io.tables import Table, as_list

_SEPARATOR = re.compile(r"[,;|\n]")


def word_lists(*cells: str) -> list[list[str]]:
    """Each cell's words, from a printed list or from between separators.

    Spaces separate only in a row without other separators or lists, so that a cell may hold one phrase.
    """
    has_separators = any(_SEPARATOR.search(cell) or as_list(cell) for cell in cells)
    lists = []
    for cell in cells:
        if (entries := as_list(cell)) is None:
            entries = _SEPARATOR.split(cell) if has_separators else cell.split()
        lists.append([entry.strip() for entry in entries if entry.strip()])
    return lists


def holds_lists(table: Table) -> bool:
    return any(len(word_lists(cell)[0]) > 1 for row in table.head().rows for cell in row.cells)
