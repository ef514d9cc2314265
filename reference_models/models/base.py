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


Grouping = Callable[[Tensor], Tensor]
"""Gives a view of a batch's vectors as [..., words of a group, dim]."""


class Term(NamedTuple):
    """One part of the loss: a table of scores for each group of words. By default a group is a tile."""

    labels: Tensor
    """What each score should predict. It broadcasts to the shape of the weights."""
    weights: Tensor
    """[..., outputs, inputs]: how much each score counts."""
    group_outputs: Grouping = lambda vectors: vectors
    group_hidden: Grouping = lambda vectors: vectors
    reuses_outputs: bool = False
    """Whether an earlier term has its output rows too. Every term has all the hidden vectors."""

    def split(self, sizes: list[int]) -> list["Term"]:
        parts = _split([self.labels.expand_as(self.weights), self.weights], sizes)
        return [self._replace(labels=labels, weights=weights) for labels, weights in parts]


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

    def split(self, sizes: list[int]) -> list["Targets"]:
        """The targets of batches of so many blocks each."""
        mixes = [] if self.mix is None else [self.mix]
        parts = _split([self.input_rows, self.output_rows, self.predictions, *mixes], sizes)
        terms = zip(*(term.split(sizes) for term in self.terms), strict=True)
        return [
            Targets(input_rows, output_rows, list(own_terms), *rest)
            for (input_rows, output_rows, *rest), own_terms in zip(parts, terms, strict=True)
        ]


def _split(tensors: list[Tensor], sizes: list[int]) -> Iterator[tuple[Tensor, ...]]:
    return zip(*(values.split_with_sizes(sizes) for values in tensors), strict=True)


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
            scores = term.group_outputs(outputs) @ term.group_hidden(hidden).mT
            total = total + (term.weights * self.losses(scores, term.labels)).sum()
        return total / targets.predictions.sum().clamp(min=1e-9)

    def gradients(self, targets: Targets, inputs: Tensor, outputs: Tensor) -> list[RowGradients]:
        """The gradient of the summed loss, for the input table and for the output table.

        It overwrites `inputs` and `outputs`, since memory that is in the cache already is much faster.
        """
        terms, mix = targets.terms, targets.mix
        hidden = inputs if mix is None else product(mix, inputs)
        to_hidden = torch.empty_like(inputs) if mix is None else inputs
        slopes: list[Tensor] = []
        for term in terms:
            grouped = term.group_outputs(outputs)
            scores = product(grouped, term.group_hidden(hidden).mT)
            term_slopes = self.slopes(scores, term.labels).mul_(term.weights)
            _store_product(term_slopes.mT, grouped, term.group_hidden(to_hidden), add=bool(slopes))
            slopes.append(term_slopes)
        to_outputs = outputs
        for term, term_slopes in zip(terms, slopes, strict=True):
            grouped = term.group_outputs(to_outputs)
            _store_product(term_slopes, term.group_hidden(hidden), grouped, add=term.reuses_outputs)
        to_inputs = to_hidden if mix is None else product(mix.mT, to_hidden, out=hidden)
        to_input = RowGradients.of(targets.input_rows, to_inputs)
        to_output = RowGradients.of(targets.output_rows, to_outputs)
        return [self.bags.spread(to_input) if self.bags else to_input, to_output]


def _store_product(left: Tensor, right: Tensor, out: Tensor, add: bool) -> None:
    if add:
        out.add_(product(left, right))
    else:
        product(left, right, out=out)


def _table(rows: int, columns: int) -> nn.Parameter:
    # NumPy asks the system for huge pages, which speed up reading and writing scattered rows.
    return nn.Parameter(torch.from_numpy(np.full((rows, columns), 0, np.float32)), requires_grad=False)
