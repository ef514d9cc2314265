"""One step of training, and faster ways to run it."""

from collections.abc import Callable

import torch
from torch import Tensor

from reference_models.sampling import Tiles

Step = Callable[[Tiles, Tensor], None]


class GraphedStep:
    """Replays a step as one CUDA graph: launching its few dozen small kernels takes longer than they run.

    A graph works on fixed tensors, so each batch is copied into those. A batch of another size, such as a
    chunk's last, takes the plain step.
    """

    def __init__(self, step: Step, size: int) -> None:
        self.step, self.size = step, size
        self.graph = torch.cuda.CUDAGraph()
        self.slots: list[Tensor] = []

    def __call__(self, tiles: Tiles, rate: Tensor) -> None:
        if len(tiles.words) != self.size:
            self.step(tiles, rate)
        elif self.slots:
            for slot, values in zip(self.slots, (*tiles, rate), strict=True):
                slot.copy_(values)
            self.graph.replay()
        else:
            self.step(tiles, rate)  # also warms the libraries up, which cannot happen during a capture
            self.slots = [values.clone() for values in (*tiles, rate)]
            with torch.cuda.graph(self.graph, stream=torch.cuda.Stream(rate.device)):
                self.step(Tiles(*self.slots[:-1]), self.slots[-1])
