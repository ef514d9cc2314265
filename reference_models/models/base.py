"""What all models share.

Every model learns two tables, and sees its data in small blocks of words. Within a block, each output row
is scored against each input row by their dot product, so a step is a few matrix products. A model says
which scores matter, what they should be, and what a wrong one costs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reference_models.corpus.selection import Selection
from reference_models.settings import Settings
from reference_models.tables import Bags, RowGradients, gather
from wvbench.core.devices import block_product

Blocks = tuple[Tensor, Tensor]
"""Two tensors of the shape [blocks, width]: word ids, and a number for each that the model understands."""
Epochs = Callable[[int], Iterator[tuple[Blocks, float]]]
"""Given an epoch's number, yields its blocks a chunk at a time, each chunk with its share of the epoch."""


class Targets(NamedTuple):
    """What a batch should predict. None of it depends on the tables."""

    input_rows: Tensor
    """[blocks, inputs]"""
    output_rows: Tensor
    """[blocks, outputs]"""
    labels: Tensor
    """What each score should predict. It broadcasts to [blocks, outputs, inputs]."""
    weights: Tensor
    """[blocks, outputs, inputs]: how much each score counts. Most count for nothing."""
    predictions: Tensor
    """Its sum is the number of predictions, over which the loss is averaged."""
    mix: Tensor | None = None
    """[blocks, inputs, inputs]: if given, input i is replaced by the sum over k of mix[k, i] * input k."""


class Model(nn.Module, ABC):
    """`forward` gives the loss of a batch, and `gradients` its derivatives, written out by hand."""

    block_width: int
    chance_loss: float = float("inf")
    """The loss of a model that only guesses."""

    def __init__(
        self, counts: NDArray[np.int64], settings: Settings, bags: Bags | None = None, extra_columns: int = 0
    ) -> None:
        """`counts` has each word's count. With `bags`, a word's input is the mean of its subwords' rows."""
        super().__init__()
        self.settings, self.bags = settings, bags
        self.input = _table(bags.row_count if bags else len(counts), settings.dim + extra_columns)
        self.output = _table(len(counts), settings.dim + extra_columns)
        np.random.default_rng(settings.seed).random(dtype=np.float32, out=self.input.numpy())
        self.input.sub_(0.5).mul_(1.6 / settings.dim**0.5)

    @abstractmethod
    def epochs(self, text: Selection, scratch: Path) -> Epochs:
        """Prepare to train on `text`. Any files go into the folder `scratch`, which the caller deletes."""

    @abstractmethod
    def targets(self, blocks: Blocks) -> Targets: ...

    @abstractmethod
    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The loss of each score, before its weight."""

    @abstractmethod
    def slopes(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The derivative of each loss in its score. This may overwrite the scores."""

    def inputs(self, targets: Targets) -> Tensor:
        rows = targets.input_rows
        return self.bags.mean(self.input, rows) if self.bags else gather(self.input, rows)

    def outputs(self, targets: Targets) -> Tensor:
        return gather(self.output, targets.output_rows)

    def forward(self, blocks: Blocks) -> Tensor:
        """The mean loss of a prediction."""
        targets = self.targets(blocks)
        hidden = self.inputs(targets) if targets.mix is None else targets.mix.mT @ self.inputs(targets)
        losses = self.losses(self.outputs(targets) @ hidden.mT, targets.labels)
        return (targets.weights * losses).sum() / targets.predictions.sum().clamp(min=1e-9)

    def gradients(self, targets: Targets, inputs: Tensor, outputs: Tensor) -> list[RowGradients]:
        """The gradient of the summed loss, for the input table and for the output table."""
        scores = block_product(outputs, inputs.mT)
        if targets.mix is not None:  # mixing the scores equals scoring the mixed vectors, and is less work
            scores = block_product(scores, targets.mix)
        slopes = self.slopes(scores, targets.labels).mul_(targets.weights)
        if targets.mix is not None:
            slopes = block_product(slopes, targets.mix.mT)
        to_input = RowGradients.of(targets.input_rows, block_product(slopes.mT, outputs))
        to_output = RowGradients.of(targets.output_rows, block_product(slopes, inputs))
        return [self.bags.spread(to_input) if self.bags else to_input, to_output]


def _table(rows: int, columns: int) -> nn.Parameter:
    # NumPy asks the system for huge pages, which speed up reading and writing scattered rows.
    return nn.Parameter(torch.from_numpy(np.full((rows, columns), 0, np.float32)), requires_grad=False)
