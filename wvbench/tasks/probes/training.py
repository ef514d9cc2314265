"""Training all seeds and grid points at once, and keeping for each seed what does best on dev."""

import numpy as np
import torch
from torch import Tensor

from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.probes.encoding import Encoded, Inputs, Part
from wvbench.tasks.probes.marking import Marker
from wvbench.tasks.probes.network import Features, Network
from wvbench.tasks.probes.recipes import ROW_RATES, Recipe

_BETAS = (0.9, 0.999)
_EPSILON = 1e-6
_ITEMS_AT_ONCE = 512


class Training:
    """One probe's search. All draws come from NumPy, so they are the same on every device."""

    def __init__(
        self,
        encoded: Encoded,
        draws: list[Inputs],
        recipe: Recipe,
        dev: Marker,
        protocol: Protocol,
        device: torch.device,
    ) -> None:
        self._encoded, self._dev, self._device = encoded, dev, device
        self._features = Features(draws, device)
        self._labels = torch.from_numpy(encoded.train.labels).to(device)
        self._batch = recipe.batch_size(len(self._labels))
        self._seeds = [np.random.default_rng([protocol.seed, 1, seed]) for seed in range(protocol.seeds)]
        width = draws[0].slots.shape[1] * draws[0].table.shape[1]
        sizes = [width, *recipe.layers(encoded.classes), encoded.classes]
        priors = np.bincount(encoded.train.labels) / len(self._labels)
        self._begin(Network.drawn(sizes, priors, recipe.penalties, self._seeds, device))

    def unfreeze(self) -> None:
        """Go on from each seed's best classifier, and from now on train a copy of the table too."""
        network = self.best.copies(len(ROW_RATES))
        network.rows = self._features.table.repeat(*network.penalty.shape)
        self._row_squares = torch.zeros_like(network.rows[..., 0]).flatten()
        typical_length = self._features.table.norm(dim=1).mean()
        rates = typical_length.new_tensor(ROW_RATES * len(self._seeds)) * typical_length
        self._row_rates = rates.repeat_interleave(len(self._features.table))
        self._begin(network)

    def _begin(self, network: Network) -> None:
        self.network, self.best = network, network.copies(1)
        self.best_scores = np.full(len(self._seeds), -1.0)
        self._layers = [layer.requires_grad_() for layer in network.weights + network.biases]
        self._moments = [(torch.zeros_like(layer), torch.zeros_like(layer)) for layer in self._layers]
        self._steps = 0

    def epoch(self, rate: float) -> None:
        order = np.array([random.permutation(len(self._labels)) for random in self._seeds])
        for items in torch.split(torch.from_numpy(order).to(self._device), self._batch, dim=1):
            self._step(items, rate)
        scores = self._dev.score(self.predict(self.network, self._encoded.dev))
        for seed, point in enumerate(scores.argmax(axis=1)):
            if scores[seed, point] >= self.best_scores[seed]:
                self.best_scores[seed] = scores[seed, point]
                for kept, current in zip(self.best.tensors(), self.network.tensors(), strict=True):
                    kept[seed, 0] = current.detach()[seed, point]

    def test(self) -> Array:
        """Each seed's labels for the test items."""
        return self.predict(self.best, self._encoded.test)[:, 0]

    @torch.no_grad()
    def predict(self, network: Network, part: Part) -> Array:
        labels = []
        everything = torch.from_numpy(part.items).to(self._device).expand(len(self._seeds), -1)
        for items in torch.split(everything, _ITEMS_AT_ONCE, dim=1):
            rows = network.rows
            features = self._features.frozen(items) if rows is None else self._features.tuned(items, rows)[0]
            labels.append(network.logits(features).max(dim=2).indices)
        return torch.cat(labels, dim=-1).cpu().numpy()

    def _step(self, items: Tensor, rate: float) -> None:
        rows = self.network.rows
        if rows is None:
            self._move_layers(self._gradients(self._features.frozen(items), items, self._layers), rate)
            return
        features, numbers, used = self._features.tuned(items, rows)
        *gradients, row_gradient = self._gradients(features, items, [*self._layers, used])
        self._move_layers(gradients, rate)
        # Adagrad by row, so that a rare word moves as far in its few steps as it needs to.
        self._row_squares[numbers] += row_gradient.square().sum(dim=1)
        step = self._row_rates[numbers] / (self._row_squares[numbers].sqrt() + _EPSILON)
        rows.flatten(0, 2).index_copy_(0, numbers, used.detach().addcmul_(row_gradient, -step[:, None]))

    def _gradients(self, features: Tensor, items: Tensor, leaves: list[Tensor]) -> list[Tensor]:
        """Of each classifier's cross-entropy. A short last batch weighs only its share."""
        logits = self.network.logits(features)
        right = (
            self._labels[items][:, None, None] == torch.arange(logits.shape[2], device=self._device)[:, None]
        )
        errors = (logits.detach().softmax(dim=2) - right.float()) / self._batch
        return list(torch.autograd.grad(logits, leaves, errors))

    @torch.no_grad()
    def _move_layers(self, gradients: list[Tensor], rate: float) -> None:
        """Adam. It is written out because each grid point has its own penalty."""
        self._steps += 1
        bias_correction = (1 - _BETAS[1] ** self._steps) ** 0.5
        rate *= bias_correction / (1 - _BETAS[0] ** self._steps)
        for gradient, weight in zip(gradients, self.network.weights, strict=False):
            gradient.addcmul_(weight, self.network.penalty)
        for layer, gradient, (mean, square) in zip(self._layers, gradients, self._moments, strict=True):
            mean.lerp_(gradient, 1 - _BETAS[0])
            square.lerp_(gradient.square_(), 1 - _BETAS[1])
            layer.addcdiv_(
                mean, torch.sqrt(square, out=gradient).add_(_EPSILON * bias_correction), value=-rate
            )
