"""The training loop."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from reference_models.corpus.selection import Selection
from reference_models.models import MODELS
from reference_models.optimizers import OPTIMIZERS
from reference_models.recipes import largest_batch, recipe_for
from reference_models.settings import Settings
from reference_models.steps import GraphedSteps, Steps, ThreadedSteps
from reference_models.tables import Bags
from wvbench.core.errors import WvbenchError
from wvbench.core.threads import thread_count

LOSS_SAMPLE_WORDS = 4096
MOST_THREADS = 4
SHARE_WORTH_A_THREAD = 1 / 6
"""Of the largest batch. With less work in a step, threads mostly wait for each other."""


class Trainer(nn.Module):
    """A model and its optimizers. Their `state_dict` is all that one epoch hands to the next."""

    def __init__(self, text: Selection, settings: Settings, bags: Bags | None, scratch: Path) -> None:
        """`settings` must be complete. `scratch` is an empty folder for the model's temporary files."""
        super().__init__()
        assert settings.lr is not None and settings.clip is not None and settings.batch is not None  # noqa: PT018
        self.lr, self.epochs, self.batch_words = settings.lr, settings.epochs, settings.batch
        self.model = MODELS[settings.model](text.counts, settings, bags).to(settings.device)
        self.chunks_of_epoch = self.model.epochs(text, scratch)

        optimizer, recipe = OPTIMIZERS[settings.optimizer], recipe_for(settings)
        input_gain = recipe.input_gain
        if bags:  # each row of a bag gets only its share of the word's gradient
            input_gain *= float(np.average(bags.sizes.cpu().numpy(), weights=text.counts))
        self.input_optimizer = optimizer(self.model.input, settings.clip, input_gain)
        self.output_optimizer = optimizer(self.model.output, settings.clip, recipe.output_gain)

        parts = self.model, self.input_optimizer, self.output_optimizer
        useful_threads = int(settings.batch / largest_batch(settings) / SHARE_WORTH_A_THREAD)
        threads = min(thread_count(), MOST_THREADS, useful_threads)
        self.steps = Steps(*parts)
        if self.model.input.is_cuda and bags is None:  # bags differ in size, and a graph's shapes are fixed
            self.steps = GraphedSteps(*parts)
        elif self.model.input.is_cpu and threads > 1:
            self.steps = ThreadedSteps(*parts, threads)

    def epoch(self, number: int) -> Iterator[tuple[float, float]]:
        """Train one epoch. After each chunk, yield its share of the epoch and the loss on a sample of it."""
        done, width = float(number), self.model.block_width
        batch_blocks, sample = math.ceil(self.batch_words / width), slice(LOSS_SAMPLE_WORDS // width)
        for (words, numbers), share in self.chunks_of_epoch(number):
            batches = list(
                zip(torch.split(words, batch_blocks), torch.split(numbers, batch_blocks), strict=True)
            )
            # The learning rate falls in a straight line, to zero at the end of the last epoch.
            progress = torch.linspace(done, done + share, len(batches) + 1, device=words.device)[:-1]
            self.steps.run(batches, (self.lr * (1 - progress / self.epochs)).unbind())
            loss = float(self.model((words[sample], numbers[sample])))
            self._stop_unless(math.isfinite(loss), number)
            done += share
            yield share, loss
        self._stop_unless(all(table.norm().isfinite() for table in self.model.parameters()), number)

    def _stop_unless(self, finite: bool, epoch: int) -> None:
        if not finite:
            raise WvbenchError(
                f"training diverged in epoch {epoch + 1}: the vectors became non-finite (NaN or infinity); "
                f"lower --lr (now {self.lr:g}) or --clip"
            )
