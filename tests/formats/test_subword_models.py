"""fastText, floret, gensim, finalfusion and spaCy, each against the tool that wrote the file."""

import gzip
import json
import pickle
import struct
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

import wvbench
from wvbench.formats import find_models, save
from wvbench.formats.readers import fasttext

UNSEEN = ["cats", "q", "crèmes", "雨天", "🙂🙂", "pneumonoultramicroscopic" * 3]

# In a process of their own, since fastText and floret cannot be imported together.
TRAIN = """
import json, sys, numpy, {tool} as tool
folder, unseen = sys.argv[1], json.loads(sys.argv[2])
model = tool.{train}(folder + "/corpus.txt", dim=7, epoch=1, minCount=1, thread=1, verbose=0, **{settings})
{after}
model.save_model(folder + "/model.bin")
words = model.get_words() + unseen
numpy.savez(folder + "/truth.npz", words=words, rows=[model.get_word_vector(word) for word in words])
"""
NGRAMS = {"minn": 2, "maxn": 5, "bucket": 503}
FLORET = {"mode": "floret", "hashCount": 4, "minn": 1, "maxn": 4, "bucket": 211}
MODELS = {
    "fasttext": ("fasttext", "train_unsupervised", NGRAMS, ""),
    "minn 1": ("fasttext", "train_unsupervised", NGRAMS | {"minn": 1}, ""),
    "supervised": ("fasttext", "train_supervised", NGRAMS, ""),
    "quantised": ("fasttext", "train_supervised", NGRAMS, "model.quantize()"),
    "pruned": ("fasttext", "train_supervised", NGRAMS, "model.quantize(cutoff=400, qnorm=True, dsub=3)"),
    "floret": ("floret", "train_unsupervised", FLORET, ""),
    "floret as fasttext": ("floret", "train_unsupervised", NGRAMS, ""),
}


@pytest.fixture
def trained(sentences, tmp_path, write):
    def train(tool, function, settings, after):
        if not find_spec(tool):
            pytest.skip(f"needs {tool}")
        write(
            "corpus.txt",
            "".join(f"__label__{n % 2} {' '.join(words)}\n" for n, words in enumerate(sentences)),
        )
        script = TRAIN.format(tool=tool, train=function, settings=settings, after=after)
        subprocess.run([sys.executable, "-c", script, tmp_path, json.dumps(UNSEEN)], check=True)
        truth = np.load(tmp_path / "truth.npz")
        return tmp_path / "model.bin", dict(zip(truth["words"].tolist(), truth["rows"], strict=True))

    return train


def assert_agrees(vectors, truth, words):
    np.testing.assert_allclose([vectors[word] for word in words], [truth[word] for word in words], atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_models_from_their_tools(name, trained, write, refused):
    path, truth = trained(*MODELS[name])
    for source in (path, write("model.gz", gzip.compress(path.read_bytes()))):
        vectors = wvbench.load(source)
        assert vectors.words == list(truth)[: -len(UNSEEN)]
        assert_agrees(vectors, truth, truth)
    for size in (20, 300, path.stat().st_size // 2):
        refused(write("cut.bin", path.read_bytes()[:size]), "truncated")


def test_floret_table_and_spacy_floret(trained, tmp_path):
    spacy = pytest.importorskip("spacy")
    from spacy.training.initialize import convert_vectors

    trained(*MODELS["floret"][:3], "model.save_floret_vectors(folder + '/table.floret')")
    nlp = spacy.blank("en")
    convert_vectors(nlp, tmp_path / "table.floret", truncate=0, prune=-1, mode="floret")
    nlp.to_disk(tmp_path / "pipeline")
    for name in ("table.floret", "pipeline"):
        assert_agrees(
            wvbench.load(tmp_path / name), {word: nlp.vocab[word].vector for word in UNSEEN}, UNSEEN
        )


def test_spacy(table, tmp_path, check, refused):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path / "blank")
    refused(tmp_path / "blank", "no word vectors")
    words = [*table.words, "two words", "a longer word than sixteen bytes", *filter(None, spacy.symbols.IDS)]
    rows = np.random.default_rng(0).integers(14, size=len(words))
    nlp.vocab.vectors = spacy.vectors.Vectors(data=table.matrix)
    for word, row in zip(words, rows.tolist(), strict=True):
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word), row=row)
    (tmp_path / "package").mkdir()
    nlp.to_disk(pipeline := tmp_path / "package" / "en_test-1.0")
    for path in (pipeline, pipeline.parent, pipeline / "vocab", pipeline / "vocab" / "vectors"):
        check(path, wvbench.Vectors(words, table.matrix[rows]))
    assert find_models(pipeline) == [pipeline]


@pytest.fixture
def written(table, tmp_path):
    rows = np.random.default_rng(0).normal(size=(14 + 101, 6))
    settings = {"minn": 2, "maxn": 4, "buckets": 101, "model": "cbow"}
    fasttext.write_model(
        tmp_path / "model.bin", table.words, range(14, 0, -1), rows, table.matrix, **settings
    )
    return tmp_path / "model.bin"


def test_fasttext_opens_what_we_write(written, table, tmp_path):
    load_model = pytest.importorskip("fasttext").load_model
    vectors = wvbench.load(written)
    assert vectors.nbytes == (14 + 101) * 6 * 4
    save(vectors, tmp_path / "again.bin")
    for path in (written, tmp_path / "again.bin"):
        assert_agrees(vectors, load_model(str(path)), table.words + UNSEEN)
    np.testing.assert_array_equal(load_model(str(written)).get_output_matrix(), table.matrix)


def test_older_fasttext_layouts(written, table, write):
    model, expected = written.read_bytes(), wvbench.load(written)
    matrix = 92 + sum(len(word.encode()) + 10 for word in table)
    unmarked = model[8:84] + model[92:matrix] + model[matrix + 1 :]
    assert_agrees(wvbench.load(write("old.bin", unmarked)), expected, table.words + UNSEEN)
    supervised = model[:4] + struct.pack("<i", 11) + model[8:36] + struct.pack("<i", 3) + model[40:]
    assert wvbench.load(write("eleven.bin", supervised)).composer is None


@pytest.mark.parametrize(("offset", "value"), [(8, 10**9), (8, -1), (40, 10**9), (48, 10**9), (64, 10**9)])
def test_absurd_fasttext_headers(offset, value, written, write, refused):
    model = bytearray(written.read_bytes())
    struct.pack_into("<i", model, offset, value)
    refused(write("absurd.bin", bytes(model)), "dimension|damaged|absurd|truncated")


@pytest.mark.parametrize("kind", ["Word2Vec", "FastText", "Doc2Vec"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("m.model", {}),
        ("m.model", {"pickle_protocol": 2}),
        ("m.model", {"sep_limit": 9}),
        ("m.gz", {"sep_limit": 9}),
    ],
)
def test_gensim(kind, name, options, sentences, tmp_path, refused):
    models = pytest.importorskip("gensim").models
    texts = (
        [models.doc2vec.TaggedDocument(words, [0]) for words in sentences] if kind == "Doc2Vec" else sentences
    )
    settings = {"bucket": 97, "min_n": 1} if kind == "FastText" else {}
    model = getattr(models, kind)(texts, vector_size=5, min_count=1, epochs=1, workers=1, **settings)
    for saved, folder in ((model, tmp_path / "full"), (model.wv, tmp_path / "keyed")):
        folder.mkdir()
        saved.save(str(folder / name), **options)
        assert find_models(folder) == [folder / name]
        vectors = wvbench.load(folder / name)
        assert vectors.words == model.wv.index_to_key
        assert_agrees(vectors, model.wv, vectors.words + UNSEEN * (kind == "FastText"))
    if "sep_limit" in options:
        for sidecar in folder.glob("*.np?"):
            sidecar.unlink()
        refused(folder / name, rf"{name}\.vectors.*missing")


@pytest.fixture
def keyed(sentences):
    models = pytest.importorskip("gensim").models
    return models.FastText(sentences[:2], vector_size=6, min_count=1, epochs=1, workers=1, bucket=2000).wv


def test_gensim_with_only_the_used_ngrams(keyed, write):
    truth = {word: keyed[word] for word in keyed.index_to_key}
    word = keyed.index_to_key[0]
    buckets, used = keyed.buckets_word[0], np.unique(np.concatenate(keyed.buckets_word))[::-1]
    mean = keyed.vectors_ngrams[buckets].mean(axis=0)
    keyed.hash2index = {int(bucket): row for row, bucket in enumerate(used)}
    keyed.vectors_ngrams = keyed.vectors_ngrams[used]
    vectors = wvbench.load(write("old.kv", pickle.dumps(keyed, 2)))
    assert_agrees(vectors, truth, truth)
    np.testing.assert_allclose(vectors.composer.compose([word])[0], mean, atol=1e-6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("prune_ft_freq", {"new_ngrams_size": 300, "pq": False}),
        ("prune_ft", {"new_ngrams_size": 300}),
        ("svd_ft", {"n_components": 3}),
        ("quantised", {}),
    ],
)
def test_compress_fasttext(method, settings, keyed, tmp_path):
    tool = pytest.importorskip("compress_fasttext")
    if method == "quantised":
        small, random = tool.prune_ft_freq(keyed, new_ngrams_size=300, pq=False), np.random.default_rng(0)

        def quantised(rows):
            codes = random.integers(8, size=(rows, 3), dtype=np.uint8)
            return tool.navec_like.PQ(rows, 6, 3, 8, codes, random.normal(size=(3, 8, 2)).astype("f4"))

        small.vectors = quantised(len(small.vectors))
        small.vectors_ngrams.compressed = quantised(len(small.vectors_ngrams.compressed))
    else:
        small = getattr(tool, method)(keyed, **settings)
    small.save(str(tmp_path / "small.bin"))
    vectors = wvbench.load(tmp_path / "small.bin")
    assert vectors.words == small.index_to_key
    assert_agrees(
        vectors, {word: small.word_vec(word) for word in vectors.words + UNSEEN}, vectors.words + UNSEEN
    )


def test_navec(table, tmp_path, check):
    navec, random = pytest.importorskip("navec"), np.random.default_rng(0)
    codes, centroids = random.integers(8, size=(14, 3), dtype=np.uint8), random.normal(size=(3, 8, 2))
    quantised = navec.pq.PQ(14, 6, 3, 8, codes, centroids)
    navec.Navec(navec.meta.Meta("tiny"), navec.vocab.Vocab(table.words, [1] * 14), quantised).dump(
        path := tmp_path / "tiny.tar"
    )
    assert check(path, wvbench.Vectors(table.words, quantised.unpack())).name == "tiny"


def test_gensim_keys_that_are_not_text(tmp_path):
    keyed = pytest.importorskip("gensim").models.KeyedVectors(2, count=4)
    for key in (7, np.str_("a"), np.int64(9)):
        keyed.add_vector(key, np.ones(2))
    keyed.save(str(tmp_path / "v.kv"))
    assert wvbench.load(tmp_path / "v.kv").words == ["7", "a", "9"]


@pytest.mark.parametrize("vocabulary", ["plain", "fasttext", "hashed", "listed"])
@pytest.mark.parametrize("quantised", [False, True])
def test_finalfusion(vocabulary, quantised, table, tmp_path, write, refused):
    ff, random = pytest.importorskip("finalfusion"), np.random.default_rng(0)
    vocab = {
        "plain": lambda: ff.vocab.SimpleVocab(table.words),
        "fasttext": lambda: ff.vocab.FastTextVocab(table.words, ff.subword.FastTextIndexer(101, 1, 4)),
        "hashed": lambda: ff.vocab.FinalfusionBucketVocab(
            table.words, ff.subword.FinalfusionHashIndexer(7, 1, 4)
        ),
        "listed": lambda: ff.vocab.ExplicitVocab(
            table.words, ff.subword.ExplicitIndexer(["<", "at", "雨"], 1, 3)
        ),
    }[vocabulary]()
    floats = lambda *shape: random.normal(size=shape).astype(np.float32)  # noqa: E731
    if quantised:
        codes = random.integers(16, size=(vocab.upper_bound, 3), dtype=np.uint8)
        quantiser = ff.storage.quantized.PQ(floats(3, 16, 2), floats(6, 6))
        storage = ff.storage.QuantizedArray(quantiser, codes, floats(vocab.upper_bound))
    else:
        storage = ff.storage.NdArray(floats(vocab.upper_bound, 6))
    model = ff.Embeddings(
        storage, vocab, ff.norms.Norms(np.full(14, 2, np.float32)), ff.metadata.Metadata(a=1)
    )
    model.write(path := tmp_path / "v.fifu")
    truth = {word: model[word] * 2 for word in table}
    truth |= {word: model[word] for word in UNSEEN if vocabulary != "plain"}
    assert_agrees(wvbench.load(path), truth, truth)
    refused(write("cut.fifu", path.read_bytes()[:100]), "truncated")
