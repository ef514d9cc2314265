"""Optimizers that touch only the rows in a batch, and keep one step size for each row."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from reference_models.tables import RowGradients, gather


class RowOptimizer(nn.Module, ABC):
    """Updates one table. Its state is in buffers, so that it moves to a GPU and into a checkpoint."""

    def __init__(self, table: Tensor, clip: float, gain: float = 1.0) -> None:
        """Gradients are multiplied by `gain`, and then each row's is clipped to the length `clip`."""
        super().__init__()
        self.table, self.clip, self.gain = table.detach(), clip, gain

    @abstractmethod
    def descend(self, gradients: RowGradients, lengths: Tensor, scales: Tensor, rate: Tensor) -> None:
        """Step against the gradients, of these lengths, as if each were multiplied by its scale."""

    def step(self, gradients: RowGradients, rate: Tensor) -> None:
        """Update the table. This uses up the gradients."""
        lengths = torch.linalg.vector_norm(gradients.values, dim=1)
        scales = torch.full_like(lengths, self.gain)
        if self.clip:
            # The sum of a row's gradients is no longer than the sum of their lengths, which is cheaper.
            totals = self.table.new_zeros(len(self.table)).scatter_add_(0, gradients.rows, lengths)
            scales = torch.minimum(scales, self.clip / totals.index_select(0, gradients.rows))
        self.descend(gradients, lengths, scales, rate)

    def _subtract(self, gradients: RowGradients, sizes: Tensor) -> None:
        self.table.index_add_(0, gradients.rows, gradients.values.mul_(sizes.neg_()[:, None]))


class SGD(RowOptimizer):
    """The same step size for every row, as in the original word2vec."""

    def descend(self, gradients: RowGradients, lengths: Tensor, scales: Tensor, rate: Tensor) -> None:
        self._subtract(gradients, scales * rate)


class Adagrad(RowOptimizer):
    """A row's steps shrink as its squared gradients add up, so frequent words settle while rare ones learn.

    The sums start high. A row then begins as under SGD, and its first gradient does not throw it far.
    """

    START = 1000.0
    squares: Tensor

    def __init__(self, table: Tensor, clip: float, gain: float = 1.0) -> None:
        super().__init__(table, clip, gain)
        self.register_buffer("squares", self.table.new_ones(len(table)))

    def descend(self, gradients: RowGradients, lengths: Tensor, scales: Tensor, rate: Tensor) -> None:
        self.squares.scatter_add_(0, gradients.rows, (lengths * scales).square_().div_(self.START))
        self._subtract(gradients, self.squares.index_select(0, gradients.rows).rsqrt_().mul_(scales * rate))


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

    def descend(self, gradients: RowGradients, lengths: Tensor, scales: Tensor, rate: Tensor) -> None:
        rows, values = gradients
        # Give every mention of a row the row's whole gradient. All of them then write the same new values.
        mentions = torch.arange(len(rows), device=rows.device)
        last = rows.new_zeros(len(self.table)).scatter_reduce_(0, rows, mentions, "amax")[rows]
        whole = gather(torch.zeros_like(values).index_add_(0, last, values.mul_(scales[:, None])), last)

        steps = self.steps[rows] + 1
        means = gather(self.means, rows).lerp_(whole, 1 - self.MEAN_DECAY)
        squares = self.squares[rows].lerp_(whole.square_().mean(1, keepdim=True), 1 - self.SQUARE_DECAY)
        spread = (squares / (1 - self.SQUARE_DECAY**steps)).sqrt_().add_(self.EPSILON)
        moved = gather(self.table, rows).addcmul_(means, -rate / (1 - self.MEAN_DECAY**steps) / spread)
        for state, new in (
            (self.steps, steps),
            (self.means, means),
            (self.squares, squares),
            (self.table, moved),
        ):
            state.index_copy_(0, rows, new)


OPTIMIZERS: dict[str, type[RowOptimizer]] = {"adagrad": Adagrad, "sgd": SGD, "adam": Adam}
