"""Labelled sentences, divided into train, dev and test and checked for what a probe needs."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError, warn

SPLITS = ("train", "dev", "test")
HELD_OUT = {"dev": 0.1, "test": 0.2}
MAX_LABELS = 1000
OUTSIDE = "O"
_ENOUGH_GROUPS = 20
ENTITY_TAG = re.compile(r"([BIMESLU])(?:[-_](.+))?")


class Sentence(NamedTuple):
    tokens: list[str]
    labels: list[str]
    """One for the sentence, or one for each token."""


@dataclass(frozen=True)
class Labelled:
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence]
    entities: bool
    """Whether the labels are tags that mark spans."""
    texts: dict[str, list[str]] = field(default_factory=dict, compare=False)
    """For each split, its sentences as they were written, for a model that reads them whole."""


@dataclass
class Item:
    """A sentence as read, with its place for messages."""

    tokens: list[str]
    labels: list[str]
    origin: str
    places: list[str]
    """For each label, its line or row."""
    split: str | None = None
    document: int = 0
    text: str = ""

    def error(self, label: str, cause: str) -> WvbenchError:
        return WvbenchError(f"{self.origin}: {self.places[self.labels.index(label)]}: {cause}")


def span_role(tag: str) -> tuple[str, str | None]:
    """A tag's prefix and entity type. A tag such as PER, which has no prefix, continues a span."""
    if tag == OUTSIDE:
        return OUTSIDE, None
    match = ENTITY_TAG.fullmatch(tag)
    return (match[1].replace("M", "I"), match[2] or "entity") if match else ("I", tag)


def divide(items: list[Item], suite: Suite, tagged: bool) -> Labelled:
    origin = ", ".join(dict.fromkeys(item.origin for item in items))
    entities = tagged and _marks_spans(items)
    _check_labels(items, origin)
    if suite.documents:
        _split_by_document(items, suite)
    given = {item.split for item in items}
    if None in given and len(given) > 1:
        unsplit = next(item for item in items if item.split is None)
        raise WvbenchError(f"{unsplit.origin}: belongs to no split, though other files do; set its `split`")
    if not suite.documents and given <= {None, "train", "test"}:
        missing = [split for split in HELD_OUT if split not in given]
        _hold_out([item for item in items if item.split != "test"], missing, suite.split_seed, tagged)

    parts = {split: [item for item in items if item.split == split] for split in SPLITS}
    for split, part in parts.items():
        if not part:
            hint = f"; to test on dev, pass {option('splits.test=NAME_OF_DEV')}" if "dev" in given else ""
            cause = f"of {len(items):,} sentences, none is left for it{hint if split == 'test' else ''}"
            raise WvbenchError(f"{origin}: the {split} split is empty: {cause}")
        if entities and all(tag == OUTSIDE for item in part for tag in item.labels):
            raise WvbenchError(f"{part[0].origin}: the {split} split has no entities")
    _check_labels(parts["train"], f"{parts['train'][0].origin}: the train split")
    _check_seen(parts, entities)
    train, dev, test = ([Sentence(item.tokens, item.labels) for item in part] for part in parts.values())
    texts = {split: [item.text or " ".join(item.tokens) for item in part] for split, part in parts.items()}
    return Labelled(train, dev, test, entities, texts)


def _marks_spans(items: list[Item]) -> bool:
    tags = Counter(tag for item in items for tag in item.labels)
    if not any(tag.startswith(("B-", "I-")) for tag in tags):
        are_bare = {"B"} < tags.keys() - {OUTSIDE} <= set("BIMESLU")
        return are_bare or tags.most_common(1)[0][0] == OUTSIDE
    for tag in tags:
        if tag != OUTSIDE and not ENTITY_TAG.fullmatch(tag):
            item = next(item for item in items if tag in item.labels)
            raise item.error(tag, f"the tag {tag!r} is neither O nor an entity tag such as B-PER")
    return True


def _check_labels(items: list[Item], origin: str) -> None:
    labels = Counter(label for item in items for label in item.labels)
    if len(labels) == 1:
        raise WvbenchError(f"{origin}: has only one class, {items[0].labels[0]!r}; a probe needs two or more")
    if len(labels) > MAX_LABELS or _ENOUGH_GROUPS < len(labels) > labels.total() / 2:
        raise WvbenchError(
            f"{origin}: has {len(labels):,} different labels in {len(items):,} sentences; a probe needs "
            f"classes that recur, and at most {MAX_LABELS:,}"
        )


def _check_seen(parts: dict[str, list[Item]], entities: bool) -> None:
    def kind(label: str) -> str | None:
        return span_role(label)[1] if entities else label

    seen = {None, *map(kind, {label for item in parts["train"] for label in item.labels})}
    for split in HELD_OUT:
        for item in parts[split]:
            for label in item.labels:
                if kind(label) not in seen:
                    raise item.error(label, f"the {split} label {label!r} is never seen in training")


def _split_by_document(items: list[Item], suite: Suite) -> None:
    train, dev = suite.documents.get("train", 0), suite.documents.get("dev", 0)
    numbers: dict[tuple[str, int], int] = {}
    for item in items:
        number = numbers.setdefault((item.origin, item.document), len(numbers))
        item.split = SPLITS[(number >= train) + (number >= train + dev)]


def _hold_out(items: list[Item], splits: list[str], seed: int, tagged: bool) -> None:
    """Move a seeded share of each class to these splits. Every label keeps an example in train."""
    groups = _inseparable(items)
    draw = random.Random(seed).random  # the one method whose stream Python keeps across versions
    groups.sort(key=lambda _: draw())
    seen: set[str] = set()
    strata: dict[str, list[list[Item]]] = defaultdict(list)
    for group in groups:
        labels = {label for item in group for label in item.labels}
        if labels <= seen:
            strata["" if tagged else group[0].labels[0]].append(group)
        seen |= labels
        for item in group:
            item.split = "train"
    for stratum in strata.values():
        count = len(stratum) + 1
        for split in reversed(splits):
            size = max(1, round(count * HELD_OUT[split]))
            for item in (item for group in stratum[:size] for item in group):
                item.split = split
            del stratum[:size]
    if not tagged:
        for label in sorted(seen - strata.keys()):
            item = next(item for item in items if label in item.labels)
            warn(str(item.error(label, f"the label {label!r} is too rare to be tested")))


def _inseparable(items: list[Item]) -> list[list[Item]]:
    """Whole documents where there are many; otherwise the copies of a sentence, lest one be tested on."""
    documents: dict[Hashable, list[Item]] = defaultdict(list)
    copies: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        documents[item.origin, item.document].append(item)
        copies[" ".join(item.tokens).lower()].append(item)
    return list((documents if len(documents) >= _ENOUGH_GROUPS else copies).values())
