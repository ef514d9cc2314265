"""The names of classes and categories, which people do not always type alike."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from wvbench.core.lookup import fold
from wvbench.io.tables import as_number


def plain_label(label: str) -> str:
    return fold(unicodedata.normalize("NFKC", label)).removesuffix(".")


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """One spelling for a class that is typed as Good and good, or as 1 and 1.0."""
    commonest: dict[str, str] = {}
    spellings = {}
    for label, _ in Counter(labels).most_common():
        number = as_number(plain := plain_label(label))
        is_whole = number is not None and number.is_integer()
        spellings[label] = f"{number:.0f}" if is_whole else commonest.setdefault(plain, label)
    return spellings
