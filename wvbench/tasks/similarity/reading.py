"""Word pairs with human scores."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from wvbench.catalog.suite import Suite, option
from wvbench.catalog.tables import Row, Table, as_number
from wvbench.core.errors import WvbenchError, unknown, warn
from wvbench.tasks.reader import Reader

ROLES = ("word1", "word2", "score")
_WORD_NAME = re.compile(r"(word|term|w|concept|lemma|item)[ _-]?[12ab]|first|second|left|right|[ab]", re.I)
_SCORE_NAME = re.compile(
    r"([\W_]*(scores?|sim(ilarity|lex)?|mean|av(era)?ge?|ratings?"
    r"|human|gold|related(ness)?|judge?ments?))+[\W\d]*",
    re.I,
)
_OTHER_NAME = re.compile(
    r"^(|#|id|no\.?|nr|index|row|n|count)$|[ _]id$|\b(sd|std|var)|stdev|deviation|^simass", re.I
)
_NO_SCORE = re.compile(r".*\d.*|[-?.–—]+|#?n/?a|nan|null|none|[-+]?inf(inity)?|#.*[!?]", re.I)
_PART_OF_SPEECH = re.compile(r".+-[nvjar]")


@dataclass(frozen=True)
class Pairs:
    first: list[str]
    second: list[str]
    scores: list[float]


def read_pairs(tables: list[Table], suite: Suite) -> Pairs:
    for role in suite.columns:
        if role not in ROLES:
            raise WvbenchError(f"{suite.name}: {unknown('column role', role, ROLES)}")
    items = [item for table in tables for item in _scored_pairs(table, suite)]
    first, second, scores = map(list, zip(*items, strict=True))
    if all(_PART_OF_SPEECH.fullmatch(word) for word in first + second):
        warn(f"{tables[0].path}: every word ends in a part-of-speech tag such as -n; the tags are removed")
        first, second = ([word[:-2] for word in words] for words in (first, second))
    return Pairs(first, second, scores)


def _scored_pairs(table: Table, suite: Suite) -> list[tuple[str, str, float]]:
    numeric = _numeric_columns(table)
    header, rows = _split_preamble(table, suite, numeric)
    if len(header) == table.width - 1 and 0 in numeric:  # R gives its row numbers no name
        header = ["", *header]
    if suite.decimal == "," == table.delimiter:
        whole = _first_score_column(table, numeric)
        rows = [Row(row.line, [*row.cells[:whole], ",".join(row.cells[whole:])]) for row in rows]
        numeric = [column for column in numeric if column <= whole]
    named = {role: table.column(column, header) for role, column in suite.columns.items()}
    words = _word_columns(table, header, numeric, named)
    candidates = [column for column in numeric if column not in words]
    score = named["score"] if "score" in named else _score_column(table, header, rows, candidates)
    if "score" not in named:
        _refuse_split_scores(table, header, rows, score, candidates)

    items = []
    for row in rows:
        first, second, value = row.cell(words[0]), row.cell(words[1]), as_number(row.cell(score))
        if not first or not second or value is None:
            found = f"{row.cell(score)!r} is not a number" if row.cell(score) else "the score is missing"
            found = found if first and second else "a word is missing"
            if row is rows[0] and not header:
                found += f"; if this is a title or a header, pass {option(f'skip={row.line}')}"
            elif table.delimiter == " " and len(row.cells) > table.width:
                found += "; put a term of several words in quotes"
            raise table.error(row, found)
        items.append((first, second, value))
    if suite.header is None and not header and len(items) > 3:
        low, high = min(item[2] for item in items[1:]), max(item[2] for item in items[1:])
        if high > low and abs(items[0][2] - high) > 50 * (high - low):  # as in "Survey results 2024"
            cause = f"its score is far from all others; if it is a title, pass {option('skip=1')}"
            raise table.error(rows[0], f"{cause}, or else {option('header=false')}")
    return items


def _numeric_columns(table: Table) -> list[int]:
    """The columns in which most filled cells are numbers. Titles and headers hold none, and do not count."""
    rows = [row for row in table.rows if any(as_number(cell) is not None for cell in row.cells)]
    sample = rows[:: max(1, len(rows) // 300)]
    columns = [
        [cell for row in sample if (cell := row.cell(index))]
        for index in range(max(len(row.cells) for row in sample))
    ]
    return [
        index
        for index, cells in enumerate(columns)
        if len(cells) > len(sample) / 4
        and sum(as_number(cell) is not None for cell in cells) > len(cells) / 2
    ]


def _first_score_column(table: Table, numeric: list[int]) -> int:
    """The first numbers that stand after two words, or else the first at all."""
    if not numeric:
        raise WvbenchError(f"{table.path}: no column holds scores")
    return next((column for column in numeric if column >= 2), numeric[0])


def _split_preamble(table: Table, suite: Suite, numeric: list[int]) -> tuple[list[str], list[Row]]:
    """The column names, if any, and the data rows. A title may stand above them."""
    rows = table.rows
    if suite.header is not None:
        return (rows[0].cells, table.after_header(1)) if suite.header else ([], rows)
    main = _first_score_column(table, numeric)
    start = next((index for index, row in enumerate(rows) if as_number(row.cell(main)) is not None), 0)
    # A title that ends in a number looks like a first pair, so look one row further.
    named = next((index for index, row in enumerate(rows[: start + 2]) if _names_columns(row.cells)), None)
    if named is not None:
        for row in rows[:named]:
            table.pass_over(row, "title")
        fits = table.delimiter != " " or len(rows[named].cells) == table.width
        return rows[named].cells if fits else [], table.after_header(named + 1)

    header: list[str] = []
    for index, row in enumerate(rows[:start]):
        if _is_broken_pair(row, main):
            return header, rows[index:]  # reported as any other bad row
        is_header = index == start - 1 and len(row.cells) == table.width
        header = row.cells if is_header else []
        table.pass_over(row, "header" if is_header else "title")
    above = [[cell.lstrip("# ") for cell in row.cells] for row in table.comments if row.line < rows[0].line]
    if not header and above and len(above[-1]) == table.width and _names_columns(above[-1]):
        header = above[-1]
    return header, rows[start:]


def _names_columns(cells: list[str]) -> bool:
    if [cell for cell in cells if cell] == ["0", "1", "2"]:  # pandas' names
        return True
    words = [cell for cell in cells if _WORD_NAME.fullmatch(cell)]
    if len(cells) < 3 or len(words) < 2:
        return False
    return as_number(Row(0, cells).cell(cells.index(words[1]) + 1)) is None


def _is_broken_pair(row: Row, score: int) -> bool:
    """Whether a row above the first good pair is more likely a bad pair than a title or a header."""
    if len(row.cells) == 2:
        return not any(" " in cell for cell in row.cells)
    cell = row.cell(score)
    return row.cells[0].startswith('"') or bool(_NO_SCORE.fullmatch(cell) and not _SCORE_NAME.fullmatch(cell))


def _word_columns(table: Table, header: list[str], numeric: list[int], named: dict[str, int]) -> list[int]:
    if "word1" in named and "word2" in named:
        return [named["word1"], named["word2"]]
    if "word1" in named or "word2" in named:
        raise WvbenchError(f"{table.path}: name both columns.word1 and columns.word2, or neither")
    by_name = [index for index, name in enumerate(header) if _WORD_NAME.fullmatch(name)]
    if len(by_name) == 2:
        return by_name
    filled = [index for index in range(table.width) if any(row.cell(index) for row in table.rows[-50:])]
    ids = [index for index, name in enumerate(header) if name and _OTHER_NAME.search(name)]
    text = [index for index in filled if index not in numeric + ids]
    if len(text) < 2 and len(filled) == 3:  # words that look like numbers
        return filled[:2]
    before_score = [index for index in text if index < max(numeric, default=0)]
    if len(before_score) > 2:  # a part of speech or a category takes few values, and words take many
        variety = {index: len({row.cell(index) for row in table.rows}) for index in before_score}
        text = sorted(sorted(before_score, key=lambda index: -variety[index])[:2])
        if text != before_score[:2] or variety[before_score[2]] > max(3, len(table.rows) / 2):
            text = []
    if len(text) < 2:
        raise WvbenchError(
            f"{table.path}: it is not clear which two columns hold the words; "
            f"name them with {option('columns.word1=N')} {option('columns.word2=N')}"
        )
    return text[:2]


def _score_column(table: Table, header: list[str], rows: list[Row], candidates: list[int]) -> int:
    values = {column: [as_number(row.cell(column)) for row in rows] for column in candidates}
    if len(candidates) > 1:
        candidates = [column for column in candidates if not _counts_rows(values[column])] or candidates
    if len(candidates) > 1 and header:
        names = {column: Row(0, header).cell(column) for column in candidates}
        candidates = [column for column in candidates if not _OTHER_NAME.search(names[column])] or candidates
        candidates = [column for column in candidates if _SCORE_NAME.fullmatch(names[column])] or candidates
    if len(candidates) > 2:
        candidates = _means({column: values[column] for column in candidates}) or candidates
    if len(candidates) == 1:
        return candidates[0]
    listed = ", ".join(
        repr(header[column]) if column < len(header) else str(column + 1) for column in candidates
    )
    split = f", or if they are one number with a decimal comma, pass {option('decimal=,')}"
    raise WvbenchError(
        f"{table.path}: the score could be in any of the columns {listed}; name one with "
        f"{option('columns.score=NAME_OR_NUMBER')}{split if table.delimiter == ',' else ''}"
    )


def _counts_rows(values: list[float | None]) -> bool:
    return all(a is not None and b == a + 1 for a, b in pairwise(values))


def _means(values: dict[int, list[float | None]]) -> list[int]:
    """The columns that are the mean of the others, which are then single raters' scores."""
    rows = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    filled = [{column: value for column, value in row.items() if value is not None} for row in rows]
    means = [
        column
        for column in values
        if all(column in row and abs(row[column] - fmean(row.values())) < 0.051 for row in filled)
    ]
    # A mean without outliers is no plain mean, but raters give whole numbers and it does not.
    fractional = [column for column, cells in values.items() if any(cell and cell % 1 for cell in cells)]
    return means or (fractional if fractional == list(values)[:1] else [])


def _refuse_split_scores(
    table: Table, header: list[str], rows: list[Row], score: int, numeric: list[int]
) -> None:
    """A number after the last expected column means that the delimiter cut a score or a term in two."""
    last = len(header) - 1 if header else max(numeric)
    for row in rows:
        if score == last and as_number(row.cell(score + 1)) is not None:
            mend = option("decimal=,") if table.delimiter == "," else "quotes around terms of several words"
            cause = f"two numbers ({row.cell(score)}, {row.cell(score + 1)}) where one score is expected"
            raise table.error(
                row, f"{cause}; settle it with {mend}, or {option(f'columns.score={score + 1}')}"
            )


class PairReader(Reader):
    pass
