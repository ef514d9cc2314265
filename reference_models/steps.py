"""Three ways to take the steps of training: one by one, on several threads, and as a CUDA graph."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Semaphore

import torch
from torch import Tensor

from reference_models.models.base import Blocks, Model, Targets
from reference_models.optimizers import RowOptimizer
from reference_models.tables import RowGradients

WORDS_PREPARED_AT_ONCE = 2**14


@dataclass
class Steps:
    """The plain way. The other two do the same arithmetic."""

    model: Model
    input_optimizer: RowOptimizer
    output_optimizer: RowOptimizer

    def run(self, batches: Sequence[Blocks], rates: Sequence[Tensor]) -> None:
        for batch, rate in zip(batches, rates, strict=True):
            self.step(batch, rate)

    def step(self, batch: Blocks, rate: Tensor) -> None:
        targets = self.model.targets(batch)
        inputs, outputs = self.model.inputs(targets), self.model.outputs(targets)
        to_input, to_output = self.model.gradients(targets, inputs, outputs)
        self.input_optimizer.step(to_input, rate)
        self.output_optimizer.step(to_output, rate)


@dataclass
class ThreadedSteps(Steps):
    """Threads compute side by side, but take turns at each table in a fixed order.

    In its turn a thread applies its last batch's gradients and reads the rows for its next batch. As in the
    original word2vec, those rows miss the updates that other threads are still computing. Unlike there,
    it is always the same updates, so a seed gives the same vectors on every run.
    """

    threads: int

    def run(self, batches: Sequence[Blocks], rates: Sequence[Tensor]) -> None:
        at_input, at_output = _Turns(self.threads), _Turns(self.threads)

        @torch.inference_mode()
        def work(thread: int) -> None:
            torch.set_num_threads(1)
            pending: list[RowGradients] = []
            try:
                # One extra round applies the gradients of the last batches.
                numbers = range(thread, len(batches) + self.threads, self.threads)
                own = self._targets([batches[number % len(batches)] for number in numbers])
                for number, targets in zip(numbers, own, strict=True):
                    with at_output.turn(thread):
                        if pending:
                            self.output_optimizer.step(pending.pop(), rates[number - self.threads])
                        outputs = self.model.outputs(targets)
                    with at_input.turn(thread):
                        if pending:
                            self.input_optimizer.step(pending.pop(), rates[number - self.threads])
                        inputs = self.model.inputs(targets)
                    if number < len(batches):
                        pending = self.model.gradients(targets, inputs, outputs)
            finally:
                at_input.leave(thread, len(batches))
                at_output.leave(thread, len(batches))

        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(work, range(self.threads)))

    def _targets(self, batches: list[Blocks]) -> Iterator[Targets]:
        """Made for a few batches at once, since threads wait for the GIL at each small operation."""
        step = math.ceil(WORDS_PREPARED_AT_ONCE / batches[0][0].numel())
        for start in range(0, len(batches), step):
            words, numbers = zip(*batches[start : start + step], strict=True)
            yield from self.model.targets((torch.cat(words), torch.cat(numbers))).split(list(map(len, words)))


class _Turns:
    """A ring of threads, where each wakes the next."""

    def __init__(self, threads: int) -> None:
        self._may_go = [Semaphore(thread == 0) for thread in range(threads)]

    @contextmanager
    def turn(self, thread: int) -> Iterator[None]:
        self._may_go[thread].acquire()
        yield
        self._after(thread).release()

    def leave(self, thread: int, turns: int) -> None:
        """Give away every turn that may be left, so that none waits for a thread that has failed."""
        self._after(thread).release(turns + 1)

    def _after(self, thread: int) -> Semaphore:
        return self._may_go[(thread + 1) % len(self._may_go)]


@dataclass
class GraphedSteps(Steps):
    """Replays a step as one CUDA graph, since launching its small kernels takes longer than running them.

    A graph works on fixed tensors, so each batch is copied into those. A batch of another size than the
    first, such as a chunk's last, takes the plain step.
    """

    graph: torch.cuda.CUDAGraph = field(default_factory=lambda: torch.cuda.CUDAGraph())
    slots: list[Tensor] = field(default_factory=list)

    def run(self, batches: Sequence[Blocks], rates: Sequence[Tensor]) -> None:
        with torch.cuda.device(self.model.input.device):
            super().run(batches, rates)

    def step(self, batch: Blocks, rate: Tensor) -> None:
        if self.slots and self.slots[0].shape == batch[0].shape:
            for slot, values in zip(self.slots, (*batch, rate), strict=True):
                slot.copy_(values)
            self.graph.replay()
            return
        super().step(batch, rate)  # the first also warms up the libraries, which a capture cannot
        if not self.slots:
            words, numbers, rate = self.slots = [values.clone() for values in (*batch, rate)]
            stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
                super().step((words, numbers), rate)
