"""Which words are missing, why, and what each change of protocol would bring."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from wvbench.analysis.diagnosis.records import Cause, Fix, MissingWord
from wvbench.core.lookup import Lookup, Origin
from wvbench.running.coverage_fixes import Changes, FixableCause, as_flags, combined, fixed, possible_fixes
from wvbench.running.evaluation import lookup_for
from wvbench.tasks.loading import LoadedSuite
from wvbench.tasks.needs import Available, Needs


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

    def _candidates(self) -> Iterator[tuple[list[FixableCause], Changes]]:
        """Each change that may help, and then all of them at once."""
        if not self._words:
            return
        singles = possible_fixes(self._lookup, self._words)
        yield from (([cause], changes) for cause, changes in singles.items())
        if len(singles) > 1:
            yield list(singles), combined(singles.values())

    def _try(self, causes: list[FixableCause], changes: Changes) -> Fix | None:
        """The fix, if it finds a word that no earlier one does."""
        lookup = fixed(self._lookup, changes)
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
            flags=as_flags(changes),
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
