"""Word vectors as means of table rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.subwords.matrices import LazyMatrix, QuantisedMatrix, SparseMatrix
from wvbench.core.subwords.ngrams import Bags, NgramRule, Words
from wvbench.core.threads import map_in_threads
from wvbench.core.vectors import Composer, Matrix, unit_rows

_SLAB_BYTES = 96 << 20
_WORDS_AT_ONCE = 1024


@dataclass(frozen=True)
class NgramComposer(Composer):
    """A word is the mean of its n-grams' rows, which start at row `first` of the table."""

    table: LazyMatrix
    rule: NgramRule
    first: int = 0
    unit_length: bool = False
    encoding: str | None = None
    """That of the text which the n-grams were cut from, if it was not UTF-8."""

    @property
    def nbytes(self) -> int:
        if isinstance(self.table, QuantisedMatrix):
            return int(self.table.codes[self.first :].nbytes)
        rows = self.table.kept_rows if isinstance(self.table, SparseMatrix) else self.table
        return 4 * (rows.shape[0] - self.first) * rows.shape[1]

    def compose(self, words: Sequence[str]) -> Matrix:
        means = self.means(
            [word.encode(self.encoding, "replace") for word in words] if self.encoding else words
        )
        if not np.isfinite(means).all():
            word = words[int(np.isfinite(means).all(axis=1).argmin())]
            raise WvbenchError(f"the n-grams of {word!r} have non-finite values (NaN or infinity)")
        return unit_rows(means) if self.unit_length else means

    def means(self, words: Words, own_rows: Matrix | None = None) -> Matrix:
        """Each word's mean row. A known word's own row counts as one more, and `own_rows` is overwritten."""
        ids, offsets = self.rule.bags(words)
        ids += self.first
        counts = np.diff(offsets) + (own_rows is not None)
        sums = np.zeros((len(counts), self.table.shape[1]), np.float32) if own_rows is None else own_rows
        add_rows(sums, self.table, (ids, offsets))
        sums /= counts.clip(1).astype(np.float32)[:, None]
        return sums


def add_rows(sums: Matrix, table: LazyMatrix, bags: Bags) -> None:
    """Add the table rows of bag i to `sums[i]`. The table is read in slabs, so it need not fit in memory."""
    from scipy.sparse import csr_array

    ids, offsets = bags
    if not len(ids):
        return
    is_used = np.zeros(table.shape[0], bool)
    is_used[ids] = True
    used = np.flatnonzero(is_used)
    # Each slab costs a pass over `sums`, so slabs grow with it.
    slab_rows = min(len(used), max(1, _SLAB_BYTES // (4 * table.shape[1]), len(sums) // 4))
    slabs, columns = np.divmod((np.cumsum(is_used, dtype=np.int32) - 1)[ids], slab_rows)
    # Sort the ids by slab and then by word. `starts` says where each pair of a slab and a word begins.
    slab_count = -(-len(used) // slab_rows)
    columns = columns[np.argsort(slabs.astype(np.min_scalar_type(slab_count)), kind="stable")]
    slabs *= len(sums)
    slabs += np.repeat(np.arange(len(sums), dtype=np.int32), np.diff(offsets))
    starts = np.append(0, np.bincount(slabs, minlength=slab_count * len(sums)).cumsum())
    del slabs

    def add_slab(number: int, rows: Matrix) -> None:
        def add_block(start: int) -> None:
            block = sums[start : start + _WORDS_AT_ONCE]
            line = number * len(sums) + start
            bounds = starts[line : line + len(block) + 1]
            taken = columns[bounds[0] : bounds[-1]]
            parts = (np.ones(len(taken), np.float32), taken, bounds - bounds[0])
            with np.errstate(all="ignore"):
                block += csr_array(parts, (len(block), len(rows))) @ rows

        map_in_threads(add_block, range(0, len(sums), _WORDS_AT_ONCE))

    for number, start in enumerate(range(0, len(used), slab_rows)):
        add_slab(number, table[used[start : start + slab_rows]])
