"""The suite that a user's held-out text makes."""

import hashlib
import json
from typing import Any

from wvbench.catalog.about import SuiteData
from wvbench.io.corpus import CorpusLike, CorpusText, paths_in
from wvbench.tasks.context.sampling import hide_words
from wvbench.tasks.loading import LoadedSuite

HELDOUT = "heldout"


def load_heldout(
    corpus: CorpusLike,
    *,
    column: str | None = None,
    encoding: str | None = None,
    split: str | None = None,
    subset: str | None = None,
) -> LoadedSuite:
    """Read held-out text once, as the suite `heldout`. Pass it as `heldout=`, or among the suites.

    Args:
        corpus: Text or id sequences that were left out of training, in any form that `train` takes.
        column: The column that holds the text, in a table or a data set.
        encoding: The encoding of the files, if it is not UTF-8.
        split: The split of a data set. By default, `train`.
        subset: The configuration of a data set on the Hugging Face hub.
    """
    given = {"column": column, "encoding": encoding, "split": split, "subset": subset}
    reading: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    items = hide_words(CorpusText(corpus, **reading))
    digest = hashlib.sha256(json.dumps(items.digest()).encode()).hexdigest()  # as `load_suites` makes it
    about = SuiteData(title="Held-out text", task="context", sha256=digest, items=len(items))
    return LoadedSuite(HELDOUT, about, items, files=tuple(paths_in(corpus)))
