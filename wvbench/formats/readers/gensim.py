"""gensim's .kv and .model, read without gensim, and other pickles of words and a matrix."""

import re
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.matrices import LazyMatrix
from wvbench.core.subwords.ngrams import FastTextRule
from wvbench.core.vectors import Matrix, Vectors
from wvbench.formats import npy_arrays, unpickling
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.io import archives
from wvbench.io.compression import unwrap
from wvbench.io.source import Source

_WORD_LISTS = ("index_to_key", "index2word", "index2entity")


def matches(source: Source) -> bool:
    return bool(re.match(rb"\x80[\x02-\x05]|ccopy_?reg\n", source.head))


def read(source: Source, options: Options) -> Vectors:
    with source.open() as stream:
        root = unpickling.load(stream)
    fields, prefix = unpickling.attributes(root), ""
    if "wv" in fields:
        fields, prefix = unpickling.attributes(fields["wv"]), "wv."
    keys = next((fields[name] for name in _WORD_LISTS if name in fields), None)
    if keys is None:
        return pair_up(source, options, *unpickling.arrays_in(root))

    def stored(*names: str) -> Source | Matrix | None:
        for name in names:
            if name in fields.get("__numpys", ()):
                return _sidecar(source, prefix + name)
            if (values := unpickling.array(fields.get(name))) is not None and values.size:
                return values.astype(np.float32)
        return None

    words = [key if type(key) is str else unpickling.plain(key) for key in unpickling.objects(keys)]
    while words and words[-1] is None:  # gensim leaves an empty row for each duplicate that it skipped
        words.pop()
    settings = {name: unpickling.plain(fields.get(name)) for name in ("min_n", "max_n", "bucket")}
    has_ngrams = bool(settings["bucket"]) and settings["max_n"] >= settings["min_n"]
    if has_ngrams and not fields.get("compatible_hash"):
        if stored("vectors", "syn0") is None:
            raise WvbenchError("its n-grams use the hash of gensim before 3.7, which is not supported")
        warn(f"{source.name}: unseen words are not composed, as its n-grams are from gensim before 3.7")
        has_ngrams = False
    if not has_ngrams:
        return Vectors(words, _word_rows(stored("vectors", "syn0", "vectors_vocab"), keys, len(words)))

    ngrams = stored("vectors_ngrams")
    table: LazyMatrix | None = npy_arrays.map_matrix(ngrams) if isinstance(ngrams, Source) else ngrams
    if table is None or table.shape[0] < settings["bucket"]:
        raise WvbenchError(f"it lacks the vectors of its {settings['bucket']:,} n-gram buckets")
    rule = FastTextRule(minn=settings["min_n"], maxn=settings["max_n"], buckets=settings["bucket"])
    composer = NgramComposer(table, rule)
    words = list(map(str, words))
    matrix = composer.means(words, _word_rows(stored("vectors_vocab"), keys, len(words)))
    return Vectors(words, matrix, composer=composer)


def _word_rows(stored: Source | Matrix | None, keys: list[Any], count: int) -> Matrix:
    if stored is None:
        raise WvbenchError("it is a gensim model without vectors; it may never have been trained")
    matrix = npy_arrays.read_matrix(stored) if isinstance(stored, Source) else stored
    if len(matrix) != len(keys):
        raise WvbenchError(f"there are {len(matrix):,} vectors but {len(keys):,} words")
    return matrix[:count]


def _sidecar(source: Source, attribute: str) -> Source:
    """The array that gensim saved beside the pickle. Either may have been compressed since."""
    bare = re.sub(r"\.(gz|bz2|xz|zst)$", "", source.name)
    endings = [".npy", ".npz"] if bare == source.name else [".npz", ".npy", f".npy{source.name[len(bare) :]}"]
    paths = [f"{name}.{attribute}{ending}" for name in (source.name, bare) for ending in endings]
    file = unwrap(source.parent.need(*paths, f"{bare}.{attribute}.npy.gz"))
    return archives.contents(file).need("val.npy") if archives.is_zip(file) else file
