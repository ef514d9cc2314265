"""The diff of saved results, as far as their fingerprints go."""

import numpy as np

from wvbench.analysis.diff.outcome import Diff
from wvbench.analysis.diff.records import Version
from wvbench.analysis.diff.traits import place_of
from wvbench.core.stats import Array
from wvbench.results.fingerprint import Fingerprint, drift
from wvbench.running.models import Model


def diff_fingerprints(old_model: Model, new_model: Model) -> Diff:
    (old, before), (new, after) = _summary(old_model), _summary(new_model)
    if before is None or after is None:
        name = (old if before is None else new).name
        note = f"{name} was saved without a fingerprint. Save it again, or give its vectors."
        return Diff(old=old, new=new, estimated=True, notes=[note])
    found, reach = drift(before, after), min(before.reach, after.reach)

    def missing(side: Fingerprint, other: Fingerprint) -> Array:
        return ~np.isin(side.hashes[side.hashes <= reach], other.hashes)

    is_zeroed = np.isin(before.hashes, after.hashes[after.zero]) & ~before.zero
    return Diff(
        old=old,
        new=new,
        estimated=True,
        shares={"lost": found.lost, "added": found.added, "zeroed": max(found.zeroed, 0)},
        traits={
            "lost": place_of(missing(before, after)),
            "added": place_of(missing(after, before)),
            "zeroed": place_of(is_zeroed[before.hashes <= reach]),
        },
        compared=found.compared,
        scrambled=found.scrambled,
        notes=[
            "A saved result holds no words, so these figures come from its fingerprint, as the gate's do. "
            "Give both vector files to see the words and their neighbours."
        ],
    )


def _summary(model: Model) -> tuple[Version, Fingerprint | None]:
    if saved := model.saved:
        return Version(name=model.name, rows=saved.model.rows, dim=saved.model.dim), saved.model.fingerprint
    vectors = model.load()
    return Version(name=model.name, rows=len(vectors), dim=vectors.dim), Fingerprint.of(vectors)
