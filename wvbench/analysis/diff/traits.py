"""What sets some words of a table apart from the rest."""

import re
from collections.abc import Callable, Collection

import numpy as np

from wvbench.analysis.diff.records import Trait
from wvbench.core.scripts import script_of
from wvbench.core.stats import Array

_SAMPLE = 5000
_FEWEST = 3
_LEAST_SHARE = 0.15
_LEAST_LIFT = 3
_EXAMPLES = 4
_SPELLINGS: dict[str, tuple[str, Callable[[str], object]]] = {
    "digits": ("have a digit", re.compile(r"\d").search),
    "hyphens": ("have a hyphen", re.compile("[-‐‑–]").search),
    "case": ("have a capital letter", lambda word: word != word.lower()),
    "phrases": ("have a space or an underscore", re.compile("[ _]").search),
    "punctuation": ("have punctuation", re.compile(r"""[!-,./:-@[-^`{-~‘’“”]""").search),
    "non-ascii": ("have a character outside ASCII", lambda word: not word.isascii()),
    "length": ("are over 15 characters long", lambda word: len(word) > 15),
}


def traits_of(words: list[str], chosen: Array, in_other_model: Collection[str] = ()) -> list[Trait]:
    """What the `chosen` rows have and few of the others do, the commonest first."""
    if chosen.sum() < _FEWEST:
        return []
    members, others = _sample(words, chosen), _sample(words, ~chosen)
    tests = dict(_SPELLINGS)
    for script in sorted(filter(None, set(map(script_of, members)))):
        tests[f"script:{script}"] = f"are in {script} script", _is_in(script)
    tests["lower-cased"] = (
        "are in the other model in lower case",
        lambda word: word not in in_other_model and word.lower() in in_other_model,
    )
    found = place_of(chosen)
    for kind, (description, test) in tests.items():
        having = list(filter(test, members))
        if len(having) >= max(_FEWEST, _LEAST_SHARE * len(members)):
            share, usual = len(having) / len(members), len(list(filter(test, others))) / max(len(others), 1)
            if _stands_out(share, usual):
                found.append(
                    Trait(
                        kind=kind,
                        description=description,
                        share=share,
                        share_of_others=usual,
                        examples=having[:_EXAMPLES],
                    )
                )
    return sorted(found, key=lambda trait: -trait.share)


def place_of(chosen: Array) -> list[Trait]:
    """Whether the chosen rows are the end of the file, or lie mostly near it."""
    count = int(chosen.sum())
    if not _FEWEST <= count < len(chosen):
        return []
    unbroken = len(chosen) - 1 - int(np.flatnonzero(~chosen)[-1])
    if unbroken >= max(_FEWEST, count / 2):
        description = "are at the very end of the file"
        return [Trait(kind="end", description=description, share=unbroken / count, share_of_others=0)]
    is_late = np.arange(len(chosen)) >= 0.75 * len(chosen)
    share, usual = float(is_late[chosen].mean()), float(is_late[~chosen].mean())
    if count >= 20 and share > 0.5 and _stands_out(share, usual):
        description = "are in the last quarter of the file, where rare words usually are"
        return [Trait(kind="late", description=description, share=share, share_of_others=usual)]
    return []


def _stands_out(share: float, usual: float) -> bool:
    return share >= min(_LEAST_LIFT * usual, usual + 0.4)


def _is_in(script: str) -> Callable[[str], bool]:
    return lambda word: script_of(word) == script


def _sample(words: list[str], among: Array) -> list[str]:
    rows = np.flatnonzero(among)
    if len(rows) > _SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False))
    return [words[row] for row in rows.tolist()]
