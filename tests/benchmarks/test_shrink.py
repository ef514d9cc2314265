"""The search for a smaller model, beside running `evaluate` on each variant that it scored."""

import sys

import wvbench
from wvbench.analysis.shrink.variants import Shrinker
from wvbench.formats import save

WVBENCH = [sys.executable, "-m", "wvbench"]


def test_shrink(race, inputs, tmp_path):
    full = wvbench.load(inputs("lg-300k.bin"))
    vectors = wvbench.Vectors(full.words[:100_000], full.matrix[:100_000])
    save(vectors, source := tmp_path / "lg-100k.bin")
    found, shrinker, paths = wvbench.shrink(vectors), Shrinker(vectors), []
    for trial in found.trials:
        paths.append(tmp_path / f"{trial.variant.name}.npz")
        save(shrinker.reduced(trial.variant), paths[-1], precision=trial.variant.precision)
    scored = [path for path, trial in zip(paths, found.trials, strict=True) if trial.measured]
    peers = {
        f"evaluate on all {len(paths)} variants": [*WVBENCH, "evaluate", *paths],
        f"on the {len(scored)} scored": [*WVBENCH, "evaluate", *scored],
    }
    ours = [*WVBENCH, "shrink", source, "-o", tmp_path / "small.npz"]
    race("shrink 100,000 x 300", ours, peers, note=lambda: found.verdict)
