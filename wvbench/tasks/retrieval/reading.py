"""Queries and what they should find: a row for each judgement, or a set of synonyms on each line."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.tables import Role, Table, as_list, as_number
from wvbench.tasks import columns
from wvbench.tasks.candidates import read_candidates
from wvbench.tasks.reader import Reader

MAX_JUDGEMENTS = 5_000_000
_LAYOUTS = {"rows": "a query and its item", "sets": "a set of synonyms"}
_ONE_WAY = "=>"  # as in the synonym files of Solr and Elasticsearch

Judgement = tuple[str, str, float]


@dataclass(frozen=True)
class Queries:
    relevant: dict[str, dict[str, float]]
    """For each query, the grade of each item that it should find."""
    candidates: list[str]


class QueryReader(Reader):
    roles = {
        "query": Role("query|queries query(text|term|word) search(term|query)?"),
        "item": Role("items? relevant(item|word|term)?s? results?|targets?|answers?|synonyms? doc(ument)?s?"),
        "grade": Role("grade relevance|rel gain|score|rating|label|weight", holds="number", required=False),
    }

    def read(self, tables: list[Table], suite: Suite) -> Queries:
        relevant: dict[str, dict[str, float]] = {}
        judgements = (judgement for table in tables for judgement in self._judgements(table, suite))
        for query, item, grade in judgements:
            if grade > 0:
                grades = relevant.setdefault(query, {})
                grades[item] = max(grade, grades.get(item, 0))
        if not relevant:
            raise WvbenchError(f"{tables[0].origin}: no query has a relevant item, with a grade above 0")
        return Queries(relevant, read_candidates(suite))

    def count(self, data: Queries) -> int:
        return len(data.relevant)

    def content(self, data: Queries) -> Any:
        return [[(query, sorted(grades.items())) for query, grades in data.relevant.items()], data.candidates]

    def _judgements(self, table: Table, suite: Suite) -> Iterator[Judgement]:
        layout = suite.settings.get("layout")
        if layout is not None and layout not in list(_LAYOUTS):
            raise unknown("layout", str(layout), _LAYOUTS)
        if layout != "sets" or suite.header:
            columns.take_header(table, self.roles, suite, at_least=1 if table.width == 2 else 2)
        columns.drop_comments(table, suite)
        columns.refuse_empty(table)
        if layout is None:
            layout = "rows" if table.header or suite.columns else _bare_layout(table)
        return _set_judgements(table) if layout == "sets" else self._row_judgements(table, suite)

    def _row_judgements(self, table: Table, suite: Suite) -> Iterator[Judgement]:
        if not table.header and not suite.columns and table.width == 3:
            suite = suite.model_copy(update={"columns": {"grade": 3}})
        columns.settle(table, self.roles, suite)
        columns.refuse_line_breaks(table)
        roles = dict(self.roles)
        if "grade" in table.columns:  # an empty grade may mean "not judged" as well as "relevant"
            roles["grade"] = Role(holds="number")
        for record in columns.records(table, roles, suite):
            grade = 1.0 if record["grade"] is None else record["grade"]
            items = as_list(record["item"])
            for item in [record["item"]] if items is None else filter(None, items):
                yield record["query"], item, grade


def _bare_layout(table: Table) -> str:
    """The layout of a file that neither declares one nor has a header. The user is told which it is."""
    if any(_ONE_WAY in cell for row in table.rows for cell in row.cells):
        return "sets"
    are_graded = sum(as_number(row.cells[-1]) is not None for row in table.rows) > len(table.rows) / 2
    are_pairs = all(len(row.cells) <= 2 for row in table.rows)
    layout, other = ("rows", "sets") if are_pairs or are_graded else ("sets", "rows")
    table.notices.append(
        f"{table.origin}: it has no header, so each line is read as {_LAYOUTS[layout]}; "
        f"for {_LAYOUTS[other]}, pass {option(f'settings.layout={other}')}"
    )
    return layout


def _set_judgements(table: Table) -> Iterator[Judgement]:
    """Each word of a set should find the others. In `a, b => c, d` only the left ones are queries."""
    columns.refuse_line_breaks(table)
    has_arrows = any(_ONE_WAY in cell for row in table.rows for cell in row.cells)
    count = lone_words = 0
    for row in table.rows:
        sides = [row.cells]
        if has_arrows:  # that format always has commas, though too few lines may hold one to tell
            sides = [side.split(",") for side in table.lines[row.line - 1].split(_ONE_WAY)]
        sides = [[word.strip() for word in side if word.strip()] for side in sides]
        if len(sides) > 2 or not all(sides):
            raise table.error(row, f"words are expected on both sides of one {_ONE_WAY}")
        queries, items = sides[0], sides[-1]
        lone_words += len({*queries, *items}) == 1
        if (count := count + len(queries) * len(items)) > MAX_JUDGEMENTS:
            raise table.error(row, f"the sets make more than {MAX_JUDGEMENTS:,} pairs, the limit")
        yield from ((query, item, 1.0) for query, item in product(queries, items) if query != item)
    if lone_words:
        table.notices.append(f"{table.origin}: lines with a single word are skipped: {lone_words:,}")
