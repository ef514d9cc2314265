"""gensim's .kv and .model, read without gensim, and other pickles of words and a matrix."""

import re
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, warn
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.matrices import LazyMatrix, QuantisedMatrix, SparseMatrix, first_rows
from wvbench.core.subwords.ngrams import FastTextRule
from wvbench.core.vectors import Matrix, Vectors
from wvbench.formats import npy_arrays, unpickling
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.unpickling import attributes, plain, stands_for
from wvbench.io import archives
from wvbench.io.compression import unwrap
from wvbench.io.source import Source

_WORD_LISTS = ("index_to_key", "index2word", "index2entity")


def matches(source: Source) -> bool:
    return bool(unpickling.START.match(source.head)) or source.head.startswith(
        (b"ccopy_reg\n", b"ccopyreg\n")
    )


def read(source: Source, options: Options) -> Vectors:
    with source.open() as stream:
        root = unpickling.load(stream)
    fields, prefix = attributes(root), ""
    if "wv" in fields:
        fields, prefix = attributes(fields["wv"]), "wv."
    keys = next((fields[name] for name in _WORD_LISTS if name in fields), None)
    if not unpickling.objects(keys):
        return pair_up(source, options, *unpickling.arrays_in(root))

    def stored(*names: str) -> Source | LazyMatrix | None:
        for name in names:
            if name in map(plain, fields.get("__numpys", ())):
                return _sidecar(source, prefix + name)
            if (matrix := _pickled_matrix(fields.get(name))) is not None:
                return matrix
        return None

    listed = unpickling.objects(keys)
    words = options.decode_all(key if type(key) is str else plain(key) for key in listed)
    while words and words[-1] is None:  # gensim leaves an empty row for each duplicate that it skipped
        words.pop()
    minn, maxn, buckets = (plain(fields.get(name)) for name in ("min_n", "max_n", "bucket"))
    has_ngrams = bool(buckets) and maxn >= minn
    if has_ngrams and not fields.get("compatible_hash"):
        if stored("vectors", "syn0") is None:
            raise WvbenchError("its n-grams use the hash of gensim before 3.7, which is not supported")
        warn(f"{source.name}: unseen words are not composed, as its n-grams are from gensim before 3.7")
        has_ngrams = False
    if not has_ngrams:
        return Vectors(
            words, _word_rows(stored("vectors", "syn0", "vectors_vocab"), len(listed))[: len(words)]
        )

    ngrams = stored("vectors_ngrams")
    table = npy_arrays.map_matrix(ngrams) if isinstance(ngrams, Source) else ngrams
    # gensim 3.7 kept only the rows of buckets that some word uses.
    kept = _bucket_rows(fields.get("hash2index")) if table is not None and table.shape[0] < buckets else None
    if table is None or table.shape[0] < (buckets if kept is None else kept[:, 1].max() + 1):
        raise WvbenchError(f"it lacks the vectors of its {buckets:,} n-gram buckets")
    composer = NgramComposer(table, FastTextRule(minn=minn, maxn=maxn, buckets=buckets, kept=kept))
    own_rows, words = stored("vectors_vocab"), list(map(str, words))
    is_compressed = stands_for(root, "CompressedFastTextKeyedVectors")
    if own_rows is None or is_compressed or (kept is not None and stored("vectors") is not None):
        matrix = _word_rows(stored("vectors"), len(listed))[: len(words)]
    else:
        matrix = composer.means(words, _word_rows(own_rows, len(listed))[: len(words)])
    return Vectors(words, matrix, composer=composer)


def _pickled_matrix(value: Any) -> LazyMatrix | None:
    """A NumPy array, or one of the classes that compress-fasttext puts in its place."""
    fields = attributes(value)
    if stands_for(value, "PQ"):
        return QuantisedMatrix(_array(fields["indexes"]), list(_array(fields["codes"]).astype(np.float32)))
    if stands_for(value, "DecomposedMatrix"):
        product: Matrix = _array(fields["compressed"]).astype("f4") @ _array(fields["components"]).astype(
            "f4"
        )
        return product
    if stands_for(value, "RowSparseMatrix"):
        rows, pairs = _pickled_matrix(fields["compressed"]), _bucket_rows(fields["mapping"])
        return None if rows is None or pairs is None else SparseMatrix(rows, pairs, plain(fields["nrows"]))
    values = unpickling.array(value)
    return values.astype(np.float32) if values is not None and values.size else None


def _array(value: Any) -> np.ndarray:
    return np.asarray(unpickling.array(value))


def _bucket_rows(mapping: Any) -> np.ndarray | None:
    """Pairs of a bucket and its row, sorted by bucket."""
    pairs = sorted((plain(bucket), plain(row)) for bucket, row in attributes(mapping).items())
    return np.array(pairs, np.intp) if pairs else None


def _word_rows(stored: Source | LazyMatrix | None, count: int) -> Matrix:
    if stored is None:
        raise WvbenchError("it is a gensim model without vectors; it may never have been trained")
    matrix = npy_arrays.read_matrix(stored) if isinstance(stored, Source) else stored
    if matrix.shape[0] != count:
        raise WvbenchError(f"there are {matrix.shape[0]:,} vectors but {count:,} words")
    return matrix if isinstance(matrix, np.ndarray) else first_rows(matrix, count)


def _sidecar(source: Source, attribute: str) -> Source:
    """The array that gensim saved beside the pickle. Either may have been compressed since."""
    bare = re.sub(r"\.(gz|bz2|xz|zst)$", "", source.name)
    endings = [".npy", ".npz"] if bare == source.name else [".npz", ".npy", f".npy{source.name[len(bare) :]}"]
    paths = [f"{name}.{attribute}{ending}" for name in (source.name, bare) for ending in endings]
    file = unwrap(source.parent.need(*paths, f"{bare}.{attribute}.npy.gz"))
    return archives.contents(file).need("val.npy") if archives.is_zip(file) else file
