"""The changes of protocol that may find missing words, which both a score's notes and a diagnosis try."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from wvbench.core.choices import flag
from wvbench.core.lookup import Lookup, phrase_words
from wvbench.core.spelling import JOINERS, key_options

Changes = dict[str, Any]
"""New values for fields of the protocol."""
FixableCause = Literal["keys", "row-limit", "case", "joiner", "phrases", "uncomposed"]

_DESCRIPTIONS: dict[FixableCause, str] = {
    "keys": "the keys carry {decoration}, so plain words are not found",
    "row-limit": "words that the table has lie beyond the row limit",
    "case": "words are stored in another case",
    "joiner": "phrases are stored with another joiner",
    "phrases": "terms of several words have no vector, but their words do",
    "uncomposed": "words that the model could compose are left uncovered",
}
_DECORATIONS = {"strip_prefix": "the prefix {}", "strip_tag": "a part-of-speech tag after {}"}
_KEYS_SAMPLED = 40_000
_WORDS_PER_STRIDE = 100  # so that a sample of the keys still meets about this many of the words


def possible_fixes(
    lookup: Lookup, missing: Sequence[str], least_phrases: float = 1
) -> dict[FixableCause, Changes]:
    """What is worth trying for these words. Fixes for phrases are, if there are `least_phrases` of them."""
    protocol = lookup.protocol
    phrases = list(filter(phrase_words, missing))
    fixes: dict[FixableCause, Changes] = {"keys": _stripping(lookup, missing, phrases)}
    if lookup.size < len(lookup.vectors):
        fixes["row-limit"] = {"row_limit": None}
    if protocol.case == "exact":
        fixes["case"] = {"case": "exact-first"}
    if lookup.vectors.composer and protocol.unseen == "uncovered":
        fixes["uncomposed"] = {"unseen": "compose"}
    if len(phrases) >= least_phrases:
        fixes["joiner"] = _best_joiner(lookup, phrases, combined(fixes.values()))
        if not protocol.phrases:
            fixes["phrases"] = {"phrases": "mean"}
    return {cause: changes for cause, changes in fixes.items() if changes}


def combined(fixes: Iterable[Changes]) -> Changes:
    return {field: value for changes in fixes for field, value in changes.items()}


def fixed(lookup: Lookup, changes: Changes) -> Lookup:
    return Lookup(lookup.vectors, replace(lookup.protocol, **changes))


def as_flags(changes: Changes) -> str:
    return " ".join(flag(field, 0 if value is None else value) for field, value in changes.items())


def described(cause: FixableCause, changes: Mapping[str, Any]) -> str:
    decorations = [form.format(changes[field]) for field, form in _DECORATIONS.items() if field in changes]
    return _DESCRIPTIONS[cause].format(decoration=" and ".join(decorations))


def _stripping(lookup: Lookup, missing: Sequence[str], phrases: list[str]) -> Changes:
    """The prefix and the tag that stand between the keys and these words."""
    stride = max(1, min(len(lookup.keys) // _KEYS_SAMPLED, len(missing) // _WORDS_PER_STRIDE))
    keys = lookup.keys[::stride]
    joined = ["_".join(phrase_words(phrase)) for phrase in phrases]
    return key_options(keys, missing) or (key_options(keys, joined) if joined else {})


def _best_joiner(lookup: Lookup, phrases: list[str], other_changes: Changes) -> Changes:
    stored = {
        joiner: (fixed(lookup, other_changes | {"joiner": joiner}).find(phrases).rows >= 0).sum()
        for joiner in (lookup.protocol.joiner, *JOINERS)
    }
    best = max(stored, key=stored.__getitem__)
    return {} if best == lookup.protocol.joiner else {"joiner": best}
