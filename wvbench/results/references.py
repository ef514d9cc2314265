"""What well-known models score on the built-in suites, so that a reader can tell whether a score is good."""

import json
from functools import cache

from wvbench.io.files import package_data, read_text
from wvbench.tasks.scores import SuiteResult


def reference_scores(scores: SuiteResult) -> dict[str, float]:
    """By model, on the same items and under the default protocol. Empty for a suite of the user's own."""
    return _measured().get(scores.data.sha256 or "", {})


@cache
def _measured() -> dict[str, dict[str, float]]:
    """scripts/measure_references.py writes this file."""
    suites = json.loads(read_text(package_data("suites") / "references.json"))
    return {suite["sha256"]: suite["scores"] for suite in suites.values()}
