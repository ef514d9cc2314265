"""The one reader of tables as people, spreadsheets and programs save them.

`dialect` cuts lines into cells, `header` finds columns by their names, and `table` reads whole files.
"""

from wvbench.io.tables.cells import as_list, as_number
from wvbench.io.tables.dialect import DELIMITERS, Dialect, Row, detect_dialect, stream_rows
from wvbench.io.tables.header import TEXT, Role, column_index, find_header, named_columns, plain_name
from wvbench.io.tables.table import Table, from_records, read_table

__all__ = [
    "DELIMITERS",
    "TEXT",
    "Dialect",
    "Role",
    "Row",
    "Table",
    "as_list",
    "as_number",
    "column_index",
    "detect_dialect",
    "find_header",
    "from_records",
    "named_columns",
    "plain_name",
    "read_table",
    "stream_rows",
]
