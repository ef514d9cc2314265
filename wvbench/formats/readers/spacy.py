"""A spaCy pipeline or its vocab folder, read without spaCy."""

from pathlib import Path
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.hashes import Spans, murmur64a
from wvbench.core.subwords.ngrams import FloretRule
from wvbench.core.vectors import Vectors
from wvbench.formats import npy_arrays
from wvbench.formats.options import Options
from wvbench.io.source import Source


def matches(source: Source) -> bool:
    return bool(_vocab_folder(source).find("key2row"))


def read(source: Source, options: Options) -> Vectors:
    import msgpack

    folder = _vocab_folder(source)
    table = folder.need("vectors")
    config = file.json() if (file := folder.find("vectors.cfg")) else {}
    if config.get("mode") == "floret":
        return _read_floret(table, config)
    rows: dict[int, int] = msgpack.unpackb(folder.need("key2row").read(), strict_map_key=False)
    if not rows:
        raise WvbenchError("this spaCy pipeline has no word vectors; the md and lg ones do")
    strings = folder.need("strings.json").json()
    symbols = _symbols()
    names = np.array([*symbols.values(), *strings], object)
    name_keys = np.concatenate([np.fromiter(symbols, np.uint64), murmur64a(Spans.of_texts(strings), seed=1)])
    keys = np.fromiter(rows, np.uint64, len(rows))  # they are in order of frequency; the rows need not be
    order = name_keys.argsort()
    places = order[np.searchsorted(name_keys[order][:-1], keys)]
    is_named = name_keys[places] == keys
    if not is_named.all():
        warn(f"{source.name}: {(~is_named).sum():,} keys are left out, as strings.json lacks their words")
    word_rows = np.fromiter(rows.values(), np.intp, len(rows))[is_named]
    return Vectors(names[places[is_named]].tolist(), npy_arrays.map_matrix(table)[word_rows])


def _vocab_folder(source: Source) -> Source:
    if source.name == "vectors" and not source.is_folder:
        return source.parent
    return source.find("vocab") or source


def _symbols() -> dict[int, str]:
    """spaCy keys its built-in names, everyday words such as "root" among them, by number and not by hash."""
    lines = Path(__file__).with_name("spacy_symbols.txt").read_text(encoding="utf-8").splitlines()
    runs = [line.split() for line in lines if not line.startswith("#")]
    return {key: name for first, *names in runs for key, name in enumerate(names, int(first))}


def _read_floret(file: Source, config: dict[str, Any]) -> Vectors:
    table = npy_arrays.map_matrix(file)
    rule = FloretRule(
        minn=config["minn"],
        maxn=config["maxn"],
        buckets=table.shape[0],
        hash_count=config["hash_count"],
        seed=config["hash_seed"],
        marks=(config["bow"].encode(), config["eow"].encode()),
        bare_marks=True,
    )
    return Vectors([], np.empty((0, table.shape[1])), composer=NgramComposer(table, rule))
