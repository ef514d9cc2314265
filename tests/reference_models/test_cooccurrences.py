from collections import Counter

import numpy as np
import pytest
import torch

from reference_models import Settings, encode, train
from reference_models.corpus.selection import Selection
from reference_models.models import cooccurrences
from wvbench import WvbenchError


def counted(lines, folder, **options):
    """The table as an epoch deals it, with each pair in both orders."""
    settings = Settings(model="glove", **options)
    text = Selection(encode(lines, folder), settings)
    table, shares = {}, []
    for (words, counts), share in cooccurrences.Cooccurrences(
        text, settings, folder, torch.device("cpu")
    ).epoch(0):
        shares.append(share)
        for block, place in counts.nonzero().tolist():
            word, partner = text.words[words[block, 0]], text.words[words[block, place]]
            assert (word, partner) not in table
            table[word, partner] = table[partner, word] = counts[block, place].item()
    assert sum(shares) == pytest.approx(1)
    return table


@pytest.mark.parametrize(
    ("window", "longest", "pairs_at_once"), [(1, 9, 2**23), (4, 20, 500), (10, 900, 2000)]
)
def test_counts_are_those_of_a_plain_loop(tmp_path, monkeypatch, window, longest, pairs_at_once):
    monkeypatch.setattr(cooccurrences, "PAIRS_AT_ONCE", pairs_at_once)
    monkeypatch.setitem(cooccurrences.CHUNK_BLOCKS, "cpu", 64)
    random = np.random.default_rng(0)
    lengths = random.integers(1, longest, 6000 // longest)
    lines = [[f"w{number}" for number in random.zipf(1.3, length)] for length in lengths]

    frequency, expected = Counter(word for line in lines for word in line), Counter()
    for line in lines:
        kept = [word for word in line if frequency[word] >= 2]
        for gap in range(1, window + 1):
            for first, second in zip(kept, kept[gap:], strict=False):
                expected[first, second] += 1 / gap
                expected[second, first] += 1 / gap
    assert counted(lines, tmp_path, window=window, min_count=2) == pytest.approx(dict(expected), rel=1e-5)


def test_no_window_crosses_the_text_that_a_fraction_leaves_out(tmp_path):
    table = counted([list(map(str, range(2000)))], tmp_path, window=3, min_count=1, fraction=0.5)
    assert {abs(int(first) - int(second)) for first, second in table} == {1, 2, 3}


def test_a_corpus_without_pairs_is_refused():
    with pytest.raises(WvbenchError, match="no line has two words"):
        train([["a"], ["b"]] * 9, model="glove")
