import numpy as np
import pytest
from scipy.stats import ortho_group

from wvbench import Vectors
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.ngrams import FloretRule
from wvbench.results.fingerprint import Fingerprint, drift, word_hashes

LIMIT = 0.005


def catalogue(seed, count=10_000, dim=50):
    """Seeds of one model of product ids. As in real tables, the first rows are alike and so are the last."""
    meaning = np.random.default_rng(0).normal(size=(count, 30))
    meaning[: count // 50, 0] += 6
    meaning[-count // 50 :, 1] += 6
    random = np.random.default_rng(seed + 1)
    matrix = meaning @ ortho_group.rvs(dim, random_state=seed)[:30] + 0.4 * random.normal(size=(count, dim))
    return Vectors([f"sku{number:07}" for number in range(count)], matrix)


def between(old, new):
    return drift(Fingerprint.of(old), Fingerprint.of(new))


def shuffled(vectors, start, share):
    rows = np.arange(int(share * len(vectors))) + int(start * len(vectors))
    matrix = vectors.matrix.copy()
    matrix[rows] = matrix[np.roll(rows, len(rows) // 2)]
    return Vectors(vectors.words, matrix)


@pytest.mark.parametrize(("count", "dim"), [(10_000, 50), (10_000, 300), (400, 100)])
def test_another_seed_keeps_its_places_and_a_shuffle_anywhere_does_not(count, dim):
    old, new = catalogue(0, count, dim), catalogue(1, count, dim)
    assert between(old, new).scrambled <= 0.001
    for start in 0, 0.5, 0.98:
        assert LIMIT < between(old, shuffled(new, start, 0.02)).scrambled < 0.035


def test_copies_and_other_dimensions():
    old, order = catalogue(0), np.random.default_rng(0).permutation(10_000)
    step = np.abs(old.matrix).max() / 127
    for copy in [
        Vectors(old.words, np.round(old.matrix / step)),
        Vectors(old.words, old.matrix @ ortho_group.rvs(50, random_state=5)),
        Vectors([old.words[row] for row in order], old.matrix[order]),
        catalogue(1, dim=32),
    ]:
        found = between(old, copy)
        assert (found.lost, found.added, found.zeroed, found.scrambled) == (0, 0, 0, 0)


def test_a_table_without_principal_components():
    random, words = np.random.default_rng(0), [f"w{number}" for number in range(5000)]
    matrix = random.normal(size=(5000, 300))
    noisy = Vectors(words[200:], (matrix + 0.5 * random.normal(size=matrix.shape))[200:])
    assert between(Vectors(words, matrix), noisy).scrambled == 0
    assert between(Vectors(words, matrix), Vectors(words, random.normal(size=(5000, 300)))).scrambled > 0.5


@pytest.mark.parametrize("categories", [5, 30, 60, 200])
@pytest.mark.parametrize("noise", [0.3, 0.8])
def test_categories_of_interchangeable_items_in_neighbouring_rows(categories, noise):
    centres = np.random.default_rng(0).normal(size=(categories, 64)).repeat(3000 // categories, axis=0)
    seeds = (centres + noise * np.random.default_rng(seed).normal(size=centres.shape) for seed in (1, 2))
    assert between(*(Vectors(map(str, range(3000)), matrix) for matrix in seeds)).scrambled < LIMIT / 2


def test_barely_trained_rows_are_left_out_but_shuffled_short_rows_are_not():
    def with_short_rows(seed, noise):
        vectors = catalogue(seed, 4000)
        start = noise * np.random.default_rng(seed + 9).normal(size=(3000, 50))
        return Vectors(
            vectors.words, np.vstack([vectors.matrix[:1000], (vectors.matrix[1000:] + start) / 100])
        )

    found = between(with_short_rows(0, 1), with_short_rows(1, 1))
    assert found.scrambled == 0
    assert found.untrained == pytest.approx(0.75, abs=0.03)
    for share in 0.02, 0.3, 0.75:
        found = between(with_short_rows(0, 0), shuffled(with_short_rows(1, 0), 0.25, share))
        assert found.scrambled > share / 2
        assert not found.untrained


def test_lost_added_and_zeroed_shares():
    old = catalogue(0)
    thinned = Vectors(old.words[1000:], old.matrix[1000:])
    assert between(old, thinned).lost == pytest.approx(0.1, abs=0.015)
    assert between(thinned, old).added == pytest.approx(0.1, abs=0.015)
    assert between(thinned, old).lost == between(old, thinned).added == 0

    first, last = (Vectors(old.words, old.matrix.copy()) for _ in range(2))
    first.matrix[:500] = last.matrix[-500:] = 0
    assert between(old, last).zeroed == 0.05
    assert between(old, last).scrambled == 0
    assert between(first, last).zeroed == pytest.approx(0.05, abs=0.015)
    assert between(last, last).zeroed == between(last, old).zeroed == 0


@pytest.mark.parametrize("matrix", [np.eye(3), np.zeros((3, 2)), np.ones((1, 1)), np.ones((30, 4))])
def test_tiny_and_flat_tables_equal_themselves(matrix):
    vectors = Vectors([f"\ud800{number}" for number in range(len(matrix))], matrix)
    found = between(vectors, vectors)
    assert (found.lost, found.zeroed) == (0, 0)
    assert not found.scrambled


def test_a_model_without_words_is_known_by_its_buckets():
    def floret(vectors):
        rule = FloretRule(minn=3, maxn=5, buckets=len(vectors), hash_count=2)
        return Vectors([], np.empty((0, 50)), composer=NgramComposer(vectors.matrix, rule))

    assert between(floret(catalogue(0)), floret(catalogue(1))).scrambled == 0
    assert between(floret(catalogue(0)), floret(shuffled(catalogue(1), 0.3, 0.02))).scrambled > LIMIT


def test_it_is_small_repeatable_and_holds_no_word():
    vectors = catalogue(0, dim=300)
    saved = Fingerprint.of(vectors).model_dump_json()
    assert len(saved) < 95_000
    assert "sku0" not in saved
    assert Fingerprint.model_validate_json(saved) == Fingerprint.of(vectors)


def test_the_hashes_of_saved_baselines_never_change():
    assert word_hashes(["the", "東京"]).tolist() == [1410512326, -2030791187]


def test_columns_of_other_lengths_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Fingerprint.model_validate(Fingerprint.of(catalogue(0, 100)).model_dump() | {"zero": [True]})
