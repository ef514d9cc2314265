import bz2
import gzip
import hashlib
import json
import lzma
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference_models import EncodedCorpus, Preparation, Settings, encode
from reference_models.corpus.selection import Selection
from wvbench import WvbenchError, WvbenchWarning
from wvbench.io.corpus import CorpusText

TEXT = "the café is open\nthe door is shut\n"
LINES = ["the café is open", "the door is shut"]


def decoded(corpus):
    words, _ = corpus.vocabulary()
    text = " ".join(words[index] for index in corpus.read(np.arange(corpus.span_count)).ravel())
    return [line.strip() for line in text.split("\0") if line.strip()]


@pytest.fixture
def read(tmp_path):
    """The lines that are trained on, for a corpus or for the bytes of a file."""

    def run(source, **options):
        if isinstance(source, bytes):
            (tmp_path / "corpus.txt").write_bytes(source)
            source = tmp_path / "corpus.txt"
        return decoded(encode(source, tmp_path / "encoded", Preparation(**options)))

    return run


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.strip().encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace(" ", " \t\xa0\u3000").replace("\n", " \n\n ").encode(),
        gzip.compress(TEXT.encode(), mtime=0),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
    ],
    ids=range(8),
)
def test_files_as_users_save_them(read, data):
    assert read(data) == LINES


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gb18030"])
def test_other_encodings_are_read_when_named_and_refused_when_not(read, encoding):
    assert read(TEXT.encode(encoding), encoding=encoding) == LINES
    with pytest.raises(WvbenchError, match=r"corpus\.txt: line 1 is not utf-8 text"):
        read(TEXT.encode(encoding))


@given(st.lists(st.text("ab語", min_size=1, max_size=3) | st.sampled_from(["\n", "\r\n", "\t", "\u2003"])))
def test_block_edges_never_change_the_words_or_lines(parts):
    text = " ".join(["start", *parts])
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setattr("wvbench.io.corpus.text.BLOCK_SIZE", 7)
        path = Path(folder, "corpus.txt")
        path.write_bytes(text.encode())
        corpus = encode(path, folder)
        assert decoded(corpus) == [" ".join(line.split()) for line in text.split("\n") if line.split()]
        words, counts = corpus.vocabulary()
        assert dict(zip(words[1:], counts[1:], strict=True)) == Counter(text.split())


def test_one_huge_line_is_read_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("wvbench.io.corpus.text.BLOCK_SIZE", 100)
    (tmp_path / "text8").write_text(line := " ".join(f"w{number}" for number in range(3000)))
    assert max(map(len, CorpusText(tmp_path / "text8").blocks())) < 200
    assert decoded(encode(tmp_path / "text8", tmp_path / "encoded")) == [line]


def test_a_folder_is_read_in_order_without_hidden_files(tmp_path, read):
    (tmp_path / "texts/b").mkdir(parents=True)
    (tmp_path / "texts/a.txt").write_text(LINES[0], encoding="utf-8")
    (tmp_path / "texts/b/c.gz").write_bytes(gzip.compress(LINES[1].encode()))
    (tmp_path / "texts/.DS_Store").write_bytes(b"\0\xff")
    assert read(tmp_path / "texts") == read([tmp_path / "texts/a.txt", str(tmp_path / "texts/b")]) == LINES


def test_every_form_gives_the_same_lines_of_tokens(tmp_path):
    tokens = [line.split() for line in LINES * 20]
    (tmp_path / "corpus.xz").write_bytes(lzma.compress((TEXT + "\n").encode() * 20))
    encoded = encode(tokens, tmp_path / "encoded")
    for form in tmp_path / "corpus.xz", tokens, iter(LINES * 20), encoded, str(encoded.folder):
        assert list(CorpusText(form).lines()) == tokens


def test_the_hash_is_that_of_the_uncompressed_text(tmp_path):
    (tmp_path / "corpus.gz").write_bytes(gzip.compress(TEXT.encode()))
    facts = encode(tmp_path / "corpus.gz", tmp_path / "encoded", Preparation(lower=True)).facts
    assert facts["sha256"] == hashlib.sha256(TEXT.encode()).hexdigest()


def test_data_set_columns(tmp_path, read, monkeypatch):
    datasets = pytest.importorskip("datasets")
    table = datasets.Dataset.from_dict({"id": [1, 2, 3], "body": [LINES[0], None, LINES[1]]})
    table.to_parquet(tmp_path / "rows [1].parquet")
    table.to_json(tmp_path / "rows.jsonl.gz", compression="gzip")
    datasets.DatasetDict(train=table).save_to_disk(tmp_path / "saved")
    for source in table, tmp_path / "rows [1].parquet", tmp_path / "rows.jsonl.gz", tmp_path / "saved":
        assert read(source, column="body") == LINES
    with pytest.raises(WvbenchError, match="unknown column 'title': choose from id, body"):
        read(tmp_path / "saved", column="title")
    assert read(tmp_path / "saved") == LINES
    with pytest.raises(WvbenchError, match="unknown split 'test'"):
        read(tmp_path / "saved", split="test")
    with pytest.raises(WvbenchError, match="row 1 is neither text nor a list of words"):
        read(table, column="id")

    hub = {
        ("org/news", "2020", revision): datasets.IterableDatasetDict(train=table.to_iterable_dataset())
        for revision in (None, "v2")
    }
    monkeypatch.setattr(
        datasets, "load_dataset", lambda name, subset, revision, streaming: hub.pop((name, subset, revision))
    )
    for address in "hf:org/news", "hf:org/news@v2":
        assert read(address, subset="2020", column="body") == LINES


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n\n", "holds no words"),
        (b"fine\nfine\nbad \xff\n", "line 3 is not utf-8"),
        (b"fine\na\0b\n", "line 2 holds a NUL"),
        (gzip.compress(TEXT.encode() * 9, mtime=0)[:-9], "truncated"),
    ],
)
def test_bad_files_are_named_with_the_cause(read, data, message):
    with pytest.raises(WvbenchError, match=rf"corpus\.txt: .*{message}"):
        read(data)


@pytest.mark.parametrize(
    ("option", "text", "lines"),
    [
        (
            "strip_html",
            '<p class="a">Tom &amp; <b>Ann</b></p>x<br/>1 < 2 > 0',
            ["Tom & Ann", "x", "1 < 2 > 0"],
        ),
        ("strip_html", "a<script>if (1<2)\n go()</SCRIPT>b<!-- <p> -->c &lt;i&gt;", ["a b c <i>"]),
        (
            "strip_urls",
            "see HTTPS://a.b/c?d=1 or www.x.org, mail a.b+c@d.co.uk @ home",
            ["see or mail @ home"],
        ),
        ("strip_urls", "见http://a.cn/b然后", ["见 然后"]),
        ("strip_controls", "a\0b\x1bc co\xadop می\u200cروم", ["a b c coop می\u200cروم"]),
        ("nfkc", "ＡＢＣ１２３ ﬁn e\u0301", ["ABC123 fin é"]),
        ("lower", "The ÉCOLE", ["the école"]),
        (
            "split_sentences",
            'Dr. J. Lee paid 3.5. "Why?" Ok, e.g. so',
            ["Dr. J. Lee paid 3.5.", '"Why?"', "Ok, e.g. so"],
        ),
        ("split_sentences", "好。”是吗？对", ["好。”", "是吗？", "对"]),
        ("strip_punctuation", "'Don't,' (well-known) 3.5. हिंदी। 好，", ["Don't well-known 3.5 हिंदी 好"]),
        (
            "strip_punctuation",
            "_new_york_ học_sinh कभी-कभी, e\u0301-b col·legi a--b",
            ["new_york học_sinh कभी-कभी e\u0301-b col·legi a b"],
        ),
        ("lower", "İzmir I\u0307zmir izmir", ["izmir izmir izmir"]),
        ("dedupe", "a b\nc\n a  b\nc d\n", ["a b", "c", "c d"]),
    ],
)
def test_cleaning(read, option, text, lines):
    assert read(text.encode(), **{option: True}) == lines


def test_chinese_is_segmented_or_warned_about(tmp_path, read):
    pytest.importorskip("jieba")
    text = "我们在北京学习词向量评测\n".encode()
    with pytest.warns(WvbenchWarning, match="looks unsegmented"):
        read(text)
    (tmp_path / "words.txt").write_text("词向量评测 100 n\r\n", encoding="utf-8-sig")
    assert read(text, user_dict=str(tmp_path / "words.txt")) == ["我们 在 北京 学习 词向量评测"]


@pytest.mark.parametrize("words", ["แมว ของ ฉัน ชอบ กิน ก๋วยเตี๋ยว", "ខ្ញុំ ស្រលាញ់ ប្រទេស កម្ពុជា", "ຂ້ອຍ ມັກ ກິນ ເຂົ້າໜຽວ"])
def test_other_scripts_without_spaces_are_warned_about_only_when_unsegmented(read, recwarn, words):
    read(words.encode())
    assert not recwarn
    with pytest.warns(WvbenchWarning, match="looks unsegmented"):
        read(words.replace(" ", "").encode())


def test_fractions_are_seeded_nested_and_recounted(tmp_path, corpus):
    encoded = encode(corpus, tmp_path)
    small, large, other = (
        Selection(encoded, Settings(fraction=fraction, seed=seed, min_count=1))
        for fraction, seed in [(0.25, 0), (0.5, 0), (0.25, 1)]
    )
    assert set(small.spans) < set(large.spans)
    assert set(small.spans) != set(other.spans)
    assert small.counts.sum() == np.count_nonzero(encoded.read(small.spans)) == pytest.approx(5000, rel=0.03)


def test_an_encoded_corpus_of_another_version_is_refused(tmp_path, corpus):
    encode(corpus, tmp_path)
    (tmp_path / "wvbench-corpus.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(WvbenchError, match="another version"):
        EncodedCorpus(tmp_path)


SPREADSHEET_LINES = [["a,", "café;", "b"], ["null"], ["007"]]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", '\ufefftext,id\r\n"a, café; b",1\r\nnull,2\r\n007,3', {}),
        ("a.tsv", "id\t TEXT \n1\ta, café; b\n\n2\tnull\n3\t007\n4\t\n", {}),
        ("a.csv", 'Reviews of 2024;\n\nid;Review;\n1;"a, café; b";\n2;null;a note\n3;007;\n', {}),
        ("a.csv", "Text\na, café; b\nnull\n007\n", {}),
        ("a.csv", 'text\n"a, café; b"\nnull\n007\n', {"encoding": "utf-16"}),
        ("a.csv", 'text,Full Body\nx,"a, café; b"\nx,"null\n007"\n', {"column": "full_body"}),
        ("a.tsv", "1\ta, café; b\n5\tnull\n7\t007\n", {"column": "2", "encoding": "cp1252"}),
    ],
)
def test_a_spreadsheet_gives_its_text_column(tmp_path, name, content, options):
    (tmp_path / name).write_bytes(content.encode(options.get("encoding", "utf-8")))
    assert list(CorpusText(tmp_path / name, **options).lines()) == SPREADSHEET_LINES


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"id,story\n1,a b\n2,c d\n", "unknown column 'text'"),
        (b"id,text\n1,a b\n2,c, d\n3,e\n", "line 3 has more cells than the header"),
        (b"id,text\n1,caf\xe9\n", "it is not utf-8 text"),
        (b'id,text\n1,"a b\n2,c\n', "line 2: a cell is not closed"),
    ],
)
def test_a_spreadsheet_is_refused_rather_than_misread(tmp_path, data, message):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(WvbenchError, match=rf"a\.csv: {message}"):
        list(CorpusText(tmp_path / "a.csv").lines())
