"""Magnitude: an SQLite table of words, their unit vectors as scaled integers, and their lengths."""

import struct
from contextlib import closing
from itertools import starmap

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.core.vectors import Vectors
from wvbench.formats.options import Options
from wvbench.formats.rows import GrowingMatrix
from wvbench.io.limits import check_shape
from wvbench.io.source import Source


def matches(source: Source) -> bool:
    return source.head.startswith(b"SQLite format 3\0")


def read(source: Source, options: Options) -> Vectors:
    import sqlite3

    with (
        source.local() as path,
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as database,
    ):
        database.text_factory = lambda text: text.decode(errors="replace")
        # Tables only, since reading a view would run the file's own SQL.
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        if not {"magnitude", "magnitude_format"} <= {name for (name,) in tables}:
            raise WvbenchError("it is an SQLite database, but not Magnitude's")
        settings = dict(database.execute("SELECT key, value FROM magnitude_format"))
        dim, size = int(settings["dim"]), int(settings["size"])
        check_shape(size, dim)
        columns = {name for _, name, *_ in database.execute("PRAGMA table_info(magnitude)")}
        values = [*(f"dim_{column}" for column in range(dim)), "magnitude" if "magnitude" in columns else "1"]
        words = [word for (word,) in database.execute("SELECT key FROM magnitude ORDER BY rowid")]
        records = database.execute(f"SELECT {', '.join(values)} FROM magnitude ORDER BY rowid")
        rows = GrowingMatrix(dim)
        pack = struct.Struct(f"{dim + 1}d").pack  # faster than np.array on tuples
        with progress(f"Reading {source.name}", len(words)) as advance:
            while batch := records.fetchmany(64):
                block = np.frombuffer(b"".join(starmap(pack, batch))).reshape(len(batch), dim + 1)
                rows.add(block[:, :-1] * block[:, -1:] / 10.0 ** settings.get("precision", 7))
                advance(len(batch))
    return Vectors(words, rows.matrix)
