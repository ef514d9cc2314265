"""What all models share.

Every model learns two tables, and sees its data in small blocks of words. Within a group of a block's
words, each output row is scored against each input row by their dot product, so a step is a few matrix
products. A model says which scores matter, what they should be, and what a wrong one costs.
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
from wvbench.core.devices import product

Blocks = tuple[Tensor, Tensor]
"""Two tensors of the shape [blocks, width]: word ids, and a number for each that the model understands."""
Epochs = Callable[[int], Iterator[tuple[Blocks, float]]]
"""Given an epoch's number, yields its blocks a chunk at a time, each chunk with its share of the epoch."""


class Term(NamedTuple):
    """One part of the loss: a table of scores for each group of words."""

    labels: Tensor
    """What each score should predict. It broadcasts to the shape of the weights."""
    weights: Tensor
    """[..., outputs, inputs]: how much each score counts."""
    across: bool = False
    """Where a block is a grid of words, whether the groups are its columns and not its rows."""

    def grouped(self, vectors: Tensor) -> Tensor:
        """A view of [..., words, dim] in this term's groups."""
        return vectors.transpose(-3, -2) if self.across else vectors


class Targets(NamedTuple):
    """What a batch should predict. None of it depends on the tables."""

    input_rows: Tensor
    """[..., inputs]"""
    output_rows: Tensor
    """[..., outputs]"""
    terms: list[Term]
    predictions: Tensor
    """Its sum is the number of predictions, over which the loss is averaged."""
    mix: Tensor | None = None
    """[..., inputs, inputs]: if given, the hidden vectors are `mix @ inputs`, and not the inputs."""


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
        inputs, outputs = self.inputs(targets), self.outputs(targets)
        hidden = inputs if targets.mix is None else targets.mix @ inputs
        total = hidden.new_zeros(())
        for term in targets.terms:
            scores = term.grouped(outputs) @ term.grouped(hidden).mT
            total = total + (term.weights * self.losses(scores, term.labels)).sum()
        return total / targets.predictions.sum().clamp(min=1e-9)

    def gradients(self, targets: Targets, inputs: Tensor, outputs: Tensor) -> list[RowGradients]:
        """The gradient of the summed loss, for the input table and for the output table.

        It overwrites `inputs` and `outputs`, since memory that is in the cache already is much faster.
        """
        terms, mix = targets.terms, targets.mix
        hidden, spare = (inputs, torch.empty_like(inputs)) if mix is None else (product(mix, inputs), inputs)
        slopes = []
        for term in terms:
            scores = product(term.grouped(outputs), term.grouped(hidden).mT)
            slopes.append(self.slopes(scores, term.labels).mul_(term.weights))
        to_hidden = _summed_products(terms, [table.mT for table in slopes], outputs, out=spare)
        to_outputs = _summed_products(terms, slopes, hidden, out=outputs)
        to_inputs = to_hidden if mix is None else product(mix.mT, to_hidden, out=hidden)
        to_input = RowGradients.of(targets.input_rows, to_inputs)
        to_output = RowGradients.of(targets.output_rows, to_outputs)
        return [self.bags.spread(to_input) if self.bags else to_input, to_output]


def _summed_products(terms: list[Term], slopes: list[Tensor], vectors: Tensor, out: Tensor) -> Tensor:
    """The sum over the terms of `slopes @ vectors`, each in its own groups."""
    (first, first_slopes), *others = zip(terms, slopes, strict=True)
    product(first_slopes, first.grouped(vectors), out=first.grouped(out))
    for term, term_slopes in others:
        term.grouped(out).add_(product(term_slopes, term.grouped(vectors)))
    return out


def _table(rows: int, columns: int) -> nn.Parameter:
    # NumPy asks the system for huge pages, which speed up reading and writing scattered rows.
    return nn.Parameter(torch.from_numpy(np.full((rows, columns), 0, np.float32)), requires_grad=False)
