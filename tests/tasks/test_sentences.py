import numpy as np
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import pearsonr, spearmanr

from wvbench import Vectors

WORDS = [f"w{number}" for number in range(60)]
HEADER = "sentence1,sentence2,score\n"


@pytest.fixture(scope="module")
def vectors():
    random = np.random.default_rng(0)
    return Vectors(WORDS, random.normal(size=(60, 6)) * random.uniform(0.1, 5, (60, 1)))


@pytest.fixture(scope="module")
def pairs():
    random = np.random.default_rng(1)
    return [(*random.choice([*WORDS, "unknown"], (2, 6)).tolist(), random.integers(6)) for _ in range(50)]


def as_rows(pairs):
    return "".join(
        f'"{" ".join(one)}.","{", ".join(other).upper()}!",{rating}\n' for one, other, rating in pairs
    )


@pytest.mark.parametrize("header", [HEADER, ""])
def test_a_sentence_is_the_mean_of_its_known_raw_vectors(vectors, pairs, load, score, mistakes, header):
    def pooled(words):
        return np.mean([vectors[word] for word in words if word in vectors], axis=0)

    cosines = [1 - cosine(pooled(one), pooled(other)) for one, other, _ in pairs]
    ratings = [rating for _, _, rating in pairs]
    scores = score(vectors, load(header + as_rows([*pairs, (["unknown"] * 4, WORDS[:4], 3)])))
    assert (scores.data.task, scores.data.items, scores.covered) == ("sentence-similarity", 51, 50)
    assert scores.score == pytest.approx(spearmanr(cosines, ratings)[0])
    assert scores.metrics["pearson"] == pytest.approx(pearsonr(cosines, ratings)[0], abs=1e-5)
    assert mistakes(scores).table.rows[0][1] in scores.items.words


def test_words_keep_their_vowel_signs_and_lose_their_punctuation(load):
    tokens = load(HEADER + "हिन्दी भाषा।,It's a 3.5 km walk_way,1\n").data.tokens
    assert list(tokens.values()) == [["हिन्दी", "भाषा"], ["It", "s", "a", "3", "5", "km", "walk", "way"]]


def test_another_tokeniser_is_other_data(pairs, load):
    text = HEADER + as_rows(pairs)
    assert load(text).about.sha256 != load(text, tokenize="whitespace").about.sha256


def test_one_known_word_in_each_sentence_is_not_reliable(vectors, load, score):
    rows = [([WORDS[at], "not", "known"], [WORDS[at + 1], "not", "known"], at) for at in range(20)]
    scores = score(vectors, load(HEADER + as_rows(rows)))
    assert (scores.covered, scores.status, scores.coverage) == (20, "unreliable", pytest.approx(1 / 3))


def test_pairs_that_share_a_sentence_are_resampled_together(vectors, pairs, load, score):
    shared = [(pairs[at // 5][0], other, rating) for at, (_, other, rating) in enumerate(pairs)]
    clusters = score(vectors, load(HEADER + as_rows(shared))).items.clusters()
    assert clusters.tolist() == np.repeat(np.arange(10), 5).tolist()


class Lengths:
    """An encoder that sees only how long a text is."""

    def __init__(self):
        self.asked = []

    def encode(self, texts):
        self.asked += texts
        return [[np.cos(len(text) / 40), np.sin(len(text) / 40)] for text in texts]


def test_an_encoder_gets_each_whole_sentence_once(load, score):
    rows = "".join(f"Go!,G{'o' * length} on!,{-length}\n" for length in range(1, 9))
    encoder = Lengths()
    assert score(encoder, load(HEADER + rows)).score == pytest.approx(1)
    assert sorted(encoder.asked) == sorted(["Go!", *(f"G{'o' * length} on!" for length in range(1, 9))])


def test_an_encoder_gets_the_whole_text_to_classify(load, score):
    pytest.importorskip("torch")
    texts = [" ".join([f"w{at}"] + ["la"] * (3 + at % 2 * 12)) for at in range(200)]
    rows = "".join(f"{text},{'long' if at % 2 else 'short'}\n" for at, text in enumerate(texts))
    encoder = Lengths()
    scores = score(encoder, load("text,label\n" + rows), seeds=1)
    assert (scores.score, scores.coverage) == (1, 1)
    assert sorted(encoder.asked) == sorted(texts)
