from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import binom

from reference_models import Settings, SkipGram, encode
from reference_models.corpus.selection import Selection
from reference_models.sampling import CHUNK_TOKENS, TileSampler, draw_negatives, keep_chances
from wvbench.core.devices import one_torch_thread

CPU = torch.device("cpu")


def sampler_for(lines, folder, **options):
    settings = Settings(**options)
    return TileSampler(Selection(encode(lines, folder), settings), settings, CPU)


def words_dealt(sampler, epoch):
    """The kept words of each chunk. The filler is on lines that are not positive."""
    return [tiles.words[tiles.lines > 0] for tiles, _ in sampler.epoch(epoch)]


@pytest.mark.parametrize("counts", [[5, 5], [10**6, 3, 2], 10**5 // np.arange(1, 300)])
def test_negatives_follow_counts_to_the_power_of_three_quarters(counts):
    counts, generator = torch.tensor(counts), torch.Generator().manual_seed(0)
    with one_torch_thread():
        drawn = torch.stack([draw_negatives(counts, 50, generator) for _ in range(4000)])
    chances = counts.numpy() ** 0.75 / (counts.numpy() ** 0.75).sum()
    for words in drawn.flatten(), drawn[:, 0]:  # the order is random too
        low, high = binom.interval(1 - 1e-6, len(words), chances)
        found = np.bincount(words, minlength=len(counts))
        assert ((low <= found) & (found <= high)).all()


def test_keep_chances_match_gensim():
    gensim = pytest.importorskip("gensim")
    counts = 10**6 // np.arange(1, 200) ** 2
    oracle = gensim.models.Word2Vec(sample=1e-3, min_count=1, vector_size=1)
    oracle.build_vocab_from_freq({str(word): int(count) for word, count in enumerate(counts)})
    expected = [oracle.wv.get_vecattr(str(word), "sample_int") / 2**32 for word in range(len(counts))]
    np.testing.assert_allclose(keep_chances(counts, 1e-3), expected, atol=1e-6)


def test_subsampling_keeps_its_share_and_is_redrawn_each_epoch(tmp_path, topics):
    sampler = sampler_for(topics.lines(50_000, filler=0.5), tmp_path, sample=1e-3)
    first, again, second = (torch.cat(words_dealt(sampler, epoch)).bincount() for epoch in (0, 0, 1))
    low, high = binom.interval(1 - 1e-5, sampler.text.counts, keep_chances(sampler.text.counts, 1e-3))
    assert all(((low <= kept.numpy()) & (kept.numpy() <= high)).all() for kept in (first, second))
    assert first.equal(again)
    assert not first.equal(second)


def test_an_epoch_deals_every_common_word_once_across_chunks(tmp_path, topics, monkeypatch):
    monkeypatch.setitem(CHUNK_TOKENS, "cpu", 1000)
    lines = topics.lines(5000, words=1000)
    sampler = sampler_for(lines, tmp_path, sample=0)
    chunks = words_dealt(sampler, 0)
    counts = Counter(word for line in lines for word in line)
    assert len(chunks) > 4
    assert sum(share for _, share in sampler.epoch(0)) == pytest.approx(1)
    assert Counter(sampler.text.words[word] for word in torch.cat(chunks)) == {
        word: count for word, count in counts.items() if count >= 5
    }


@pytest.mark.parametrize("window", [1, 5, 12])
@pytest.mark.parametrize("longest", [9, 3000])
def test_pairs_are_neighbours_on_one_line(tmp_path, window, longest):
    lengths = np.random.default_rng(0).integers(1, longest, 9000 // longest)
    lines = [[f"{line}:{place}" for place in range(length)] for line, length in enumerate(lengths)]
    sampler = sampler_for(lines, tmp_path, sample=0, min_count=1, window=window)
    [(tiles, _)] = sampler.epoch(0)
    tile, centre, other = SkipGram(2, 1, window).pairs(tiles).nonzero().T
    positions = np.array([word.split(":") for word in sampler.text.words], int)
    lines_apart, gaps = np.abs(positions[tiles.words[tile, centre]] - positions[tiles.words[tile, other]]).T
    assert not lines_apart.any()
    assert set(gaps) == set(range(1, min(window, longest - 2) + 1))
    assert (gaps == 1).sum() > 0.9 * 2 * (lengths - 1).sum()
