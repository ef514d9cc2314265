"""How much of the user's own text is covered, and what its counts say about missing suite words."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wvbench.analysis.diagnosis.coverage import Gaps
from wvbench.analysis.diagnosis.records import CorpusCoverage
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup, Source
from wvbench.core.progress import progress
from wvbench.core.stats import Array
from wvbench.io.compression import unwrap
from wvbench.io.files import StrPath
from wvbench.io.source import DiskSource

MIN_COUNTS = (100, 50, 20, 10, 5, 3, 2, 1)
_BLOCK = 2**20
_WORDS_AT_ONCE = 50_000
_MISSING_KEPT = 50
_EDGES = re.compile(r"^\W+|\W+$")
_LONGEST_WORD = 200


class Corpus:
    """The counts of a text's tokens, which white space separates, as it does for a trainer."""

    def __init__(self, path: StrPath) -> None:
        self.name = Path(path).resolve().name
        self.counts: Counter[str] = Counter()
        with progress("Counting the corpus", None):
            for file in _files(Path(path)):
                self._count(file)
        if not self.counts:
            raise WvbenchError(f"{path}: the corpus has no words")

    def _count(self, path: Path) -> None:
        try:
            for tokens in _tokens(path):
                self.counts.update(tokens)
        except OSError as error:
            raise WvbenchError(f"{path}: {error.strerror}") from error
        except WvbenchError as error:
            raise WvbenchError(f"{path}: {error}") from error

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
        lacking = np.flatnonzero(sources == Source.MISSING)
        lacking = lacking[np.argsort(-counts[lacking], kind="stable")]
        trimmed = _sources([_EDGES.sub("", word[:_LONGEST_WORD]) for word in types[lacking]], lookup)
        return CorpusCoverage(
            name=self.name,
            tokens=counts.sum(),
            types=len(types),
            token_coverage=1 - counts[lacking].sum() / counts.sum(),
            type_coverage=1 - len(lacking) / len(types),
            composed_tokens=counts[sources == Source.COMPOSED].sum() / counts.sum(),
            trimmed_token_coverage=1 - counts[lacking[trimmed == Source.MISSING]].sum() / counts.sum(),
            missing=[(types[word][:_LONGEST_WORD], counts[word]) for word in lacking[:_MISSING_KEPT]],
            coverage_by_min_count=_coverage_by_min_count(gaps),
        )


def _coverage_by_min_count(gaps: Gaps) -> dict[int, dict[str, float]]:
    """Only the settings that keep a word which the next higher one does not."""
    counts = {each.word: each.corpus_count or 0 for each in gaps.missing if each.cause == "absent"}
    useful = {next((least for least in MIN_COUNTS if least <= count), 0) for count in counts.values()} - {0}
    table: dict[int, dict[str, float]] = {least: {} for least in sorted(useful, reverse=True)}
    for name, needs in gaps.needs.items():
        own = np.array([counts.get(word, 0) for word in needs.items.words])
        for least, row in table.items():
            row[name] = needs.coverage(*(has | (own >= least) for has in gaps.available[name]))
    return table


def _sources(words: list[str], lookup: Lookup) -> Array:
    sources = np.empty(len(words), np.uint8)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        part = slice(start, start + _WORDS_AT_ONCE)
        sources[part] = lookup.find(words[part]).sources
    return sources


def _files(path: Path) -> list[Path]:
    if path.exists() and not (path.is_dir() or path.is_file()):
        raise WvbenchError(f"{path}: a pipe cannot be a corpus; save its text to a file first")
    if not path.is_dir():
        return [path]
    inside = (each for each in sorted(path.rglob("*")) if each.is_file())
    return [each for each in inside if not any(part[0] == "." for part in each.relative_to(path).parts)]


def _tokens(path: Path) -> Iterator[list[str]]:
    """Blocks of tokens, so that a corpus of one huge line needs no more memory than any other."""
    with unwrap(DiskSource(path)).open() as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
        unfinished, line = "", 1
        while block := text.read(_BLOCK):
            if bad := re.search("[\0\udc80-\udcff]", block):
                line += block.count("\n", 0, bad.start())
                raise WvbenchError(f"line {line} is not UTF-8 text; save the file as UTF-8")
            line += block.count("\n")
            tokens = (unfinished + block).split()
            unfinished = "" if block[-1].isspace() else tokens.pop()[:_BLOCK]
            yield tokens
        yield unfinished.split()
