"""Optimizers that touch only the rows in a batch, and keep one step size for each row."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.linalg import vector_norm

from reference_models.tables import RowGradients, gather


class RowOptimizer(nn.Module, ABC):
    """Updates one table. Its state is in buffers, so that it moves to a GPU and into a checkpoint."""

    def __init__(self, table: Tensor, clip: float, gain: float = 1.0) -> None:
        """Gradients are multiplied by `gain`. `clip` is the longest that a row's may be; 0 sets no limit."""
        super().__init__()
        self.table, self.clip, self.gain = table.detach(), clip, gain
        self._zeros = self.table.new_zeros(len(table))

    @abstractmethod
    def step(self, gradients: RowGradients, rate: Tensor) -> None:
        """Update the table at the learning rate `rate`. This overwrites the gradients."""

    def _clipped(self, rows: Tensor, lengths: Tensor, divisors: Tensor) -> Tensor:
        """Raise the divisors of gradients of these lengths, so that no row's sum is longer than `clip`."""
        if not self.clip:
            return divisors
        # The sum of the lengths is an upper bound on the length of the sum, and far cheaper to compute.
        totals = self._zeros.scatter_add_(0, rows, lengths).index_select(0, rows)
        self._zeros.scatter_(0, rows, 0)
        return divisors.clamp_(min=totals.mul_(self.gain / self.clip))


class SGD(RowOptimizer):
    """The same step size for every row, as in the original word2vec."""

    def divisors(self, rows: Tensor, lengths: Tensor) -> Tensor:
        return torch.ones_like(lengths)

    def step(self, gradients: RowGradients, rate: Tensor) -> None:
        rows, values = gradients
        lengths = vector_norm(values, dim=1)
        divisors = self._clipped(rows, lengths, self.divisors(rows, lengths))
        sizes = torch.div(rate * -self.gain, divisors, out=divisors)
        self.table.index_add_(0, rows, values.mul_(sizes.unsqueeze_(1)))


class Adagrad(SGD):
    """A row's steps shrink as its squared gradients add up, so frequent words settle while rare ones learn.

    The sums start high, at `START`, and are kept in units of it. A row thus begins as under SGD, where the
    usual start from zero would let its first gradient throw it far.
    """

    START = 5000.0
    squares: Tensor

    def __init__(self, table: Tensor, clip: float, gain: float = 1.0) -> None:
        super().__init__(table, clip, gain)
        self.register_buffer("squares", self.table.new_ones(len(table)))

    def divisors(self, rows: Tensor, lengths: Tensor) -> Tensor:
        self.squares.scatter_add_(0, rows, lengths.square().mul_(self.gain**2 / self.START))
        return self.squares.index_select(0, rows).sqrt_()


class Adam(RowOptimizer):
    """Steps along a row's running mean gradient, over the root of its running mean square."""

    MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8
    means: Tensor
    squares: Tensor
    steps: Tensor

    def __init__(self, table: Tensor, clip: float, gain: float = 1.0) -> None:
        super().__init__(table, clip, gain)
        self.register_buffer("means", torch.zeros_like(self.table))
        self.register_buffer("squares", self.table.new_zeros(len(table), 1))
        self.register_buffer("steps", self.table.new_zeros(len(table), 1))

    def step(self, gradients: RowGradients, rate: Tensor) -> None:
        rows, values = gradients
        lengths = vector_norm(values, dim=1)
        values.mul_(self.gain / self._clipped(rows, lengths, torch.ones_like(lengths))[:, None])
        # A row may occur many times in a batch. Each occurrence gets the summed gradient, so that all of
        # them write the same new values.
        places = torch.arange(len(rows), device=rows.device)
        last = rows.new_empty(len(self.table)).scatter_reduce_(0, rows, places, "amax", include_self=False)
        last = last[rows]
        whole = gather(torch.zeros_like(values).index_add_(0, last, values), last)

        steps = self.steps[rows] + 1
        means = gather(self.means, rows).lerp_(whole, 1 - self.MEAN_DECAY)
        squares = self.squares[rows].lerp_(whole.square_().mean(1, keepdim=True), 1 - self.SQUARE_DECAY)
        spread = (squares / (1 - self.SQUARE_DECAY**steps)).sqrt_().add_(self.EPSILON)
        moved = gather(self.table, rows).addcmul_(means, -rate / (1 - self.MEAN_DECAY**steps) / spread)
        self.steps[rows], self.squares[rows] = steps, squares
        self.means.index_copy_(0, rows, means)
        self.table.index_copy_(0, rows, moved)


OPTIMIZERS: dict[str, type[RowOptimizer]] = {"adagrad": Adagrad, "sgd": SGD, "adam": Adam}
