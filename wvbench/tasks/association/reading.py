"""Association tests: a row of four word lists for each, or named lists that the suite's settings combine."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from wvbench.catalog.suite import Suite
from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.tables import Role, Table
from wvbench.tasks import columns
from wvbench.tasks.reader import Reader
from wvbench.tasks.word_lists import holds_lists, word_lists

MAX_LIST = 5000


class WordLists(NamedTuple):
    targets1: tuple[str, ...]
    targets2: tuple[str, ...]
    attributes1: tuple[str, ...]
    attributes2: tuple[str, ...]


Tests = dict[str, WordLists]


def distinct_lists(tests: Tests) -> list[tuple[str, ...]]:
    """Tests may share a list."""
    return list(dict.fromkeys(words for lists in tests.values() for words in lists))


class AssociationReader(Reader):
    roles = {
        "targets1": Role("targ(ets?)?[1x]"),
        "targets2": Role("targ(ets?)?[2y]"),
        "attributes1": Role("attr(ibutes?)?[1a]"),
        "attributes2": Role("attr(ibutes?)?[2b]"),
        "test": Role("test name section", required=False),
    }

    def read(self, tables: list[Table], suite: Suite) -> Tests:
        tests: Tests = {}
        origin = tables[0].origin
        for name, lists in (
            self._named(tables, suite) if "tests" in suite.settings else self._rows(tables, suite)
        ):
            if name in tests:
                raise WvbenchError(f"{origin}: two tests are named {name!r}")
            for role, words in zip(WordLists._fields, lists, strict=True):
                if not (least := 2 if role.startswith("targets") else 1) <= len(words) <= MAX_LIST:
                    cause = f"{role} needs {least} to {MAX_LIST:,} words, and has {len(words):,}"
                    raise WvbenchError(f"{origin}: in the test {name!r}, {cause}")
            tests[name] = WordLists(*map(tuple, lists))
        return tests

    def may_read(self, table: Table) -> bool:
        return super().may_read(table) and holds_lists(table)

    def count(self, data: Tests) -> int:
        return sum(map(len, distinct_lists(data)))

    def content(self, data: Tests) -> Any:
        return list(data.items())

    def _rows(self, tables: list[Table], suite: Suite) -> Iterator[tuple[str, list[list[str]]]]:
        records = (record for table in tables for record in self.records(table, suite))
        for number, record in enumerate(records, 1):
            yield record["test"] or f"test{number}", word_lists(*(record[role] for role in WordLists._fields))

    def _named(self, tables: list[Table], suite: Suite) -> Iterator[tuple[str, list[list[str]]]]:
        """A list is a key of a JSON object, or a column under its name."""
        lists = {}
        for table in tables:
            columns.refuse_empty(table)
            if not table.header:
                table.take_header(0)
            for column, name in enumerate(table.header):
                cells = [cell for row in table.rows if (cell := row.cell(column))]
                lists[name] = word_lists(*cells)[0] if len(cells) == 1 else cells
        tests = suite.settings["tests"]
        are_lists = isinstance(tests, dict) and all(isinstance(names, list) for names in tests.values())
        if not are_lists or {len(names) for names in tests.values()} != {4}:
            raise WvbenchError(f"{suite.name}: settings.tests must give each test the names of four lists")
        for test, names in tests.items():
            if missing := set(map(str, names)) - lists.keys():
                raise WvbenchError(f"{tables[0].origin}: {unknown('word list', min(missing), lists)}")
            yield test, [lists[str(name)] for name in names]
