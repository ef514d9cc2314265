import numpy as np
import pytest

from wvbench import Protocol, Vectors, WvbenchError
from wvbench.core.lookup import Lookup, Origin, key_options
from wvbench.core.vectors import Composer, TokenComposer


def lookup(words, composer=None, **fields):
    matrix = np.arange(1, len(words) + 1)[:, None] * [[1.0, 1.0]]
    matrix[[word == "pad" for word in words]] = 0
    return Lookup(Vectors(words, matrix, composer=composer), Protocol(**fields))


class Sevens(Composer):
    def compose(self, words):
        return np.array([[7, 7] if word.isalpha() else [0, 0] for word in words], np.float32)


class Tokens(Sevens, TokenComposer):
    def token_rows(self, words):
        return [1 if word == "king" else -1 for word in words]

    def whole_words(self):
        return {1: "king"}

    def with_matrix(self, matrix):
        raise NotImplementedError

    def compose_texts(self, texts):
        return np.array([[len(text), 0] for text in texts], np.float32)


@pytest.mark.parametrize(
    ("case", "rows"),
    [
        ("exact-first", [1, 0, 2, 3]),
        ("exact", [1, -1, -1, -1]),
        ("fold", [0, 0, 2, 3]),
        ("upper", [0, 0, 2, -1]),
    ],
)
def test_case(case, rows):
    table = lookup(["Cat", "cat", "straße", "cafe\u0301"], case=case)
    assert table.find(["cat", "CAT", "STRASSE", "Café"]).rows.tolist() == rows


@pytest.mark.parametrize(
    ("keys", "word", "key"),
    [
        (["masse", "maße"], "Maße", "maße"),
        (["Maße", "Masse"], "masse", "Masse"),
        (["strasse"], "Straße", "strasse"),
        (["izmir"], "İzmir", "izmir"),
        (["İzmir".lower()], "İzmir", "İzmir".lower()),
        (["İzmir"], "izmir", "İzmir"),
        (["ırak"], "Irak", "ırak"),
        (["Irak"], "ırak", "Irak"),
        (["işik", "ışık"], "IŞIK", "ışık"),
        (["ı", "i"], "I", "i"),
        (["sınır"], "sinir", None),
        (["sinir"], "Sınır", None),
    ],
)
def test_a_word_takes_its_own_case_variant(keys, word, key):
    assert lookup(keys).find([word]).rows[0] == (keys.index(key) if key else -1)


def test_another_word_is_no_right_answer_for_folding_alike():
    assert lookup(["masse", "Maße", "maße"]).answer_rows(["maße"]) == [[1, 2]]


@pytest.mark.parametrize("mark", "▁Ġ")
def test_in_a_table_of_pieces_the_word_has_the_start_mark(mark):
    table = lookup(["king", "ing", f"{mark}king", mark, f"{mark}talk", "雨傘"])
    assert table.find(["king", "King", "ing", "雨傘"]).rows.tolist() == [2, 2, -1, 5]
    assert table.keys == ["king", "talk", "雨傘"]
    assert lookup([*"abcdefgh", f"{mark}a"]).find(["a"]).rows.tolist() == [0]


def test_tags_may_be_long():
    assert lookup(["a|WORK_OF_ART", "b|PERCENTAGE"], strip_tag="|").find(["a", "b"]).covered.all()


def test_phrases():
    keys, terms = ["ice", "cream", "hot dog", "hot"], ["Ice cream", "hot_ice", "hot dog", "ice tea", "_"]
    assert lookup(keys).find(terms).covered.tolist() == [False, False, True, False, False]
    for table in (lookup(keys, phrases="mean"), lookup(keys).with_phrases()):
        found = table.find(terms)
        assert (found.vectors[:, 0].tolist(), found.sources.tolist()) == (
            [1.5, 2.5, 3, 0, 0],
            [2, 2, 1, 0, 0],
        )
    assert lookup(keys).with_phrases(partial=True).find(terms).vectors[3, 0] == 1
    assert not lookup(keys, phrases="off").with_phrases().find(terms).covered[0]
    assert lookup(keys, Sevens(), phrases="mean").find(terms).vectors[3, 0] == (1 + 7) / 2


def test_a_text_is_the_mean_of_its_known_tokens_or_is_taken_whole():
    texts = ["A b b x", "x", ""]
    tokens = [text.split() for text in texts]
    found = lookup(["a", "b"]).find_texts(texts, tokens)
    assert found.vectors[:, 0] == pytest.approx([5 / 3, 0, 0])
    assert found.covered.tolist() == [True, False, False]
    assert lookup(["a", "b"], Tokens()).find_texts(texts, tokens).vectors[:, 0].tolist() == [7, 1, 0]


def test_a_table_of_candidates():
    table = lookup(["a", "b"], Sevens(), uncovered="mean", row_limit=2).over(["b", "?", "new", "b"])
    assert (table.keys, table.vectors.matrix[:, 0].tolist()) == (["b", "?", "new"], [2, 0, 7])


def test_row_limit_hides_later_rows_from_every_kind_of_match():
    table = lookup(["Cat", "cat", "dog"], row_limit=1)
    assert table.find(["cat", "dog"]).rows.tolist() == [0, -1]
    assert table.variants(["cat"]) == [[0]]


def test_a_zero_vector_is_uncovered_and_the_mean_never_covers():
    found = lookup(["a", "pad", "b", "c"], uncovered="mean").find(["a", "pad", "x"])
    assert found.covered.tolist() == [True, False, False]
    assert found.vectors[:, 0].tolist() == [1, 2, 2]


def test_an_ngram_model_tries_a_case_variant_before_composing():
    found = lookup(["cat"], Sevens()).find(["Cat", "cats", "?"])
    assert found.sources.tolist() == [Origin.STORED, Origin.COMPOSED, Origin.MISSING]
    assert not lookup(["cat"], Sevens(), unseen="uncovered").find(["cats"]).covered[0]


def test_a_tokenizer_model_never_uses_a_fragment_as_a_word():
    table = lookup(["king", "Ġking"], Tokens())
    assert table.find(["king"]).rows.tolist() == [1]
    assert (table.keys, table.is_word.tolist(), table.word(1)) == (["king"], [False, True], "king")


def test_a_prefix_keeps_only_its_own_keys_and_leaves_other_tables_alone():
    table = lookup(["/c/de/gift", "/c/en/gift"], strip_prefix="/c/en/")
    assert (table.find(["gift"]).rows.tolist(), table.is_word.tolist()) == ([1], [False, True])
    assert lookup(["gift"], strip_prefix="/c/en/").find(["gift"]).covered.all()


def test_tags_are_stripped_only_from_a_tagged_table():
    assert lookup(["run_VERB", "run_NOUN", "New_York_PROPN"], strip_tag="_").find(
        ["run", "New_York"]
    ).rows.tolist() == [0, 2]
    assert not lookup(["Windows_XP", "cat", "dog"], strip_tag="_").find(["Windows"]).covered.any()


def test_joiner():
    assert lookup(["ice-cream", "a_b"], joiner="-").find(["ice cream", "ice_cream", "a_b"]).rows.tolist() == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        (["/c/de/cat", "/c/en/cat", "/c/en/dog"], {"strip_prefix": "/c/en/"}),
        (["cat_NOUN", "dog_NOUN"], {"strip_tag": "_"}),
        (["en:cat|NN", "en:dog|NN"], {"strip_prefix": "en:", "strip_tag": "|"}),
        (["cat", "dog", "and/cat"], {}),
        (["a", "b", "c", "ENTITY/Cat", "ENTITY/Dog"], {"strip_prefix": "ENTITY/"}),
        (["cat|WORK_OF_ART", "dog|WORK_OF_ART"], {"strip_tag": "|"}),
    ],
)
def test_key_options_name_the_fix(keys, options):
    assert key_options(keys, ["cat", "dog"]) == options


def test_the_signature_tells_every_field_apart():
    changes = {
        "case": "fold",
        "row_limit": 5,
        "unseen": "uncovered",
        "uncovered": "zero",
        "identical_pairs": "keep",
        "unanswerable": "keep",
        "analogy_inputs": "allow",
        "analogy_answer": "exact",
        "epsilon": 0.1,
        "strip_prefix": "/c/en/",
        "strip_tag": "_",
        "joiner": "-",
        "phrases": "mean",
        "resamples": 200,
        "seed": 1,
        "seeds": 2,
        "options": {"depth": 3},
    }
    assert changes.keys() == vars(Protocol()).keys()
    protocols = [Protocol(), Protocol.preset("gensim"), *(Protocol(**{k: v}) for k, v in changes.items())]
    assert len({protocol.signature for protocol in protocols}) == len(protocols)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"case": "uper"}, "case: .*'upper'"),
        ({"row_limit": -1}, "row_limit.* 1"),
        ({"seedz": 1}, "did you mean"),
    ],
)
def test_a_bad_protocol_is_refused(fields, cause):
    with pytest.raises(WvbenchError, match=cause):
        Protocol(**fields)
