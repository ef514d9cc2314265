"""Many small classifiers as one batched model. Every tensor's first two axes are seeds x grid points."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, gelu

from wvbench.core.devices import product
from wvbench.core.stats import Array
from wvbench.tasks.probes.encoding import Inputs

_FIRST_SPREAD = 0.1  # inputs have a length near 1, whatever their dimension


@dataclass
class Network:
    weights: list[Tensor]
    biases: list[Tensor]
    penalty: Tensor
    rows: Tensor | None = None
    """Each classifier's own copy of the table, when it is fine-tuned."""

    @classmethod
    def drawn(
        cls,
        sizes: list[int],
        priors: Array,
        penalties: tuple[float, ...],
        seeds: list[np.random.Generator],
        device: torch.device,
    ) -> "Network":
        """Fresh classifiers that predict the class frequencies. A seed's grid points start alike."""

        def on_grid(each_seed: list[Array]) -> Tensor:
            values = torch.tensor(np.array(each_seed), dtype=torch.float32, device=device)
            return values[:, None].repeat(1, len(penalties), 1, 1)

        weights, biases = [], []
        for layer, (before, after) in enumerate(pairwise(sizes), 1):
            last = layer == len(sizes) - 1
            spread = before**-0.5 if last else _FIRST_SPREAD
            weights.append(on_grid([random.normal(0, spread, (after, before)) for random in seeds]))
            biases.append(on_grid([(np.log(priors) if last else np.zeros(after))[:, None]] * len(seeds)))
        penalty = torch.tensor([penalties] * len(seeds), dtype=torch.float32, device=device)
        return cls(weights, biases, penalty[..., None, None])

    def tensors(self) -> list[Tensor]:
        return [*self.weights, *self.biases, self.penalty, *([] if self.rows is None else [self.rows])]

    def copies(self, count: int) -> "Network":
        """A network with `count` copies of each seed's first grid point."""

        def copied(tensor: Tensor) -> Tensor:
            return tensor.detach()[:, :1].repeat(1, count, 1, 1)

        rows = None if self.rows is None else copied(self.rows)
        return Network([*map(copied, self.weights)], [*map(copied, self.biases)], copied(self.penalty), rows)

    def logits(self, features: Tensor) -> Tensor:
        """From seeds x grid points x items x features, to seeds x grid points x classes x items.

        Where a seed's grid points share their features, that axis has length 1 and one product serves all.
        """
        first = self.weights[0]
        stacked = first.view(*features.shape[:2], -1, first.shape[-1])
        signal: Tensor = _Product.apply(stacked, features.mT)  # type: ignore[no-untyped-call]
        signal = signal.view(*first.shape[:-1], -1) + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = weight @ gelu(signal) + bias
        return signal


class _Product(torch.autograd.Function):
    """`product`, with its derivatives."""

    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return product(right.mT, left.mT).mT.contiguous()  # BLAS is faster with the long side first

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None]:
        left, right = context.saved_tensors
        onward = product(gradient.mT, left).mT if context.needs_input_grad[1] else None
        return product(gradient, right.mT), onward


class Features:
    """The input vectors of items, which are given as seeds x item numbers.

    `draws` are tables on the same words: one for a model, or several of random vectors. Seed n uses table n,
    starting again from the first if there are more seeds than tables.
    """

    def __init__(self, draws: list[Inputs], device: torch.device) -> None:
        first = draws[0]
        self.table, self._words, self._bounds, self._slots = (
            torch.from_numpy(array).to(device)
            for array in (first.table, first.words, first.bounds, first.slots)
        )
        self._pooled = torch.from_numpy(np.array([draw.pooled() for draw in draws])).to(device)
        self._spare = self._pooled.new_empty(0, self._pooled.shape[2])

    def frozen(self, items: Tensor) -> Tensor:
        """Each call overwrites the last one's result, since fresh memory for long vectors is slow to get."""
        draws, size, dim = self._pooled.shape
        draw = torch.arange(len(items), device=items.device) % draws
        bags = (self._slots[items] + size * draw[:, None, None]).flatten()
        if len(self._spare) < len(bags):
            self._spare = self._pooled.new_empty(len(bags), dim)
        found = torch.index_select(self._pooled.flatten(0, 1), 0, bags, out=self._spare[: len(bags)])
        return found.view(len(items), 1, items.shape[1], -1)

    def tuned(self, items: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The features under each classifier's own table; and the rows used, as numbers and as a leaf."""
        seeds, points, size, dim = rows.shape
        bags = self._slots[items][:, None].expand(-1, points, -1, -1).flatten()
        lengths = self._bounds[bags + 1] - self._bounds[bags]
        starts = lengths.cumsum(0) - lengths
        bag = torch.repeat_interleave(lengths)
        words = self._words[(self._bounds[bags] - starts)[bag] + torch.arange(len(bag), device=bag.device)]
        classifier = bag // (len(bags) // (seeds * points))
        numbers, local = torch.unique(classifier * size + words, return_inverse=True)
        used = rows.view(-1, dim).index_select(0, numbers).requires_grad_()
        return embedding_bag(local, used, starts).view(seeds, points, items.shape[1], -1), numbers, used
