"""Which of a model's words the user's own text needs."""

import random
from collections import Counter

import numpy as np

from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.io.corpus import CorpusText

_PASSAGE = 1000  # tokens; a longer line is cut, so that a text of one line has two halves too
_WORDS_AT_ONCE = 20_000


class Usage:
    """One half of the text chooses the words, and the other half shows what losing the rest would cost.

    On the half that chose them, a vocabulary would seem to lose nothing.
    """

    def __init__(self, text: CorpusText, lookup: Lookup) -> None:
        halves: list[Counter[str]] = [Counter(), Counter()]
        coin = random.Random(0)  # not by turns, since lines may alternate, as queries and answers do
        for tokens in text.lines():
            for start in range(0, len(tokens), _PASSAGE):
                halves[coin.getrandbits(1)].update(tokens[start : start + _PASSAGE])
        choosing, self._judging = (_by_row(half, lookup) for half in halves)
        if not (choosing.any() and self._judging.any()):
            raise WvbenchError(f"{text.name}: too few of its words are in {lookup.vectors.name} to choose by")
        self.order = np.argsort(-choosing, kind="stable")
        """The rows, from the most used word down. Unused words keep the order of the table."""

    def tokens_lost(self, words: int | None) -> float:
        """The share of the judging half's known tokens that a vocabulary of this size lacks."""
        return float(1 - self._judging[self.order[:words]].sum() / self._judging.sum())


def _by_row(counts: Counter[str], lookup: Lookup) -> Array:
    tokens, totals = list(counts), np.zeros(len(lookup.vectors) + 1)
    for start in range(0, len(tokens), _WORDS_AT_ONCE):
        some = tokens[start : start + _WORDS_AT_ONCE]
        np.add.at(totals, lookup.find(some).rows, [counts[token] for token in some])
    return totals[:-1]  # a token without a row, at -1, went to the spare last place
