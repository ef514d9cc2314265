"""A wvbench format plugin for JSON Lines, each like {"word": "cat", "vector": [0.1, 0.2]}."""

import json

from wvbench import Vectors, WvbenchError
from wvbench.formats import Options, Source


def matches(source: Source) -> bool:
    first_line = source.head.partition(b"\n")[0]
    return first_line.startswith(b"{") and b'"word"' in first_line and b'"vector"' in first_line


def read(source: Source, options: Options) -> Vectors:
    words, rows = [], []
    with source.open() as lines:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line)
                words.append(record["word"])
                rows.append(record["vector"])
            except (ValueError, KeyError) as error:
                raise WvbenchError(f"line {number} is not a word and a vector in JSON") from error
    return Vectors(words, rows)
