"""Which words are missing, why, and what each change of protocol would bring."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wvbench.analysis.diagnosis.records import Cause, Fix, MissingWord
from wvbench.core.choices import flag
from wvbench.core.lookup import Lookup, Origin, key_options, phrase_words
from wvbench.core.spelling import JOINERS
from wvbench.running.evaluation import lookup_for
from wvbench.tasks.loading import LoadedSuite
from wvbench.tasks.needs import Available, Needs

_KEYS_SAMPLED = 40_000
_WORDS_PER_STRIDE = 100  # so that a sample of the keys still meets about this many of the words


class Gaps:
    """The words that some suites miss in one table."""

    def __init__(self, needs: Mapping[str, Needs], lookup: Lookup, suites: Iterable[LoadedSuite]) -> None:
        self.needs, self._lookup = needs, lookup
        self._suites = {suite.name: suite for suite in suites}
        self.composes = lookup.vectors.composer is not None and lookup.protocol.unseen == "compose"
        self.sample_keys = lookup.keys[:: max(1, len(lookup.keys) // 500)]
        self.available = self._available(lookup)
        costs: dict[str, dict[str, int]] = defaultdict(dict)
        for name, needed in needs.items():
            for word, cost in needed.costs(self.available[name]).items():
                costs[word][name] = cost
        self._words = sorted(costs, key=lambda word: (-sum(costs[word].values()), word))
        self._causes: dict[str, Cause] = {}
        self._note_zero_vectors(lookup)

        self.fixes = [fix for causes, changes in self._candidates() if (fix := self._try(causes, changes))]
        self.missing = [
            MissingWord(
                word=word,
                cause=self._causes.get(word, "absent"),
                items=sum(costs[word].values()),
                suites=costs[word],
            )
            for word in self._words
        ]

    def lost_to(self, cause: Cause) -> dict[str, float]:
        """The share of each suite's items that lack a word for this cause."""
        words = {missing.word for missing in self.missing if missing.cause == cause}
        lost = {}
        for name, needs in self.needs.items():
            spared = np.array([word not in words for word in needs.words])
            lost[name] = 1 - needs.coverage(self.available[name].plus(spared))
        return lost

    def _available(self, lookup: Lookup) -> dict[str, Available]:
        return {
            name: needs.available(lookup_for(self._suites[name], lookup))
            for name, needs in self.needs.items()
        }

    def _candidates(self) -> Iterator[tuple[list[Cause], dict[str, Any]]]:
        """Each change that may help, and then all of them at once."""
        if not self._words:
            return
        lookup, protocol, vectors = self._lookup, self._lookup.protocol, self._lookup.vectors
        stride = max(1, min(len(lookup.keys) // _KEYS_SAMPLED, len(self._words) // _WORDS_PER_STRIDE))
        singles: dict[Cause, dict[str, Any]] = {"keys": key_options(lookup.keys[::stride], self._words)}
        if lookup.size < len(vectors):
            singles["row-limit"] = {"row_limit": None}
        if protocol.case == "exact":
            singles["case"] = {"case": "exact-first"}
        if vectors.composer and protocol.unseen == "uncovered":
            singles["uncomposed"] = {"unseen": "compose"}
        singles["joiner"] = self._best_joiner(dict(ChainMap(*singles.values())))
        if not protocol.phrases and any(map(phrase_words, self._words)):
            singles["phrases"] = {"phrases": "mean"}
        singles = {cause: changes for cause, changes in singles.items() if changes}
        yield from (([cause], changes) for cause, changes in singles.items())
        if len(singles) > 1:
            yield (
                list(singles),
                {field: value for changes in singles.values() for field, value in changes.items()},
            )

    def _best_joiner(self, other_changes: dict[str, Any]) -> dict[str, Any]:
        phrases = [word for word in self._words if " " in word or "_" in word]
        if not phrases:
            return {}
        stored = {
            joiner: (self._fixed(other_changes | {"joiner": joiner}).find(phrases).rows >= 0).sum()
            for joiner in (self._lookup.protocol.joiner, *JOINERS)
        }
        best = max(stored, key=stored.__getitem__)
        return {} if best == self._lookup.protocol.joiner else {"joiner": best}

    def _fixed(self, changes: dict[str, Any]) -> Lookup:
        return Lookup(self._lookup.vectors, replace(self._lookup.protocol, **changes))

    def _try(self, causes: list[Cause], changes: dict[str, Any]) -> Fix | None:
        """The fix, if it finds a word that no earlier one does."""
        lookup = self._fixed(changes)
        found = lookup.find(self._words)
        helps = found.covered if changes.keys() & {"unseen", "phrases"} else found.sources == Origin.STORED
        gained = [
            (word, lookup.vectors.words[row] if row >= 0 else word)
            for word, row, has in zip(self._words, found.rows, helps, strict=True)
            if has and self._causes.get(word, "zero") == "zero"
        ]
        self._causes |= {word: "several" if causes[1:] else causes[0] for word, _ in gained}
        self._note_zero_vectors(lookup)
        if not gained:
            return None
        return Fix(
            causes=causes,
            changes=changes,
            flags=" ".join(flag(field, 0 if value is None else value) for field, value in changes.items()),
            coverage={
                name: self.needs[name].coverage(words) for name, words in self._available(lookup).items()
            },
            example=gained[0],
        )

    def _note_zero_vectors(self, lookup: Lookup) -> None:
        found = lookup.find(self._words)
        for word, is_zero in zip(self._words, (found.rows >= 0) & ~found.covered, strict=True):
            if is_zero:
                self._causes.setdefault(word, "zero")
