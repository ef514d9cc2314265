"""Each hidden word's AUC. Results get shared, so these hold nothing of the text."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from wvbench.core.stats import Array
from wvbench.tasks.means import MeanOutcomes
from wvbench.tasks.packing import pack, unpack

CHANCE = 0.5


def _pack_percent(shares: Array) -> str:
    return pack(np.rint(shares * 100).astype(np.uint8))


def _in_whole_percent(shares: Any) -> Array:
    percent = unpack(shares) if isinstance(shares, str) else np.rint(np.multiply(shares, 100))
    return np.asarray(percent.astype(np.float32) / 100)


def _pack_steps(lines: Array) -> str:
    return pack(np.diff(lines, prepend=0).astype(bool))


def _from_steps(lines: Any) -> Array:
    return np.cumsum(unpack(lines).astype(bool)) if isinstance(lines, str) else np.asarray(lines)


class ContextOutcomes(MeanOutcomes):
    """Saved in about a byte an item."""

    kind: str = "context"
    values: Annotated[Array, PlainValidator(_in_whole_percent), PlainSerializer(_pack_percent)]
    cluster: Annotated[Array, PlainValidator(_from_steps), PlainSerializer(_pack_steps)]
    """Each item's line."""
    chance: float = CHANCE

    def columns(self) -> dict[str, Any]:
        return {"line": self.cluster, "auc": self.values, "covered": self.covered}
