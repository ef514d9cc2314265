"""Whether forms of one word, such as "walk" and "walked", are close. This reaches rows that no suite does."""

from collections.abc import Iterator

import numpy as np

from wvbench.analysis.diagnosis.records import Variants
from wvbench.core.lookup import Lookup
from wvbench.core.stats import Array
from wvbench.core.vectors import unit_rows

_PARTS = 4
_SAMPLE = 4000  # words in each part
_FEWEST_PAIRS = 150
_SHORTEST_STEM = 5
_LONGEST_ENDING = 3


def variant_closeness(lookup: Lookup) -> list[Variants]:
    """For each quarter of the table that has enough such pairs."""
    parts = np.array_split(np.arange(lookup.size), _PARTS)
    return [found for rows in parts if (found := _closeness(rows, lookup))]


def _closeness(rows: Array, lookup: Lookup) -> Variants | None:
    vectors = lookup.vectors
    pairs = [
        (stem_row, row)
        for row in rows[:: len(rows) // _SAMPLE + 1].tolist()
        if (stem_row := next(filter(None, map(vectors.index.get, _stems(vectors.words[row]))), None))
    ]
    pairs = [pair for pair in sorted(pairs) if vectors.matrix[list(pair)].any(axis=1).all()]
    if len(pairs) < _FEWEST_PAIRS:
        return None
    stems, forms = (unit_rows(vectors.matrix[side]) for side in np.transpose(pairs))
    stems, forms = (unit_rows(side - side.mean(axis=0)) for side in (stems, forms))
    # The stems are in the order of their rows, so one a few places on is about as frequent.
    lead = np.vecdot(forms, stems - np.roll(stems, 7, axis=0))
    stem_row, row = pairs[len(pairs) // 10]
    return Variants(
        first_row=rows[0] + 1,
        last_row=rows[-1] + 1,
        pairs=len(pairs),
        closer=(np.sign(lead).mean() + 1) / 2,
        example=(vectors.words[row], vectors.words[stem_row]),
    )


def _stems(word: str) -> Iterator[str]:
    """The word in lower case, and without its last letters. Ids, whose likeness means nothing, give none."""
    if word.isalpha() and len(word) > _SHORTEST_STEM:
        if word != word.lower():
            yield word.lower()
        yield from (word[:-cut] for cut in range(1, min(_LONGEST_ENDING, len(word) - _SHORTEST_STEM) + 1))
