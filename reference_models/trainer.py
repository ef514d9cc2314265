"""The training loop."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from reference_models.corpus.selection import Selection
from reference_models.models import CBOW, SkipGram
from reference_models.optimizers import OPTIMIZERS
from reference_models.recipes import RECIPES
from reference_models.sampling import Tiles, TileSampler
from reference_models.settings import Settings
from reference_models.steps import GraphedSteps, Steps, ThreadedSteps
from reference_models.tables import Bags
from wvbench.core.errors import WvbenchError
from wvbench.core.threads import thread_count

LOSS_TILES = 256
MOST_THREADS = 4
WORDS_WORTH_A_THREAD = 512


class Trainer(nn.Module):
    """A model and its optimizers. Their `state_dict` is all that one epoch hands to the next."""

    def __init__(self, text: Selection, settings: Settings, bags: Bags | None, device: torch.device) -> None:
        super().__init__()
        assert settings.lr is not None and settings.clip is not None and settings.batch is not None  # noqa: PT018
        self.lr, self.epochs = settings.lr, settings.epochs
        self.sampler = TileSampler(text, settings, device)
        self.batch_tiles = math.ceil(settings.batch / self.sampler.width)

        kind = SkipGram if settings.model == "skipgram" else CBOW
        self.model = kind(
            len(text.words), settings.dim, settings.window, settings.negative, bags, settings.seed
        )
        self.model.requires_grad_(False).to(device)
        optimizer = OPTIMIZERS[settings.optimizer]
        gain = RECIPES[settings.model, settings.optimizer].input_gain
        if bags:  # each row of a bag gets only its share of the word's gradient
            gain *= float(np.average(bags.sizes.cpu().numpy(), weights=text.counts))
        self.input_optimizer = optimizer(self.model.input, settings.clip, gain)
        self.output_optimizer = optimizer(self.model.output, settings.clip)

        parts = self.model, self.input_optimizer, self.output_optimizer
        threads = min(thread_count(), MOST_THREADS, settings.batch // WORDS_WORTH_A_THREAD)
        self.steps = Steps(*parts)
        if device.type == "cuda" and bags is None:  # bags differ in size, and a graph's shapes are fixed
            self.steps = GraphedSteps(*parts)
        elif device.type == "cpu" and threads > 1:
            self.steps = ThreadedSteps(*parts, threads)

    def epoch(self, number: int) -> Iterator[tuple[float, float]]:
        """Train one epoch. After each chunk, yield its share of the epoch and the loss on a sample of it."""
        done = float(number)
        for tiles, share in self.sampler.epoch(number):
            batches = tiles.batches(self.batch_tiles)
            # The learning rate falls in a straight line, to zero at the end of the last epoch.
            progress = torch.linspace(done, done + share, len(batches) + 1, device=tiles.words.device)[:-1]
            self.steps.run(batches, (self.lr * (1 - progress / self.epochs)).unbind())
            loss = float(self.model(Tiles(*(part[:LOSS_TILES] for part in tiles))))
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
