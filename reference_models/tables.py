"""Reading rows of a table, and sending gradients back to them."""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag


class RowGradients(NamedTuple):
    """The gradient of a few rows of a table. A row may be named many times: its gradient is their sum."""

    rows: Tensor
    values: Tensor

    @classmethod
    def of(cls, rows: Tensor, values: Tensor) -> "RowGradients":
        return cls(rows.reshape(-1), values.flatten(0, -2))


def gather(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, but faster."""
    flat = rows.reshape(-1)
    if table.is_cpu and table.ndim == 2:  # as bags of one row each, since that kernel prefetches
        found = torch.embedding_bag(table, flat, _count_to(flat.numel()))[0]
    else:
        found = table.index_select(0, flat)
    return found.view(rows.shape + table.shape[1:])


@lru_cache(maxsize=16)
def _count_to(end: int) -> Tensor:
    with torch.inference_mode(False):  # autograd may meet it later
        return torch.arange(end)


class Bags(nn.Module):
    """Each word as a bag of input rows, whose mean is its vector. Every kind of subword model is this.

    Word w's rows are `rows[offsets[w] : offsets[w + 1]]`.
    """

    rows: Tensor
    starts: Tensor
    sizes: Tensor

    def __init__(self, rows: Tensor, offsets: Tensor, row_count: int) -> None:
        super().__init__()
        self.row_count = row_count
        for name, values in {"rows": rows, "starts": offsets[:-1], "sizes": offsets.diff()}.items():
            self.register_buffer(name, values, persistent=False)

    def mean(self, table: Tensor, words: Tensor) -> Tensor:
        distinct, places = torch.unique(words, return_inverse=True)
        rows, owners, offsets = self._contents(distinct)
        shares = self.sizes[distinct].to(table.dtype).reciprocal().index_select(0, owners)
        return gather(embedding_bag(rows, table, offsets, mode="sum", per_sample_weights=shares), places)

    def spread(self, gradients: RowGradients) -> RowGradients:
        """Pass the gradients of words on to the rows in their bags."""
        words, values = _sum_by_row(gradients.rows, gradients.values)
        rows, owners, _ = self._contents(words)
        return _sum_by_row(rows, values.div_(self.sizes[words][:, None]), owners)

    def _contents(self, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The words' rows in one list, which of the words each belongs to, and where each word's begin."""
        sizes = self.sizes[words]
        owners, offsets = torch.repeat_interleave(sizes), sizes.cumsum(0) - sizes
        shifts = (self.starts[words] - offsets).index_select(0, owners)
        return (
            self.rows.index_select(0, torch.arange(len(owners), device=words.device) + shifts),
            owners,
            offsets,
        )


def _sum_by_row(rows: Tensor, values: Tensor, sources: Tensor | None = None) -> RowGradients:
    """Name each row once. The gradient of `rows[i]` is `values[sources[i]]`, or by default `values[i]`."""
    ordered, order = rows.sort(stable=True)
    distinct, repeats = torch.unique_consecutive(ordered, return_counts=True)
    order = order if sources is None else sources.index_select(0, order)
    return RowGradients(
        distinct.long(), embedding_bag(order, values, repeats.cumsum(0) - repeats, mode="sum")
    )
