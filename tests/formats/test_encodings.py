"""Words that are not in UTF-8."""

import gzip

import numpy as np
import pytest

import wvbench

WORDS = {
    "cp1251": ["кот", "дом", "лес", "мир", "cat"],
    "gbk": ["雨伞", "猫", "一", "女", "cat"],
    "shift_jis": ["表", "ポ", "ソフト", "能", "cat"],  # their second bytes are ASCII's \\ and |
    "utf-16": ["кот", "雨伞", "🙂", "crème", "cat"],
}
MATRIX = np.arange(15, dtype=np.float32).reshape(5, 3) / 4


def text(words, separator=" "):
    return "".join(
        separator.join([word, *map(str, row)]) + "\n" for word, row in zip(words, MATRIX, strict=True)
    )


def binary(words, encoding):
    rows = zip(words, MATRIX, strict=True)
    return b"5 3\n" + b"".join(b"%b %b\n" % (word.encode(encoding), row.tobytes()) for word, row in rows)


@pytest.mark.parametrize("encoding", WORDS)
def test_the_named_encoding_is_used_and_is_asked_for(encoding, tmp_path, write, check, refused):
    words = WORDS[encoding]
    np.save(tmp_path / "matrix.npy", MATRIX)
    write("vocab.txt", "\n".join(words).encode(encoding))
    paths = [
        tmp_path / "matrix.npy",
        write("glove.txt", text(words).encode(encoding)),
        write("word2vec.gz", gzip.compress(f"5 3\n{text(words)}".encode(encoding))),
        write("table.csv", f"{words[0]},a,b,c\n{text(words, ',')}".encode(encoding)),
    ]
    if encoding != "utf-16":
        np.savez(tmp_path / "both.npz", MATRIX, words=[word.encode(encoding) for word in words])
        paths += [tmp_path / "both.npz", write("word2vec.bin", binary(words, encoding))]
    for path in paths:
        check(path, wvbench.Vectors(words, MATRIX), encoding=encoding)
        if encoding != "gbk":  # two of its words happen to be valid UTF-8
            refused(path, "--encoding")


def test_formats_that_hold_text_ignore_the_encoding(table, tmp_path, check):
    for name in ("v.parquet", "v.npz"):
        wvbench.formats.save(table, tmp_path / name)
        check(tmp_path / name, encoding="latin-1")


def test_a_wrong_encoding(write, refused):
    path = write("v.txt", text(WORDS["cp1251"]).encode("cp1251"))
    refused(path, "not ascii text", encoding="ascii")
    with pytest.warns(wvbench.WvbenchWarning) as caught:
        assert len(wvbench.load(path, encoding="utf-8")) == 2
    assert ["4 of its 5 words" in str(caught[0].message), "left out 3 rows" in str(caught[1].message)] == [
        True
    ] * 2
    for name in ("klingon", "hex"):
        with pytest.raises(wvbench.WvbenchError, match="unknown encoding"):
            wvbench.load(path, encoding=name)
