"""Word pairs with human scores."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from statistics import fmean, median
from typing import Any

from wvbench.catalog.suite import Suite, option
from wvbench.io.tables import Dialect, Role, Row, Table, as_number
from wvbench.tasks import columns
from wvbench.tasks.reader import Reader
from wvbench.tasks.similarity import layout

_HUMAN = r"(human|gold|mean|av(era)?ge?)"
_SCORE = r"(scores?|sim(ilarity|lex\d*)?|ratings?|related(ness)?|judge?ments?)"
_SCALE = r"(\W[\W\d]*)?"  # as in "Score (0-10)"
_HUMAN_SCORE = rf"(\W*{_SCORE})*\W*{_HUMAN}(\W*({_HUMAN}|{_SCORE}))*{_SCALE}"
SCORE = Role(rf"{_HUMAN_SCORE} (\W*{_SCORE})+{_SCALE}", holds="number")

_TAGGED_WORD = re.compile(r".+-[nvjar]")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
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
        pairs = Pairs([], [], [])
        for table in tables:
            pairs.scores.extend(self._scores(table, suite))
            for words, role in zip((pairs.first, pairs.second), self.roles, strict=False):
                column = table.columns[role]
                words.extend([row.cells[column] for row in table.rows])
        if all(map(_TAGGED_WORD.fullmatch, chain(pairs.first, pairs.second))):
            notice = "every word ends in a part-of-speech tag such as -n; the tags are removed"
            tables[0].notices.append(f"{tables[0].origin}: {notice}")
            for words in (pairs.first, pairs.second):
                words[:] = [word[:-2] for word in words]
        return pairs

    def recognises(self, table: Table, suite: Suite) -> bool:
        """Two columns of words, named or side by side, and numbers."""
        if max(len(row.cells) for row in table.rows) == 2 and len(set(table.sample(1))) < len(table.rows) / 5:
            return False  # short texts with labels
        self._take_header(table, suite)
        table.rows = [row for row in table.rows if not row.cells[0].startswith("#")]
        table.columns = columns.named(table, self.roles, suite)
        numeric = layout.numeric_columns(table)
        if table.columns.keys() >= self.roles.keys() - {"score"}:
            return bool(numeric)
        words = layout.word_columns(table, numeric)
        if len(words) != 2 or not set(numeric) - set(words):
            return False
        if table.delimiter == " " and table.width > max(numeric) + 3:  # running text with a number in it
            return False
        lengths = [median(len(cell.split()) for cell in table.sample(column)) for column in words]
        if min(lengths) <= _LONGEST_TERM < max(lengths) and len(set(table.sample(numeric[-1]))) <= 10:
            return False  # an id, a text and its class
        return (min(lengths) <= _LONGEST_TERM) == self.holds_words

    def count(self, data: Pairs) -> int:
        return len(data.scores)

    def content(self, data: Pairs) -> Any:
        return [data.first, data.second, data.scores]

    def _take_header(self, table: Table, suite: Suite) -> None:
        if table.dialect and not suite.delimiter and all(len(row.cells) < 3 for row in table.rows[:50]):
            table.split_again(Dialect(" "))  # spaces and tabs are mixed
        columns.take_header(table, self.roles, suite)
        top = table.rows[0].cells if table.rows and suite.header is None and not table.header else []
        if [cell for cell in top if cell] == ["0", "1", "2"]:  # pandas' names
            table.take_header(0)

    def _scores(self, table: Table, suite: Suite) -> list[float]:
        """Leave only the pairs in the table's rows, and return the score of each."""
        self._take_header(table, suite)
        columns.drop_comments(table, suite)
        columns.refuse_empty(table)
        if not table.header and suite.header is None:
            layout.take_unknown_header(table)
        if suite.decimal == "," == table.delimiter:
            layout.join_split_scores(table)
        raters = self._settle_columns(table, suite)
        columns.keep_complete_rows(table, [role for role in self.roles if role in table.columns], suite)
        if self.holds_words:
            columns.refuse_line_breaks(table)
        if raters:
            return [_mean_rating(table, row, raters, suite) for row in table.rows]

        column = table.columns["score"]
        scores = [_number(table, row, column, suite) for row in table.rows]
        if "score" not in suite.columns and column == table.width - 1:
            _refuse_cut_scores(table, column)
        if suite.decimal is None:
            _refuse_thousands(table, column)
        if suite.header is None and not table.header:
            _refuse_numbered_title(table, scores)
        return scores

    def _settle_columns(self, table: Table, suite: Suite) -> list[int]:
        """Set `table.columns`. If the score is a mean over raters, return their columns."""
        table.columns = columns.named(table, self.roles, suite)
        numeric = layout.numeric_columns(table)
        if missing := [role for role in self.roles if role not in {*table.columns, "score"}]:
            words = layout.word_columns(table, numeric)
            if len(words) != len(missing):
                raise columns.unclear(table, *missing)
            table.columns |= zip(missing, words, strict=True)
        raters = list(map(table.column, suite.raters))
        if not raters and "score" not in table.columns:
            raters = layout.rater_columns(table)
        if raters:
            table.columns.pop("score", None)
            table.columns |= {f"rater {number}": column for number, column in enumerate(raters, 1)}
        elif "score" not in table.columns:
            table.columns["score"] = layout.score_column(table, numeric)
        return raters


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


def _refuse_cut_scores(table: Table, column: int) -> None:
    """A number after the last column means that the delimiter cut a score or a term in two."""
    for row in table.rows:
        if len(row.cells) > column + 1 and as_number(row.cells[column + 1]) is not None:
            fix = option("decimal=,") if table.delimiter == "," else "quotes around terms of several words"
            cause = f"two numbers ({row.cells[column]}, {row.cells[column + 1]}) where one score is expected"
            declared = option(f"columns.score={column + 1}")
            raise table.error(row, f"{cause}; settle it with {fix}, or {declared}")


def _refuse_thousands(table: Table, column: int) -> None:
    doubtful = next((row for row in table.rows if _THOUSANDS.fullmatch(row.cells[column])), None)
    if doubtful and any("." in row.cells[column] for row in table.rows):
        cause = f"the comma in {doubtful.cells[column]} may mark thousands, since other scores have a point"
        raise table.error(doubtful, f"{cause}; write every score the same way")


def _refuse_numbered_title(table: Table, scores: list[float]) -> None:
    """A title such as "Survey results 2024" looks like a pair."""
    low, high = min(scores[1:], default=0), max(scores[1:], default=0)
    if len(scores) > 3 and high > low and abs(scores[0] - high) > 50 * (high - low):
        cause = f"its score is far from all others; if it is a title, pass {option('skip=1')}"
        raise table.error(table.rows[0], f"{cause}, or else {option('header=false')}")
