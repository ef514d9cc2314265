from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import binom

from reference_models import Settings, SkipGram, encode
from reference_models.corpus.selection import Selection
from reference_models.models.tiles import CHUNK_TOKENS, keep_chances


def prepared(lines, folder, **options):
    """The selected text, a model, and the function that gives its epochs."""
    settings = Settings(dim=1, **options)
    text = Selection(encode(lines, folder), settings)
    model = SkipGram(text.counts, settings)
    return text, model, model.epochs(text, folder)


def kept_words(chunks):
    """The words of each chunk. The filler is on lines that are not positive."""
    return [words[lines > 0] for (words, lines), _ in chunks]


@pytest.mark.parametrize("sample", [0, 1e-3])
def test_noise_follows_counts_to_the_power_of_three_quarters(tmp_path, sample):
    random = np.random.default_rng(0)
    lines = np.char.add("w", (random.zipf(1.6, (2000, 50)) % 10).astype(str)).tolist()
    text, model, epoch = prepared(lines, tmp_path, sample=sample, negative=7)
    noise, predictions = np.zeros(10), 0
    for number in range(4):
        [(blocks, _)] = epoch(number)
        targets = model.targets(blocks)
        _, of_noise = targets.terms
        noise += np.bincount(targets.output_rows.mT.flatten(), of_noise.weights.sum(-1).flatten())
        predictions += targets.predictions.sum().item()
    np.testing.assert_allclose(
        noise / predictions, 7 * text.counts**0.75 / (text.counts**0.75).sum(), rtol=0.1
    )


def test_keep_chances_match_gensim():
    gensim = pytest.importorskip("gensim")
    counts = 10**6 // np.arange(1, 200) ** 2
    oracle = gensim.models.Word2Vec(sample=1e-3, min_count=1, vector_size=1)
    oracle.build_vocab_from_freq({str(word): int(count) for word, count in enumerate(counts)})
    expected = [oracle.wv.get_vecattr(str(word), "sample_int") / 2**32 for word in range(len(counts))]
    np.testing.assert_allclose(keep_chances(counts, 1e-3), expected, atol=1e-6)


def test_subsampling_keeps_its_share_and_is_redrawn_each_epoch(tmp_path, topics):
    text, _, epoch = prepared(topics.lines(50_000, filler=0.5), tmp_path, sample=1e-3)
    first, again, second = (torch.cat(kept_words(epoch(number))).bincount() for number in (0, 0, 1))
    low, high = binom.interval(1 - 1e-5, text.counts, keep_chances(text.counts, 1e-3))
    assert all(((low <= kept.numpy()) & (kept.numpy() <= high)).all() for kept in (first, second))
    assert first.equal(again)
    assert not first.equal(second)


def test_an_epoch_deals_every_common_word_once_across_chunks(tmp_path, topics, monkeypatch):
    monkeypatch.setitem(CHUNK_TOKENS, "cpu", 1000)
    lines = topics.lines(5000, words=1000)
    text, _, epoch = prepared(lines, tmp_path, sample=0)
    chunks = kept_words(epoch(0))
    counts = Counter(word for line in lines for word in line)
    assert len(chunks) > 4
    assert sum(share for _, share in epoch(0)) == pytest.approx(1)
    assert Counter(text.words[word] for word in torch.cat(chunks)) == {
        word: count for word, count in counts.items() if count >= 5
    }


@pytest.mark.parametrize("window", [1, 5, 12])
@pytest.mark.parametrize("longest", [9, 3000])
def test_pairs_are_neighbours_on_one_line(tmp_path, window, longest):
    lengths = np.random.default_rng(0).integers(1, longest, 9000 // longest)
    lines = [[f"{line}:{place}" for place in range(length)] for line, length in enumerate(lengths)]
    text, model, epoch = prepared(lines, tmp_path, sample=0, min_count=1, window=window)
    [(blocks, _)] = epoch(0)
    words, line_numbers = (values.view(-1, model.tile_width) for values in blocks)
    tile, centre, other = model.pairs(line_numbers).nonzero().T
    positions = np.array([word.split(":") for word in text.words], int)
    lines_apart, gaps = np.abs(positions[words[tile, centre]] - positions[words[tile, other]]).T
    assert not lines_apart.any()
    assert set(gaps) == set(range(1, min(window, longest - 2) + 1))
    assert (gaps == 1).sum() > 0.88 * 2 * (lengths - 1).sum()
