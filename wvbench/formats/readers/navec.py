"""navec: a tar of the words in vocab.bin and their product-quantised vectors in pq.bin."""

from wvbench.core.subwords.matrices import QuantisedMatrix, first_rows
from wvbench.core.vectors import Vectors
from wvbench.formats.cursor import Cursor
from wvbench.formats.options import Options
from wvbench.io.compression import unwrap
from wvbench.io.limits import check_shape
from wvbench.io.source import Source


def matches(source: Source) -> bool:
    return bool(source.find("pq.bin") and source.find("vocab.bin"))


def read(source: Source, options: Options) -> Vectors:
    vocabulary = unwrap(source.need("vocab.bin")).read()
    after_counts = 4 + 4 * int.from_bytes(vocabulary[:4], "little")
    words = vocabulary[after_counts:].decode(errors="replace").split("\n")

    cursor = Cursor(source.need("pq.bin"))
    rows, dim, parts, centroid_count = cursor.unpack("4I")
    check_shape(rows, dim)
    codes = cursor.array("u1", (rows, parts), "the quantised matrix")
    centroids = cursor.array("<f4", (parts, centroid_count, dim // parts), "the quantiser")
    return Vectors(words, first_rows(QuantisedMatrix(codes, list(centroids)), rows))
