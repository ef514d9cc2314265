"""Word groups, and the little that a report keeps of each model's vectors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.nearest import nearest_words
from wvbench.core.protocol import Protocol
from wvbench.core.vectors import Matrix, Vectors, unit_rows
from wvbench.io.files import StrPath, package_data, read_text

Groups = dict[str, list[str]]

MAX_WORDS, MAX_GROUPS = 500, 24
_MAX_BYTES = 1_000_000
_NEIGHBOURS = 6
_COLON, _COMMA = re.compile("[:：]"), re.compile("[,;\t，；、]")


@dataclass(frozen=True)
class WordSample:
    neighbours: dict[str, list[tuple[str, float]]]
    """Empty for a word that the model lacks."""
    groups: Groups
    """Only the covered words."""
    vectors: Matrix
    """Of the words of `groups`, in order, with length 1."""


@dataclass(frozen=True)
class Words:
    """The words that a report shows. Calling it takes a WordSample of a model."""

    choices: Sequence[Groups]
    """Each model gets the one of which it stores the most words."""
    asked: int
    """How many words get their neighbours shown, taken from the groups in turn."""

    @classmethod
    def read(cls, path: StrPath | None) -> "Words":
        if path is not None:
            return cls([read_groups(Path(path))], asked=16)
        return cls(
            [read_groups(file) for file in sorted(package_data("reports").glob("words/*.txt"))], asked=6
        )

    def __call__(self, vectors: Vectors, protocol: Protocol) -> WordSample:
        lookup = Lookup(vectors, protocol)
        groups = max(
            self.choices, key=lambda groups: (lookup.find(_flat(groups)).sources == Origin.STORED).sum()
        )
        words = _flat(groups)
        found = lookup.find(words)
        covered = {word for word, has in zip(words, found.covered, strict=True) if has}
        kept = {name: [word for word in group if word in covered] for name, group in groups.items()}
        asked = list(dict.fromkeys(filter(None, chain(*zip_longest(*groups.values())))))[: self.asked]
        near = dict(zip(asked, nearest_words(lookup, asked, _NEIGHBOURS), strict=True))
        return WordSample(near, kept, unit_rows(found.vectors[found.covered]))


def _flat(groups: Groups) -> list[str]:
    return list(chain(*groups.values()))


def read_groups(path: Path) -> Groups:
    """Lines of `name: word, word`, or a plain list with one word a line."""
    if path.is_file() and path.stat().st_size > _MAX_BYTES:
        raise WvbenchError(f"{path}: a file of word groups may have at most {_MAX_BYTES // 10**6} MB")
    lines = {number: _bare(line) for number, line in enumerate(read_text(path).split("\n"), 1)}
    lines = {number: line for number, line in lines.items() if line and not re.match("#( |#|$)", line)}
    named, commas = (any(map(mark.search, lines.values())) for mark in (_COLON, _COMMA))
    groups: Groups = {}
    for number, line in lines.items():
        *name, rest = _COLON.split(line, maxsplit=1)
        words = [word for word in map(_bare, _COMMA.split(rest) if commas else rest.split()) if word]
        if not words or (named and not any(map(_bare, name))) or (not named and _COMMA.search(line)):
            raise WvbenchError(f"{path}: line {number}: write each group as `name: word, word, word`")
        group = groups.setdefault(_bare(name[0]) if named else "words", [])
        group += words if named else [line]
    groups = {name: list(dict.fromkeys(words)) for name, words in groups.items()}
    if not groups:
        raise WvbenchError(f"{path}: has no words")
    if len(groups) > MAX_GROUPS or len(_flat(groups)) > MAX_WORDS:
        raise WvbenchError(f"{path}: a map can show at most {MAX_WORDS} words in {MAX_GROUPS} groups")
    return groups


def _bare(text: str) -> str:
    """Without the padding, quotes and empty cells that a spreadsheet adds."""
    return text.replace("\xa0", " ").strip(' \t\u3000",;')
