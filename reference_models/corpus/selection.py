"""The part of an encoded corpus that one run trains on: a fraction of its text, and its commoner words."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reference_models.settings import Settings
from wvbench.core.errors import WvbenchError
from wvbench.core.threads import map_ahead
from wvbench.io.corpus.encoded import LINE_END, EncodedCorpus

_COUNTING_CHUNK = 2**22


class Selection:
    """With one seed, a smaller fraction of the text is part of every larger one."""

    def __init__(self, corpus: EncodedCorpus, settings: Settings) -> None:
        self.corpus = corpus
        shuffled = np.random.default_rng(settings.seed).permutation(corpus.span_count)
        self.spans = np.sort(shuffled[: math.ceil(settings.fraction * len(shuffled))])
        words, counts = corpus.vocabulary()
        if settings.fraction < 1:
            counts[:] = 0
            for spans in self.in_chunks(self.spans, _COUNTING_CHUNK):
                counts += np.bincount(spans.ravel(), minlength=len(counts))
        counts[LINE_END] = 0
        self.tokens = int(counts.sum())

        self.ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= settings.min_count)]
        """The corpus's id for each word of the vocabulary, the most frequent first."""
        self.words = [words[index] for index in self.ids.tolist()]
        self.counts = counts[self.ids]
        self.word_of = np.full(len(counts), -1)
        """The place in the vocabulary of each of the corpus's ids, or -1."""
        self.word_of[self.ids] = np.arange(len(self.ids))
        if len(self.words) < 2:
            raise WvbenchError(
                f"{corpus.name}: fewer than two different words occur {settings.min_count} times or more "
                f"among its {self.tokens:,} tokens; use more text or a lower min_count"
            )

    @property
    def dropped(self) -> float:
        """The share of tokens whose word is under min_count."""
        return 1 - int(self.counts.sum()) / self.tokens

    def in_chunks(self, spans: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int32]]:
        """The ids of the given spans, in equal chunks of about `tokens`. The next is read meanwhile."""
        parts = np.array_split(
            spans, min(len(spans), math.ceil(len(spans) * self.corpus.span_length / tokens))
        )
        return map_ahead(self.corpus.read, parts, most_threads=1)
