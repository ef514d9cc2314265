"""Predicted labels against gold ones: whole entities where tags mark spans, and otherwise single labels."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wvbench.core import stats
from wvbench.core.protocol import Protocol
from wvbench.core.stats import Array
from wvbench.tasks.probes.encoding import Part
from wvbench.tasks.probes.splits import span_role

_NO_MENTION = -1


class Marker:
    """Marks predictions on one split. A mention is an entity, or one label; its kind is its type or class."""

    def __init__(self, part: Part, label_names: list[str], entities: bool) -> None:
        self.sentences, self.entities = part.sentences, entities
        roles = [span_role(name) if entities else ("S", name) for name in label_names]
        self.kinds = sorted({kind for _, kind in roles if kind is not None})
        self._kind = np.array([_NO_MENTION if kind is None else self.kinds.index(kind) for _, kind in roles])
        self._opens = np.array([prefix in "BSU" for prefix, _ in roles])
        self._closes = np.array([prefix in "ELSU" for prefix, _ in roles])
        self.gold = self.mentions(part.labels)

    def mentions(self, labels: Array) -> Array:
        """At each mention's last item, one number for its start and kind; -1 elsewhere.

        As in the CoNLL shared tasks, an I- tag that continues nothing starts an entity.
        """
        kinds = self._kind[labels]
        starts = self._opens[labels]
        starts[..., 0] = True
        starts[..., 1:] |= (
            self._closes[labels[..., :-1]] | (np.diff(kinds) != 0) | (np.diff(self.sentences) > 0)
        )
        began = np.maximum.accumulate(starts * np.arange(labels.shape[-1]), axis=-1)
        ends = np.roll(starts, -1, axis=-1) & (kinds != _NO_MENTION)
        return np.where(ends, began * len(self.kinds) + kinds, _NO_MENTION)

    def score(self, labels: Array) -> Array:
        """F1 for each row of predictions. Where every item is a mention, that is accuracy."""
        right, predicted, gold = self._masks(self.mentions(labels)).sum(axis=-1)
        return np.asarray(2 * right / (predicted + gold))

    def outcomes(self, labels: Array) -> tuple[Array, Array]:
        """The hits and trials of each seed on each sentence."""
        firsts = np.flatnonzero(np.diff(self.sentences, prepend=-1))
        masks = self._masks(self.mentions(labels))
        right, predicted, gold = np.add.reduceat(masks, firsts, axis=-1, dtype=np.int32)
        return (2 * right, predicted + gold) if self.entities else (right, gold)

    def counts(self, labels: Array, protocol: Protocol) -> Array:
        """Right, predicted and gold mentions x seeds x kinds x the whole split and then each resample."""
        mentions = self.mentions(labels)
        which, seed, item = np.nonzero(self._masks(mentions))
        kind = np.where(which == 2, self.gold[item], mentions[seed, item]) % len(self.kinds)
        shape = (3, len(labels), len(self.kinds))
        places = np.ravel_multi_index((which, seed, kind), shape), self.sentences[item]
        tally: Any = csr_array((np.ones(len(item)), places), (np.prod(shape), self.sentences[-1] + 1))
        return np.column_stack([tally.sum(axis=1), stats.resampled_sums(tally, protocol)]).reshape(*shape, -1)

    def _masks(self, mentions: Array) -> Array:
        gold = np.broadcast_to(self.gold != _NO_MENTION, mentions.shape)
        return np.array([gold & (mentions == self.gold), mentions != _NO_MENTION, gold])

    def figures(self, labels: Array, protocol: Protocol) -> dict[str, Array]:
        """Each metric, the main one first, as seeds x the whole split and then each resample."""
        counts = self.counts(labels, protocol)
        overall, by_kind = _rates(*counts.sum(axis=2)), _rates(*counts)
        if not self.entities:
            return {"accuracy": overall["recall"], "macro_f1": np.nanmean(by_kind["f1"], axis=1)}
        tested = [(index, kind) for index, kind in enumerate(self.kinds) if counts[2, 0, index, 0]]
        return overall | {
            f"{name}.{kind}": by_kind[name][:, index] for index, kind in tested for name in overall
        }


def _rates(right: Array, predicted: Array, gold: Array) -> dict[str, Array]:
    return {
        "f1": stats.ratio(2 * right, predicted + gold),
        "precision": right / predicted.clip(min=1),
        "recall": stats.ratio(right, gold),
    }
