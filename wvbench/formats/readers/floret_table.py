"""floret's hash table as text. It has no words, so every word is composed, as spaCy does it."""

import re

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.ngrams import FloretRule
from wvbench.core.vectors import Vectors
from wvbench.formats import lines
from wvbench.formats.options import Options
from wvbench.io.limits import check_shape, truncated
from wvbench.io.source import Source

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?" + rb"(\d{1,20}) " * 6 + rb"([^\d\s]) ([^\d\s]) *\r?\n")


def matches(source: Source) -> bool:
    return bool(_HEADER.match(source.head))


def read(source: Source, options: Options) -> Vectors:
    header = _HEADER.match(source.head)
    if header is None:
        raise WvbenchError("line 1 is not floret's header of six numbers and two marks")
    buckets, dim, minn, maxn, hash_count, seed = map(int, header.groups()[:6])
    check_shape(buckets, dim)
    marks = (header[7], header[8])
    rule = FloretRule(
        minn=minn, maxn=maxn, buckets=buckets, hash_count=hash_count, seed=seed, marks=marks, bare_marks=True
    )
    table = lines.read_lines(source, header.end(), dim)
    if len(table.words) < buckets:
        raise truncated(f"{buckets:,} rows declared, but it ends after line {table.lines}")
    if table.words != list(map(str, range(buckets))):
        raise WvbenchError(f"its rows are not numbered from 0 to {buckets - 1:,}")
    return Vectors([], np.empty((0, dim)), composer=NgramComposer(table.matrix, rule))
