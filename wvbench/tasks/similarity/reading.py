"""Word pairs with human scores."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from wvbench.catalog.suite import Suite, option
from wvbench.io.tables import Dialect, Role, Row, Table, as_number, plain_name
from wvbench.tasks import columns
from wvbench.tasks.reader import Reader

_HUMAN = r"(human|gold|mean|av(era)?ge?)"
_SCORE = r"(scores?|sim(ilarity|lex\d*)?|ratings?|related(ness)?|judge?ments?)"
SCORE = Role(rf"(\W*{_SCORE})*\W*{_HUMAN}(\W*({_HUMAN}|{_SCORE}))*\W* (\W*{_SCORE})+\W*", holds="number")

_RATER_NAME = re.compile(r"(rater|annotator|judge|subject|participant|worker|human|rating|score)#?\d+")
_BOOKKEEPING_NAME = re.compile(r"n|no\.?|nr|count|.*id|(sd|std|var).*|.*(sd|std|stdev|deviation)\W*")
_COMPUTED_NAME = re.compile(r"cos|model|pred|dist|rank|freq|section|type|categ")
_NO_SCORE = re.compile(r".*\d.*|[-?.–—]+|#?n/?a|nan|null|none|[-+]?inf(inity)?|#.*[!?]", re.I)
_PART_OF_SPEECH = re.compile(r"[nvajr]|adj|adv|(noun|verb|adjective|adverb)s?", re.I)
_TAGGED_WORD = re.compile(r".+-[nvjar]")
_LONGEST_TERM = 3  # words


@dataclass(frozen=True)
class Pairs:
    first: list[str]
    second: list[str]
    scores: list[float]


class PairReader(Reader):
    """A subclass may rename the first two roles, and read longer texts in place of words."""

    roles: Mapping[str, Role] = {
        "word1": Role("(word|term|w|concept|lemma|item)[1a] first left source"),
        "word2": Role("(word|term|w|concept|lemma|item)[2b] second right target"),
        "score": SCORE,
    }
    holds_words = True

    def read(self, tables: list[Table], suite: Suite) -> Pairs:
        pairs = [pair for table in tables for pair in self._scored_pairs(table, suite)]
        first, second, scores = map(list, zip(*pairs, strict=True))
        if all(map(_TAGGED_WORD.fullmatch, first + second)):
            notice = "every word ends in a part-of-speech tag such as -n; the tags are removed"
            tables[0].notices.append(f"{tables[0].origin}: {notice}")
            first, second = ([word[:-2] for word in words] for words in (first, second))
        return Pairs(first, second, scores)

    def recognises(self, table: Table, suite: Suite) -> bool:
        """Two columns of words, named or side by side, and numbers."""
        self._take_header(table, suite)
        table.rows = [row for row in table.rows if not row.cells[0].startswith("#")]
        table.columns = columns.named(table, self.roles, suite)
        numeric = _numeric_columns(table)
        if table.columns.keys() >= set(list(self.roles)[:2]):
            return bool(numeric)
        words = _word_columns(table, numeric)
        if len(words) != 2 or not set(numeric) - set(words):
            return False
        if table.delimiter == " " and table.width > max(numeric) + 3:  # running text with a number in it
            return False
        lengths = [median(len(cell.split()) for cell in table.sample(column)) for column in words]
        return min(lengths) <= _LONGEST_TERM if self.holds_words else min(lengths) > _LONGEST_TERM

    def count(self, data: Pairs) -> int:
        return len(data.scores)

    def content(self, data: Pairs) -> Any:
        return [data.first, data.second, data.scores]

    def _take_header(self, table: Table, suite: Suite) -> None:
        if table.dialect and not suite.delimiter and sum(len(row.cells) > 2 for row in table.rows[:50]) < 1:
            table.split_again(Dialect(" "))  # spaces and tabs are mixed, or the comma is a decimal one
        columns.take_header(table, self.roles, suite)
        top = table.rows[0].cells if table.rows and suite.header is None and not table.header else []
        if [cell for cell in top if cell] == ["0", "1", "2"]:  # pandas' names
            table.take_header(0)

    def _scored_pairs(self, table: Table, suite: Suite) -> list[tuple[str, str, float]]:
        self._take_header(table, suite)
        columns.drop_comments(table, suite)
        columns.refuse_empty(table)
        if not table.header and suite.header is None:
            _take_unknown_header(table)
        if suite.decimal == "," == table.delimiter:
            _join_split_scores(table)
        raters = self._settle_columns(table, suite)
        first, second, score = self.roles
        needed = {role: table.columns[role] for role in ((first, second) if raters else self.roles)}
        rows = columns.complete_rows(table, needed, suite)
        for row in rows:
            if "\n" in row.cell(needed[first]) + row.cell(needed[second]) and self.holds_words:
                raise table.error(row, "a word holds a line break; a quotation mark may be unpaired")
        if raters:
            scores = [_mean_rating(table, row, raters, suite) for row in rows]
        else:
            scores = [_number(table, row, needed[score], suite) for row in rows]
            _refuse_doubtful_scores(table, rows, scores, suite)
        return [
            (row.cells[needed[first]], row.cells[needed[second]], value)
            for row, value in zip(rows, scores, strict=True)
        ]

    def _settle_columns(self, table: Table, suite: Suite) -> list[int]:
        """Set `table.columns`. If the score is a mean over raters, return their columns."""
        first, second, score = self.roles
        table.columns = columns.named(table, self.roles, suite)
        numeric = _numeric_columns(table)
        if missing := [role for role in (first, second) if role not in table.columns]:
            words = _word_columns(table, numeric)
            if len(words) != len(missing):
                raise columns.unclear(table, *missing)
            table.columns |= zip(missing, words, strict=True)
        raters = list(map(table.column, suite.raters))
        if not raters and score not in table.columns:
            raters = [at for at, name in enumerate(table.header) if _RATER_NAME.fullmatch(plain_name(name))]
        if raters:
            table.columns.pop(score, None)
            table.columns |= {f"rater {number}": column for number, column in enumerate(raters, 1)}
        elif score not in table.columns:
            table.columns[score] = _score_column(table, numeric)
        return raters


def _numeric_columns(table: Table) -> list[int]:
    """The columns in which most filled cells are numbers, row numbers aside."""
    start = int(table.has_row_numbers())
    sample = table.rows[:300]
    rows = [row for row in sample if any(as_number(cell) is not None for cell in row.cells[start:])]
    if len(rows) < len(sample) / 5:
        return []
    numeric = []
    for column in range(start, max((len(row.cells) for row in rows), default=0)):
        cells = [cell for row in rows if (cell := row.cell(column))]
        if len(cells) > len(rows) / 4 and sum(as_number(cell) is not None for cell in cells) > len(cells) / 2:
            numeric.append(column)
    return numeric


def _word_columns(table: Table, numeric: list[int]) -> list[int]:
    """The columns of text that have no role yet: those before the numbers, or else those after."""
    free = columns.free_columns(table, needed=3 - len(table.columns))
    text = [column for column in free if column not in numeric and not _is_bookkeeping(table, column)]
    if not text and len(free) + len(table.columns) == 3:  # ids, not words
        return free[:2]
    before = [column for column in text if column < max(numeric, default=0)] or text
    if len(before) > 2:
        before = [at for at in before if not all(map(_PART_OF_SPEECH.fullmatch, table.sample(at)[1:]))]
    return before


def _score_column(table: Table, numeric: list[int]) -> int:
    """The only column that can be the score, or the one that is the mean of the others."""
    candidates = [at for at in numeric if at not in table.columns.values() and not _is_bookkeeping(table, at)]
    if len(candidates) > 2:
        candidates = [column for column in candidates if _is_mean(table, column, candidates)] or candidates
    if len(candidates) == 1 and not _COMPUTED_NAME.search(table.name_of(candidates[0])):
        return candidates[0]
    advice = ""
    if len(candidates) > 1:
        listed = ",".join(str(column + 1) for column in candidates)
        advice = f", or for the mean of raters' columns {option(f'raters={listed}')}"
        if table.delimiter == ",":
            advice += f", or if a comma cuts each score in two {option('decimal=,')}"
    raise columns.unclear(table, "score", alternatives=advice)


def _is_bookkeeping(table: Table, column: int) -> bool:
    return bool(_BOOKKEEPING_NAME.fullmatch(table.name_of(column)))


def _is_mean(table: Table, column: int, among: list[int]) -> bool:
    for row in table.rows:
        values = {at: value for at in among if (value := as_number(row.cell(at))) is not None}
        if column not in values or abs(values[column] - fmean(values.values())) > 0.051:
            return False
    return True


def _first_score_column(table: Table) -> int | None:
    numeric = _numeric_columns(table)
    return next((column for column in numeric if column >= 2), numeric[0] if numeric else None)


def _take_unknown_header(table: Table) -> None:
    """Rows above the first score are titles or a header, unless they look like faulty pairs."""
    if (score := _first_score_column(table)) is None:
        return
    width = table.width
    while as_number(cell := table.rows[0].cell(score)) is None:
        row = table.rows[0]
        lacks_score = len(row.cells) == 2 and " " not in "".join(row.cells)
        if lacks_score or (_NO_SCORE.fullmatch(cell) and not re.fullmatch(r"[^\d\s]+\d+", cell)):
            return
        is_header = len(row.cells) == width and as_number(table.rows[1].cell(score)) is not None
        table.pass_over(table.rows.pop(0), "header" if is_header else "title")
        if is_header:
            table.header = row.cells


def _join_split_scores(table: Table) -> None:
    """In a comma-separated file with decimal commas, `7,5` is one cell."""
    if (score := _first_score_column(table)) is not None:
        table.rows = [Row(line, [*cells[:score], ",".join(cells[score:])]) for line, cells in table.rows]


def _number(table: Table, row: Row, column: int, suite: Suite) -> float:
    if (value := as_number(row.cell(column), suite.decimal)) is not None:
        return value
    cause = f"{row.cell(column)!r} is not a number"
    if row is table.rows[0] and not table.header:
        cause += f"; if this is a title or a header, pass {option(f'skip={row.line}')}"
    elif table.delimiter == " " and len(row.cells) > table.width:
        cause += "; put a term of several words in quotes"
    raise table.error(row, cause)


def _mean_rating(table: Table, row: Row, raters: list[int], suite: Suite) -> float:
    ratings = [_number(table, row, column, suite) for column in raters if row.cell(column)]
    if not ratings:
        raise table.error(row, "no rater gave a score")
    return fmean(ratings)


def _refuse_doubtful_scores(table: Table, rows: list[Row], scores: list[float], suite: Suite) -> None:
    """Ask about a score that a delimiter may have cut in two, and about a title that ends in a number."""
    column = table.columns["score"]
    if "score" not in suite.columns and column == table.width - 1:
        for row in rows:
            if len(row.cells) > column + 1 and as_number(row.cell(column + 1)) is not None:
                fix = (
                    option("decimal=,") if table.delimiter == "," else "quotes around terms of several words"
                )
                cause = (
                    f"two numbers ({row.cell(column)}, {row.cell(column + 1)}) where one score is expected"
                )
                raise table.error(
                    row, f"{cause}; settle it with {fix}, or {option(f'columns.score={column + 1}')}"
                )
    if suite.header is None and not table.header and len(scores) > 3:
        low, high = min(scores[1:]), max(scores[1:])
        if high > low and abs(scores[0] - high) > 50 * (high - low):  # as in "Survey results 2024"
            cause = f"its score is far from all others; if it is a title, pass {option('skip=1')}"
            raise table.error(rows[0], f"{cause}, or else {option('header=false')}")
