import numpy as np
import pytest

import wvbench
from reference_models import train
from wvbench import WvbenchError, WvbenchWarning

KINDS = ["bpe", "wordpiece", "unigram"]
STEMS = ["walk", "jump", "sing", "naïv", "語言"]
ENDINGS = ["", "s", "ed", "er", "ers", "ly", "ful", "ness"]


@pytest.fixture(scope="module")
def inflected():
    """Each line holds forms of one stem. No word ends in "fully"."""
    random = np.random.default_rng(0)
    stems = random.choice(STEMS, 1500)
    return [[stem + ending for ending in random.choice(ENDINGS, 8)] for stem in stems] + [["</s>", "x"]] * 5


@pytest.fixture
def tokenizers():
    pytest.importorskip("tokenizers.trainers", reason="needs tokenizers below 1.0, which can train")
    return pytest.importorskip("tokenizers")


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize(
    "options", [{"export": "input"}, {"export": "sum", "model": "cbow", "minn": 1}, {"normalize": True}]
)
def test_fasttext_opens_the_ngram_model_and_agrees(inflected, quick, tmp_path, options):
    fasttext = pytest.importorskip("fasttext")
    trained = train(inflected, tmp_path / "v.bin", subword="ngram", **quick, **options)
    theirs, loaded = fasttext.load_model(str(tmp_path / "v.bin")), wvbench.load(tmp_path / "v.bin")
    assert theirs.words == loaded.words == trained.words
    assert loaded.training == trained.training
    for word in [*trained.words, "walkfully", "語言學"]:
        np.testing.assert_allclose(theirs[word], trained[word], atol=1e-5)
        np.testing.assert_allclose(loaded[word], trained[word], atol=1e-5)
    for stem in STEMS:
        assert max(STEMS, key=lambda other: cosine(loaded[f"{stem}fully"], loaded[other])) == stem


@pytest.mark.parametrize("kind", KINDS)
def test_a_tokenizer_model_loads_back_and_repeats(inflected, quick, tmp_path, tokenizers, kind):
    lines = []
    trained = train(inflected, tmp_path / "v", subword=kind, pieces=90, report=lines.append, **quick)
    loaded = wvbench.load(tmp_path / "v")
    tokenizer = tokenizers.Tokenizer.from_file(str(tmp_path / "v/tokenizer.json"))
    words = {word for line in inflected for word in line}
    per_word = np.mean([len(tokenizer.encode(word).ids) for word in words])
    assert f"{per_word:.2f} per word" in lines[1]
    assert loaded.training == trained.training
    for word in "walkers", "jumpfully":
        np.testing.assert_allclose(
            loaded[word], trained.matrix[tokenizer.encode(word).ids].mean(0), atol=1e-6
        )
    assert cosine(loaded["walkers"], loaded["walked"]) > cosine(loaded["walkers"], loaded["jumped"]) + 0.3

    train(inflected, tmp_path / "again", subword=kind, pieces=90, **quick)
    for file in (tmp_path / "v").iterdir():
        assert file.read_bytes() == (tmp_path / "again" / file.name).read_bytes()


def test_shattered_words_are_warned_about(topics, quick, tokenizers):
    with pytest.warns(WvbenchWarning, match="shatter into single characters"):
        train(topics.lines(20_000, words=500), subword="wordpiece", pieces=24, **quick)
    with pytest.raises(WvbenchError, match="pieces must be at least 24"):
        train(topics.lines(2000), subword="unigram", pieces=5)


@pytest.mark.parametrize(
    ("subword", "name", "message"), [("ngram", "v.txt", r"only a \.bin"), ("bpe", "v.bin", "as a folder")]
)
def test_an_output_that_would_lose_the_subwords_is_refused(corpus, tmp_path, subword, name, message):
    with pytest.raises(WvbenchError, match=message):
        train(corpus, tmp_path / name, subword=subword)
