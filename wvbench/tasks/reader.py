"""The part of a task that reads its suites."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from wvbench.catalog.suite import Suite
from wvbench.io.tables import Role, Table, as_number
from wvbench.tasks import columns

__all__ = ["Reader", "Role"]


class Reader:
    """A simple task only declares `roles`. Its data is then a list with a dict of the roles for each row:

    roles = {"word": Role("term"), "rating": Role("score", holds="number")}
    """

    name: str
    roles: Mapping[str, Role] = {}
    """Its columns, in the order that they have in a file without a header."""
    header_suffices = True
    """Whether a header that names every required role tells the task. If not, `recognises` must agree."""
    pools_folder = False
    """Whether the files in a folder are one suite, rather than a suite each."""
    streams = False
    """If true, `read` gets empty tables and opens each `table.path` itself. The task must be declared."""

    def read(self, tables: list[Table], suite: Suite) -> Any:
        """The data that the task scores. `tables` has a table for each of `suite.files`."""
        return [record for table in tables for record in self.records(table, suite)]

    def records(self, table: Table, suite: Suite) -> list[dict[str, Any]]:
        """Each row's values by role: text, a float or a list, or None for a missing optional role."""
        columns.take_header(table, self.roles, suite)
        columns.drop_comments(table, suite)
        columns.settle(table, self.roles, suite)
        return columns.records(table, self.roles, suite)

    def recognises(self, table: Table, suite: Suite) -> bool:
        """Whether a table has a layout that can only be this task's. It is a copy of the first rows."""
        return False

    def may_read(self, table: Table) -> bool:
        """Whether to suggest the task for a table that nothing recognises."""
        required = [role for role in self.roles.values() if role.required]
        has_numbers = any(as_number(cell) is not None for row in table.head().rows for cell in row.cells)
        return table.width >= len(required) and (
            has_numbers or all(role.holds != "number" for role in required)
        )

    def count(self, data: Any) -> int:
        """How many items were read."""
        return len(data)

    def content(self, data: Any) -> Any:
        """The JSON value that the suite's digest hashes. Results compare only if it is the same."""
        return json.loads(json.dumps(data, default=_as_json), object_pairs_hook=sorted)


def _as_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else to_jsonable_python(value)
