"""Models that are no table: functions and encoders, which give a vector when they are asked for one."""

from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.progress import progress
from wvbench.core.vectors import Composer, Matrix, Vectors

BATCH_SIZE = 256

Embed = Callable[[list[str]], Iterable[Any]]
"""Gives a vector, or None, for each text of a batch."""


class Encoder(Vectors):
    """A model without a word list. It is asked for each text once, in batches.

    Its dimension is known only after its first vector.

    Args:
        embed: Gives the vectors of a batch of texts.
        name: What results call the model.
        reads_text: Whether it takes whole sentences. Otherwise it is asked only for words.
    """

    def __init__(self, embed: Embed, name: str, *, reads_text: bool) -> None:
        super().__init__([], np.empty((0, 1)), composer=_EncoderComposer(self), name=name)
        self.reads_text = reads_text
        self._embed = embed
        self._answers: dict[str, Matrix | None] = {"": None}
        self._knows_dim = False

    def move_to(self, device: str) -> None:
        """Run on this device from now on. Models that the user passes in stay where they are."""

    def encode(self, texts: Sequence[str]) -> Matrix:
        """A row for each text; zeros where the model has no vector."""
        # Texts of like length share a batch, so that a transformer pads little.
        unasked = sorted((text for text in dict.fromkeys(texts) if text not in self._answers), key=len)
        with progress(f"Encoding with {self.name}", len(unasked)) as advance:
            for start in range(0, len(unasked), BATCH_SIZE):
                batch = unasked[start : start + BATCH_SIZE]
                self._ask(batch)
                advance(len(batch))
        rows = np.zeros((len(texts), self.dim), np.float32)
        for row, text in enumerate(texts):
            if (vector := self._answers[text]) is not None:
                rows[row] = vector
        return rows

    def _ask(self, batch: list[str]) -> None:
        answers = self._embed(list(batch))
        if not isinstance(answers, Iterable):
            raise WvbenchError(f"{self.name} gave a {type(answers).__name__}, not a vector for each text")
        if isinstance(answers, Sized) and len(answers) != len(batch):
            raise WvbenchError(f"{self.name} gave {len(answers):,} vectors for {len(batch):,} texts")
        # Each answer is copied as it comes, since a function may reuse one array.
        vectors = [self._checked(text, answer) for text, answer in zip(batch, answers, strict=True)]
        self._answers.update(zip(batch, vectors, strict=True))

    def _checked(self, text: str, answer: Any) -> Matrix | None:
        if answer is None:
            return None
        gave = f"for {text[:60]!r}, {self.name} gave"
        try:
            vector = np.array(
                answer.detach().cpu().float().numpy() if hasattr(answer, "detach") else answer, "f4"
            )
        except (TypeError, ValueError) as error:
            raise WvbenchError(f"{gave} a {type(answer).__name__}, not a vector or None") from error
        if vector.ndim == 2 and len(vector) == 1:  # a batch of one
            vector = vector[0]
        if vector.ndim != 1 or not len(vector):
            raise WvbenchError(f"{gave} an array of shape {vector.shape}, not a vector or None")
        if not self._knows_dim:
            self.matrix, self._knows_dim = np.empty((0, len(vector)), np.float32), True
        if len(vector) != self.dim:
            raise WvbenchError(f"{gave} {len(vector):,} values, and earlier {self.dim:,}")
        if not np.isfinite(vector).all():
            raise WvbenchError(f"{gave} non-finite values (NaN or infinity)")
        return vector


class _EncoderComposer(Composer):
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def compose(self, words: Sequence[str]) -> Matrix:
        return self._encoder.encode(words)
