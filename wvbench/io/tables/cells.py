"""Numbers and lists in a table's cells."""

import ast
import json
import math
import re
from contextlib import suppress
from functools import lru_cache

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_LIST_ENTRY = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+""")


@lru_cache(maxsize=4096)  # scores recur
def as_number(cell: str, decimal: str | None = None) -> float | None:
    """A finite number. Its decimal mark is a point or a comma, unless `decimal` says which."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(cell) or (decimal and ("," if decimal == "." else ".") in cell):
        return None
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def as_list(cell: str) -> list[str] | None:
    """The entries of a cell that holds a list, as JSON, Python or NumPy print one."""
    if cell[:1] + cell[-1:] != "[]":
        return None
    with suppress(ValueError, RecursionError):
        return [str(entry) for entry in json.loads(cell)]
    if _LIST_ENTRY.sub("", cell[1:-1]).strip(", \n"):
        return None
    with suppress(ValueError, SyntaxError):
        return [str(ast.literal_eval(entry)) for entry in _LIST_ENTRY.findall(cell)]
    return None
