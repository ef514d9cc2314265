"""The architecture and search grid of each probe. Every model gets the same."""

from dataclasses import dataclass

WINDOW = 1
"""Tokens on each side of the one that is tagged."""
ROW_RATES = (0.01, 0.05)
"""The grid of fine-tuning: the length of a row's first step, where a typical row has length 1."""
_STEPS_PER_EPOCH = 100
_BATCH_RANGE = (16, 1024)


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    """The sizes of the GELU layers."""
    penalties: tuple[float, ...]
    """The grid of L2 penalties."""
    rate: float
    """Adam's first learning rate, which falls with each epoch."""
    epochs: int

    def layers(self, classes: int) -> list[int]:
        """The hidden layers' sizes, widened where there are many classes to tell apart."""
        return [max(size, classes) for size in self.hidden]

    def batch_size(self, items: int) -> int:
        low, high = _BATCH_RANGE
        return min(max(-(-items // _STEPS_PER_EPOCH), low), high, items)

    def rates(self, items: int) -> list[float]:
        """Each epoch's learning rate. A small set has short epochs, and so gets more of them."""
        steps = -(-items // self.batch_size(items))
        epochs = self.epochs * min(max(1, _STEPS_PER_EPOCH // (2 * steps)), 8)
        return [self.rate * (1 - epoch / epochs) for epoch in range(epochs)]


RECIPES = {
    "classification": Recipe(hidden=(), penalties=(1e-5, 1e-4, 1e-3, 1e-2), rate=0.03, epochs=10),
    "tagging": Recipe(hidden=(16,), penalties=(3e-5, 1e-4, 3e-4), rate=0.02, epochs=8),
}
