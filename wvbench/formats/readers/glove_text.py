"""GloVe text: a word and its values on each line, with no header."""

from wvbench.core.vectors import Vectors
from wvbench.formats import lines
from wvbench.formats.options import Options
from wvbench.io.source import Source


def matches(source: Source) -> bool:
    if source.head[:64].count(b"\0") > 3:  # a binary file, such as a damaged zip, may hold text further on
        return False
    rows = lines.sample(source.head)
    numeric = sum(lines.trailing_numbers(b"word" + row.rstrip(b"-+eE")) > 1 for row in rows)
    return 2 * numeric >= len(rows) > 0


def read(source: Source, options: Options) -> Vectors:
    table = lines.read_lines(source)
    return Vectors(table.words, table.matrix)
