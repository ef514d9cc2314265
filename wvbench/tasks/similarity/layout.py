"""Where the words and the score stand in a table of pairs, when neither the suite nor the header says."""

import re
from statistics import fmean

from wvbench.catalog.suite import option
from wvbench.io.tables import Table, as_number
from wvbench.tasks import columns

_RATER_NAME = re.compile(r"(rater|annotator|judge|subject|participant|worker|human|rating|score)#?\d+")
_BOOKKEEPING_NAME = re.compile(r"n|no\.?|nr|count|.*id|(sd|std|var).*|.*(sd|std|stdev|deviation)\W*")
_NO_RATING_NAME = re.compile(r"cos|model|pred|dist|rank|freq|section|type|categ|relation|relevan")
_PART_OF_SPEECH = re.compile(r"[nvajr]|adj|adv|(noun|verb|adjective|adverb)s?", re.I)
_BAD_SCORE = re.compile(
    r"(?![^\d\s]+\d+$).*\d.*|[-?.–—]+|#?n/?a|nan|null|none|[-+]?inf(inity)?|#.*[!?]", re.I
)
_ROUNDING = 0.051  # of a mean that is given to one decimal


def numeric_columns(table: Table) -> list[int]:
    """The columns in which most filled cells are numbers, row numbers aside."""
    start, sample = int(table.has_row_numbers()), table.rows[:100]
    rows = [row for row in sample if any(as_number(cell) is not None for cell in row.cells[start:])]
    if len(rows) < len(sample) / 5:
        return []
    numeric = []
    for column in range(start, max((len(row.cells) for row in rows), default=0)):
        cells = [cell for row in rows if (cell := row.cell(column))]
        if len(cells) > len(rows) / 4 and sum(as_number(cell) is not None for cell in cells) > len(cells) / 2:
            numeric.append(column)
    return numeric


def word_columns(table: Table, numeric: list[int]) -> list[int]:
    """The columns of text that have no role yet: those before the numbers, or else those after."""
    free = columns.free_columns(table, needed=3 - len(table.columns))
    text = [column for column in free if column not in numeric and not _is_bookkeeping(table, column)]
    if not text and table.width == 3:  # ids, not words
        return free[:2]
    before = [column for column in text if column < max(numeric, default=0)] or text
    if len(before) > 2:
        return [
            column for column in before if not all(map(_PART_OF_SPEECH.fullmatch, table.sample(column)[1:]))
        ]
    return before


def rater_columns(table: Table) -> list[int]:
    return [column for column in range(len(table.header)) if _RATER_NAME.fullmatch(table.name_of(column))]


def score_column(table: Table, numeric: list[int]) -> int:
    """The only column that can be the score, or the one that is the mean of the others."""
    free = [column for column in numeric if column not in table.columns.values()]
    candidates = [column for column in free if not _is_bookkeeping(table, column)]
    if len(candidates) > 2:
        candidates = [column for column in candidates if _is_mean(table, column, candidates)] or candidates
    if len(candidates) == 1 and not _NO_RATING_NAME.search(table.name_of(candidates[0])):
        return candidates[0]
    advice = ""
    if len(candidates) > 1:
        listed = ",".join(str(column + 1) for column in candidates)
        advice = f", or for the mean of raters' columns {option(f'raters={listed}')}"
        if table.delimiter == ",":
            advice += f", or if a comma cuts each score in two {option('decimal=,')}"
    raise columns.unclear(table, "score", alternatives=advice)


def take_unknown_header(table: Table) -> None:
    """Rows above the first score are titles or a header, unless they look like faulty pairs."""
    if (score := _first_score_column(table)) is None:
        return
    width = table.width
    while as_number(cell := table.rows[0].cell(score)) is None:
        row = table.rows[0]
        lacks_score = len(row.cells) == 2 and " " not in "".join(row.cells)
        if lacks_score or _BAD_SCORE.fullmatch(cell):
            return
        is_header = len(row.cells) == width and as_number(table.rows[1].cell(score)) is not None
        table.pass_over(table.rows.pop(0), "header" if is_header else "title")
        if is_header:
            table.header = row.cells


def join_split_scores(table: Table) -> None:
    """In a comma-separated file with decimal commas, `7,5` is one cell."""
    if (score := _first_score_column(table)) is not None:
        for row in table.rows:
            row.cells[score:] = [",".join(row.cells[score:])]


def _first_score_column(table: Table) -> int | None:
    numeric = numeric_columns(table)
    return next((column for column in numeric if column >= 2), numeric[0] if numeric else None)


def _is_bookkeeping(table: Table, column: int) -> bool:
    return bool(_BOOKKEEPING_NAME.fullmatch(table.name_of(column)))


def _is_mean(table: Table, column: int, among: list[int]) -> bool:
    for row in table.rows:
        values = {other: value for other in among if (value := as_number(row.cell(other))) is not None}
        if column not in values or abs(values[column] - fmean(values.values())) > _ROUNDING:
            return False
    return True
