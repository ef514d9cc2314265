"""The words that suites look up, for people who embed them elsewhere."""

from collections.abc import Sequence

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Found, Lookup
from wvbench.core.protocol import Protocol
from wvbench.core.vectors import Vectors
from wvbench.running.evaluation import score_suite
from wvbench.running.run import Run, Suites


def needed_words(suites: Suites = None, protocol: Protocol | str = "default") -> list[str]:
    """Every word that the suites look up, once each and as they spell it.

    Args:
        suites: Names, groups or paths, or what `load_suites` gave. By default, the five default suites.
        protocol: A `Protocol`, or the name of a preset. With `phrases="mean"`, a term's words are listed too.
    """
    run = Run.of(suites, protocol).prepared()
    words: list[str] = []
    for suite in run.loaded_suites:
        # Only a task knows which words it needs, so it scores a model that notes them and knows none.
        recorder = _Recorder(run.protocol)
        scores = score_suite(suite, recorder, run.protocol.settings())
        if scores.status == "unavailable" and not recorder.asked:
            raise WvbenchError(f"{suite.name}: {'; '.join(scores.notes)}")
        words += recorder.asked
    return list(dict.fromkeys(filter(None, words)))


class _Recorder(Lookup):
    def __init__(self, protocol: Protocol) -> None:
        super().__init__(Vectors([""], np.zeros((1, 2))), protocol)
        self.asked: list[str] = []

    def _find_whole(self, words: Sequence[str]) -> Found:
        self.asked += words
        return super()._find_whole(words)

    def rows_of(self, words: Sequence[str], any_case: bool = True) -> list[list[int]]:
        self.asked += words
        return super().rows_of(words, any_case)
