import numpy as np
import pytest
from scipy.stats import ortho_group

from wvbench.core import agreement as module
from wvbench.core.agreement import agreement


def by_definition(old, new):
    def cosines(matrix):
        unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        centred = unit - unit.mean(axis=0)
        products = centred @ centred.T
        np.fill_diagonal(products, 0)
        return products / np.linalg.norm(products, axis=1, keepdims=True)

    return (cosines(old.astype(float)) * cosines(new.astype(float))).sum(axis=1)


@pytest.fixture
def tables(monkeypatch):
    monkeypatch.setattr(module, "_ROWS_AT_ONCE", 64)
    random = np.random.default_rng(0)
    old = random.normal(size=(300, 12))
    new = old @ random.normal(size=(12, 20)) + random.normal(size=(300, 20))
    return old.astype(np.float32), new.astype(np.float32)


@pytest.mark.parametrize("offset", [0, 300])
def test_it_equals_its_definition_across_blocks_and_dimensions(tables, offset):
    old, new = (table + offset for table in tables)
    assert agreement(old, new) == pytest.approx(by_definition(old, new), abs=1e-3)


def test_a_rotated_scaled_and_reordered_copy_agrees_fully(tables):
    old, order = tables[0], np.random.default_rng(1).permutation(300)
    copy = (5 * old @ ortho_group.rvs(12, random_state=0)).astype(np.float32)[order]
    assert agreement(old, copy, order, np.arange(300)) == pytest.approx(1, abs=1e-4)


def test_zero_rows_get_zero_and_do_not_move_the_others(tables):
    old, new = tables
    old[:5] = new[5:10] = 0
    found = agreement(old, new)
    assert not found[:10].any()
    assert found[10:] == pytest.approx(by_definition(old[10:], new[10:]), abs=1e-4)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_tables_without_any_spread(count):
    rows = np.ones((count, 4), np.float32)
    assert agreement(rows, rows).shape == (count,)
    assert not agreement(rows, 0 * rows).any()
