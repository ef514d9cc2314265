"""How much of the user's own text is covered, and what its counts say about missing suite words."""

import re
from collections import Counter

import numpy as np

from wvbench.analysis.diagnosis.coverage import Gaps
from wvbench.analysis.diagnosis.records import CorpusCoverage
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.stats import Array
from wvbench.io.corpus import CorpusLike, CorpusText

MIN_COUNTS = (100, 50, 20, 10, 5, 3, 2, 1)
_WORDS_AT_ONCE = 50_000
_MISSING_KEPT = 50
_EDGES = re.compile(r"^\W+|\W+$")
_LONGEST_WORD = 200


class Corpus:
    """The counts of a text's tokens, which white space separates, as it does for a trainer."""

    def __init__(self, corpus: CorpusLike) -> None:
        text = CorpusText(corpus)
        self.name = text.name
        self.counts: Counter[str] = Counter()
        for block in text.blocks():
            self.counts.update(block.split())
        if not self.counts:
            raise WvbenchError(f"{text.name}: the corpus has no words")

    def counts_of(self, words: list[str], lookup: Lookup) -> Array:
        """The count of each word's commonest spelling that the protocol accepts, as min_count sees it."""
        if lookup.protocol.case == "exact":
            return np.array([self.counts[word] for word in words], int)
        best = dict.fromkeys(map(lookup.fold, words), 0)
        for token, count in self.counts.items():
            if best.get(folded := lookup.fold(token), count) < count:
                best[folded] = count
        return np.array([best[lookup.fold(word)] for word in words], int)

    def coverage(self, lookup: Lookup, gaps: Gaps) -> CorpusCoverage:
        """`gaps.missing` must have their counts."""
        types = np.array(list(self.counts), object)
        counts = np.fromiter(self.counts.values(), int)
        sources = _sources(types.tolist(), lookup)
        lacking = np.flatnonzero(sources == Origin.MISSING)
        lacking = lacking[np.argsort(-counts[lacking], kind="stable")]
        trimmed = _sources([_EDGES.sub("", word[:_LONGEST_WORD]) for word in types[lacking]], lookup)
        return CorpusCoverage(
            name=self.name,
            tokens=counts.sum(),
            types=len(types),
            token_coverage=1 - counts[lacking].sum() / counts.sum(),
            type_coverage=1 - len(lacking) / len(types),
            composed_tokens=counts[sources == Origin.COMPOSED].sum() / counts.sum(),
            trimmed_token_coverage=1 - counts[lacking[trimmed == Origin.MISSING]].sum() / counts.sum(),
            missing=[(types[word][:_LONGEST_WORD], counts[word]) for word in lacking[:_MISSING_KEPT]],
            coverage_by_min_count=_coverage_by_min_count(gaps),
        )


def _coverage_by_min_count(gaps: Gaps) -> dict[int, dict[str, float]]:
    """Only the settings that keep a word which the next higher one does not."""
    counts = {
        missing.word: missing.corpus_count or 0 for missing in gaps.missing if missing.cause == "absent"
    }
    useful = {next((least for least in MIN_COUNTS if least <= count), 0) for count in counts.values()} - {0}
    table: dict[int, dict[str, float]] = {least: {} for least in sorted(useful, reverse=True)}
    for name, needs in gaps.needs.items():
        occurrences = np.array([counts.get(word, 0) for word in needs.words])
        for least, row in table.items():
            row[name] = needs.coverage(gaps.available[name].plus(occurrences >= least))
    return table


def _sources(words: list[str], lookup: Lookup) -> Array:
    sources = np.empty(len(words), np.uint8)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        part = slice(start, start + _WORDS_AT_ONCE)
        sources[part] = lookup.find(words[part]).sources
    return sources
