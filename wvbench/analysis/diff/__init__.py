"""What changed between two versions of a model."""

import os
from collections.abc import Iterable
from pathlib import Path

from wvbench.analysis.diff.outcome import Diff
from wvbench.analysis.diff.saved import diff_fingerprints
from wvbench.analysis.diff.terms import read_terms
from wvbench.analysis.diff.vectors import diff_vectors
from wvbench.core.errors import WvbenchError
from wvbench.io.files import StrPath
from wvbench.running.models import Model, ModelLike
from wvbench.running.naming import gather

__all__ = ["Diff", "diff"]

MOST_TERMS = 10_000


def diff(old: ModelLike, new: ModelLike, *, words: StrPath | Iterable[str] = (), seed: int = 0) -> Diff:
    """Say which words were added, lost or zeroed, and how far the others moved.

    Args:
        old: The earlier model: vectors, a result, or a file of either. A result gives only estimates.
        new: The later one. It may have another dimension.
        words: Terms to report on one by one: a list, or a file with one on each line.
        seed: Chooses the words on which neighbours are compared in a large vocabulary.
    """
    return diff_models(gather([old, new], {}), words, seed)


def diff_models(models: list[Model], words: StrPath | Iterable[str], seed: int) -> Diff:
    if len(models) != 2:
        raise WvbenchError(f"a diff is of two models, and these inputs hold {len(models)}")
    if seed < 0:
        raise WvbenchError(f"the seed must not be negative, as {seed} is")
    listed = read_terms(Path(words)) if isinstance(words, str | os.PathLike) else map(str, words)
    terms = list(dict.fromkeys(listed))
    if len(terms) > MOST_TERMS:
        raise WvbenchError(f"a diff reports on at most {MOST_TERMS:,} words one by one, not {len(terms):,}")
    old, new = models
    if saved := old.saved or new.saved:
        if terms:
            raise WvbenchError(
                f"--words needs both models' vectors, and {saved.model.name} is a saved result"
            )
        return diff_fingerprints(old, new)
    return diff_vectors(old, new, terms, seed)
