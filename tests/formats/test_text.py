"""word2vec text and binary, and GloVe text."""

import gzip
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import wvbench
from wvbench.formats import lines


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}], ids=str)
def test_reads_what_gensim_writes(options, tmp_path, check):
    keyed = pytest.importorskip("gensim").models.KeyedVectors(300)
    expected = wvbench.Vectors(
        [f"é{n}" for n in range(2000)], np.random.default_rng(0).normal(size=(2000, 300))
    )
    keyed.add_vectors(expected.words, expected.matrix)
    keyed.save_word2vec_format(tmp_path / "vectors.6B.txt", **options)
    assert check(tmp_path / "vectors.6B.txt", expected, atol=0).name == "vectors.6B"


@pytest.mark.parametrize("header", ["", "14 6\n"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: "\n" + text,
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "   "),
        lambda text: text.rstrip(),
        lambda text: text.replace(" 0.", " +."),
    ],
)
def test_spelling_does_not_matter(header, change, glove, write, check):
    check(write("vectors.bin", change(header + glove)))


@pytest.mark.parametrize(
    "word", ["", " ", "new york", "gate 12", "web 2.0", ". . .", "\x1c", "\u3000", "a\x85", "1.5"]
)
@pytest.mark.parametrize("row", [0, 5])
def test_odd_words(word, row, glove, write):
    rows = glove.split("\n")
    rows.insert(row, f"{word} 0.1000 0.2000 0.3000 0.4000 0.5000 0.6000")
    vectors = wvbench.load(write("vectors.txt", "\n".join(rows)))
    assert (len(vectors), vectors.words[row]) == (15, word)
    np.testing.assert_allclose(vectors[word], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


def test_words_that_are_all_numbers(write):
    assert wvbench.load(write("graph.emb", "7 0.5 0.25\n12 0.75 1.5\n")).words == ["7", "12"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    words=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters=" \t\r\n")), min_size=1, unique=True
    ),
    dim=st.integers(1, 5),
    block=st.integers(8, 200),
    data=st.data(),
)
def test_any_words_and_values_at_any_block_size(words, dim, block, data, write, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    rows = [data.draw(st.lists(values, min_size=dim, max_size=dim)) for _ in words]
    text = "".join(f"{word} {' '.join(map(repr, row))}\n" for word, row in zip(words, rows, strict=True))
    vectors = wvbench.load(write("vectors.txt", f"{len(words)} {dim}\n{text}"))
    assert (vectors.words, vectors.matrix.tolist()) == (words, rows)


@pytest.mark.parametrize("padding", [0, 40_000])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("bad 1 2 3 4 5", "has 5 values where 6 are expected"),
        ("bad", "has 0 values where 6"),
        ("bad 0.1234 1 2 3 4 5 6", "has 7 values where 6"),
        ("bad 1 2 3 4 5 6 7", "has 7 values where 6"),
        ("two 1 2 3 4 5 6rows 1 2 3 4 5 6", "has 11 values where 6"),
        ("bad 1 2 x 4 5 6", "has 'x' where a number is expected"),
        ("bad 1 2 3,5 4 5 6", "has '3,5' where"),
        ("bad 1 2 -nan 4 5 6", "has non-finite values .* 'bad'"),
        ("bad 1 2 1e99 4 5 6", "has non-finite values"),
    ],
)
def test_a_bad_line_is_named(padding, row, message, glove, write, refused):
    text = glove + "same 0.1 0.2 0.3 0.4 0.5 0.6\n" * padding + f"\n{row}\n" + glove
    refused(write("vectors.txt", text), f"line {padding + 16} {message}")
    refused(write("vectors.txt", f"{padding + 29} 6\n{text}"), f"line {padding + 17} {message}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("0 5\n", "no vectors"),
        ("<!DOCTYPE html>\n<html>", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\nsize 1\n", "Git LFS"),
        ("Just some prose.\n", "line 1 is 'Just some prose.'"),
        ("cat\tdog\t7.5\ncup\tmug\t9\n", "not word vectors"),
        ("a 1 2\n".encode("utf-16"), "UTF-16.*--encoding"),
        (bytes(range(256)) * 9, "not word vectors"),
        ("2 99999999\na 1\n", "line 1: the dimension"),
        ("-2 3\na 1 2 3\n", "line 1: the row count"),
        ("99999999999 3\na 1 2 3\n", "line 1: the row count"),
        ("50 3\na 1 2 3\n", "truncated: 50 rows declared"),
        ("2 3\na 1 2 3\nb 1 2", "truncated.*line 3"),
        ("3 3\na 1 2 3\nb 1 2 3.1", "truncated"),
        ("1 2\na 1 2\nb 1 2\nc 1 2\n", "declares 1 rows, but the file has 3"),
        ("2 3\na 1 2\nb 1 2\n", "line 2 has 2 values where 3"),
        ("2 3\nπ 1 2\nρ 1 2\n", "line 2 has 2 values where 3"),
        ("2 2\na 1 2 3\nb 1 2 3\n", "line 2 has 3 values where 2"),
        ("a 1 2 3\nb 1 2\n", "line 2 has 2 values where 3"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_files(content, message, write, refused):
    refused(write("vectors.txt", content), message)


@pytest.mark.parametrize(
    "content",
    [
        b"a " + b"1 " * 20_000_000,
        b"a 1 2\nb 1 2\n" + b"x" * 40_000_000,
        b"9000000 300\na " + bytes(40_000_000),
    ],
    ids=["endless first line", "endless later line", "huge header"],
)
def test_absurd_files_are_refused_in_little_memory(content, write, refused):
    path = write("vectors", content)
    tracemalloc.start()
    refused(path, "longer than the limit|more than it could hold")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000_000


def test_a_compressed_header_cannot_claim_memory(write, refused):
    refused(write("vectors.gz", gzip.compress(b"100000000 60000\na " + bytes(999))), "truncated")


@pytest.mark.parametrize("declared", [13, 15])
def test_a_count_that_is_off_by_one(declared, glove, binary, write, check):
    for content in (f"{declared} 6\n{glove}", binary.replace(b"14", b"%d" % declared, 1)):
        with pytest.warns(wvbench.WvbenchWarning, match=f"declares {declared} rows"):
            check(write("vectors", content))


def test_binary_values_that_look_like_separators(write):
    row = b" \n \x3f\n\n\n\x3f"
    with pytest.warns(wvbench.WvbenchWarning, match="1 of its 3 words are not UTF-8"):
        vectors = wvbench.load(write("vectors", b"3 2\na " + row + b"b " + row + b"\n\xe9\x9b " + row))
    assert vectors.words == ["a", "b", "\ufffd"]
    assert vectors.matrix.tobytes() == row * 3


def test_binary_values_that_are_all_printable(write):
    assert wvbench.load(write("vectors", b"2 2\na 333?fff?\nb fff?333?\n"))["b"].tolist() == pytest.approx(
        [0.9, 0.7]
    )


def test_cut_binary(binary, write, refused):
    refused(write("vectors.bin", binary[:-9]), "truncated: 14 rows declared, 13 complete")


def test_the_first_of_repeated_words_wins(write):
    with pytest.warns(wvbench.WvbenchWarning, match="vectors.txt: left out 1 rows.*'a'"):
        vectors = wvbench.load(write("vectors.txt", "a 1 2\nb 3 4\na 5 6\nc 7 8\n"))
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b", "c"], [[1, 2], [3, 4], [7, 8]])


def test_format_overrides_the_content(write):
    path = write("vectors.txt", "2 1\n7 3\n")
    assert wvbench.load(path, format="glove").words == ["2", "7"]
    with pytest.raises(wvbench.WvbenchError, match="did you mean 'fasttext'"):
        wvbench.load(path, format="fastext")
