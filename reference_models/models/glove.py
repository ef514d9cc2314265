"""GloVe (Pennington et al., 2014): a weighted least-squares fit to the logarithms of co-occurrence counts.

loss = sum over pairs of weight(count) * (input . output + input bias + output bias - log count) ** 2 / 2
weight(count) = min(1, count / x_max) ** 0.75

Two extra columns hold the biases. An input row ends in (its bias, 1) and an output row in (1, its bias),
so that their dot product is the whole prediction.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from reference_models.corpus.selection import Selection
from reference_models.models.base import Blocks, Epochs, Model, Targets, Term
from reference_models.models.cooccurrences import WIDTH, Cooccurrences
from reference_models.settings import Settings
from reference_models.tables import Bags, RowGradients

WEIGHT_POWER = 0.75
_INPUT_ONE, _OUTPUT_ONE = -1, -2


class GloVe(Model):
    """Its blocks are (words, counts): a word and its partners, with the count that it shares with each."""

    block_width = WIDTH

    def __init__(self, counts: NDArray[np.int64], settings: Settings, bags: Bags | None = None) -> None:
        super().__init__(counts, settings, bags, extra_columns=2)
        self.input[:, -2:] = 0
        self.input[:, _INPUT_ONE] = self.output[:, _OUTPUT_ONE] = 1

    def epochs(self, text: Selection, scratch: Path) -> Epochs:
        return Cooccurrences(text, self.settings, scratch, self.input.device).epoch

    def targets(self, blocks: Blocks) -> Targets:
        words, counts = blocks
        weights = (counts / self.settings.x_max).clamp_(max=1).pow_(WEIGHT_POWER)
        # Each pair is fitted in both directions, but a word's pair with itself is only one cell of the table.
        weights = torch.where(words == words[:, :1], weights / 2, weights)
        labels = counts.clamp(min=1e-9).log_()
        term = Term(_in_both_directions(labels), _in_both_directions(weights))
        return Targets(words, words, [term], 2 * weights)

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return (scores - labels) ** 2 / 2

    def slopes(self, scores: Tensor, labels: Tensor) -> Tensor:
        return scores.sub_(labels)

    def gradients(self, targets: Targets, inputs: Tensor, outputs: Tensor) -> list[RowGradients]:
        to_input, to_output = super().gradients(targets, inputs, outputs)
        to_input.values[:, _INPUT_ONE].zero_()
        to_output.values[:, _OUTPUT_ONE].zero_()
        return [to_input, to_output]


def _in_both_directions(values: Tensor) -> Tensor:
    """[blocks, width, width], with the values in the first row and the first column, and zeros elsewhere."""
    table = values.new_zeros(*values.shape, values.shape[1])
    table[:, 0] = table[:, :, 0] = values
    return table
