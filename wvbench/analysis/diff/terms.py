"""The file of terms that the user cares about."""

from pathlib import Path

from wvbench.core.errors import WvbenchError
from wvbench.io.files import read_text
from wvbench.io.tables import Role, find_header, named_columns, stream_rows

_ROLES = {"word": Role("words terms? tokens? keys? keywords? query queries items? ids?")}


def read_terms(path: Path) -> list[str]:
    """One on each line, or a table's column that is headed as words."""
    is_table = path.suffix.lower() in (".csv", ".tsv")
    lines = [line if not line.startswith("# ") else "" for line in read_text(path).split("\n")]
    try:
        rows = list(stream_rows(lines, fallback="," if path.suffix.lower() == ".csv" else "\t"))
    except WvbenchError as error:
        raise WvbenchError(f"{path}: {error}") from error
    wide = [row for row in rows if len(row.cells) > 1]
    # In a plain list, "word" may well be the first term.
    header = find_header(rows, _ROLES) if wide or is_table else None
    if header is not None:
        column = named_columns(rows[header].cells, _ROLES)["word"]
        terms = [row.cell(column) for row in rows[header + 1 :] if row.cells != rows[header].cells]
    elif wide:
        raise WvbenchError(
            f"{path}: line {wide[0].line} has several cells; put one term on each line, "
            "or head their column `word`"
        )
    else:
        terms = [row.cells[0] for row in rows]
    if not any(terms):
        raise WvbenchError(f"{path}: has no words")
    return list(filter(None, terms))
