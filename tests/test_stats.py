import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from wvbench import Protocol
from wvbench.core import stats


def sample(seed, size=40):
    random = np.random.default_rng(seed)
    x = random.integers(8, size=size).astype(float)
    return x, (x + random.normal(size=size) * 2).round(), random


@given(st.integers(0, 10**6))
def test_correlations_equal_scipy_on_ties_and_on_resamples(seed):
    x, y, random = sample(seed)
    counts = random.integers(3, size=(2, len(x)))
    for ours, theirs in [(stats.spearman, scipy.stats.spearmanr), (stats.pearson, scipy.stats.pearsonr)]:
        assert ours(x, y) == pytest.approx(theirs(x, y).statistic)
        expected = [theirs(np.repeat(x, row), np.repeat(y, row)).statistic for row in counts]
        assert ours(x, y, counts.astype(np.float32)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("values", [[], [1.0, 2.0], [0.1] * 7])
def test_too_few_or_constant_values_have_no_correlation(values):
    x = np.arange(len(values), dtype=float)
    assert np.isnan(stats.spearman(x, np.array(values)))
    assert np.isnan(stats.pearson(x, np.array(values)))


@given(st.integers(0, 10**6))
def test_influence_is_the_derivative_of_spearman(seed):
    x, y, _ = sample(seed)
    slopes = (stats.spearman(x, y, 1 + 1e-6 * np.eye(len(x))) - stats.spearman(x, y)) / 1e-6
    assert stats.spearman_influence(x, y) == pytest.approx(slopes, abs=1e-6)


def test_each_resample_draws_every_item_once_on_average():
    counts = np.concatenate(list(stats.resample_counts(900, Protocol())))
    assert counts.shape == (1000, 900)
    assert (counts.sum(axis=1) == 900).all()
    assert counts.var() == pytest.approx(1, abs=0.02)


def test_holm_steps_down_and_never_falls():
    assert stats.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert stats.holm([]) == []
    assert stats.holm([0.02, None, 0.5]) == [0.04, None, 0.5]


def test_p_value_is_two_sided_normal():
    assert stats.p_value(-0.3, 0.1, 100) == pytest.approx(2 * scipy.stats.norm.sf(3))
    assert stats.p_value(0, 0, 12) == 1
    assert stats.p_value(0.1, 0, 12) == pytest.approx(scipy.stats.binomtest(12, 12).pvalue)


@pytest.mark.parametrize("size", [40, 400])
def test_influences_on_masks_are_those_of_the_kept_items(size):
    random = np.random.default_rng(size)
    x, y = random.integers(9, size=size).astype(float), random.normal(size=size)
    masks = random.random((600, size)) < 0.8
    masks[1] = x == 3  # no correlation here, which must not spoil the rows after it
    found = stats.spearman_influence(x, y, masks.astype(np.float32))
    assert np.isnan(found[1]).all()
    for mask, row in zip(masks[::50], found[::50], strict=True):
        assert row[mask] == pytest.approx(stats.spearman_influence(x[mask], y[mask]), abs=1e-6)
        assert not row[~mask].any()
