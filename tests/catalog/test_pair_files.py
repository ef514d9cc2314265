import csv
import io
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wvbench import WvbenchError, WvbenchWarning, load_suites

CLEAN = [
    ("cat", "dog", 7.25),
    ("null", "NA", 1.5),
    ("007", "spy", 8.0),
    ("café", "雨", 5.75),
    ("sun", "moon", 0.5),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def run(text, **options):
        (path := tmp_path_factory.getbasetemp() / "pairs.txt").write_bytes(
            text.encode() if isinstance(text, str) else text
        )
        data = load_suites(path, **options)[0].data
        return list(zip(data.first, data.second, data.scores, strict=True))

    return run


@given(
    delimiter=st.sampled_from("\t,; "),
    decimal=st.sampled_from(".,"),
    header=st.sampled_from(
        [None, ["word1", "word2", "score"], ["Wort1", "Wort2", "Wert"], ["x", "y", "SimLex999"]]
    ),
    above=st.sampled_from(
        ["", "Ratings\n", "My own similarity ratings, version two\n\n", "# a note\n", "\ufeff"]
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    spare_columns=st.integers(0, 2),
)
def test_every_way_of_saving_gives_the_clean_pairs(
    read, delimiter, decimal, header, above, quoting, ending, spare_columns
):
    pairs = [*CLEAN, ("ice cream", "a, b", 6.5)]
    spare = [""] * spare_columns * (delimiter != " ")
    rows = [[a, b, str(score).replace(".", decimal), *spare] for a, b, score in pairs]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(
        [header] * bool(header) + rows
    )
    with warnings.catch_warnings(action="ignore"):
        assert read(above + text.getvalue()) == pairs


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",word1,word2,score", "{n},{a},{b},{s}"),
        ("", "{n}\t{a}\t{b}\t{s}"),
        ("score,word1,word2", "{s},{a},{b}"),
        (
            "word1\tword2\tPOS\tSimLex999\tconc(w1)\tSimAssoc333\tSD(SimLex)",
            "{a}\t{b}\tN\t{s}\t2.{n}\t0\t0.{n}",
        ),
        ("Word 1,Word 2,Human (mean),1,2", "{a},{b},{s},3,9"),
        ("", "{a}\t{b}\tV\t{s}\tSYNONYMS"),
        ("# first\tsecond\tsd\tmean", "{a}\t{b}\t0.{n}\t{s}"),
        ("word1,word2,judgement,n_ratings", "{a},{b},{s},1{s}"),
        ('"word1"\t"word2"\t"score"', '"{n}"\t"{a}"\t"{b}"\t{s}'),
        ("pair_id,source,target,score", "p{n},{a},{b},{s}"),
        ("id,score,word1,word2", "{n},{s},{a},{b}"),
        ("sep=;", "{a};{b};{s}"),
        ("0,1,2", "{a}, {b}, {s}"),
        ("", "{a}   {b}\t{s}"),
    ],
)
def test_columns_are_found(read, header, row):
    lines = [row.format(n=n, a=a, b=b, s=score) for n, (a, b, score) in enumerate(CLEAN)]
    assert read("\n".join([header, *lines])) == CLEAN


@pytest.mark.parametrize(
    ("text", "cause", "option", "scores"),
    [
        ("a,b,7,5\nc,d,6,25\n", "decimal=,", {"decimal": ","}, [7.5, 6.25]),
        ("word1,word2,score\na,b,7\nc,d,6,5\n", "line 3.*decimal=,", {"decimal": ","}, [7, 6.5]),
        ("a\tb\t0.4\t7.5\nc\td\t0.9\t6.5\n", "columns.score", {"columns": {"score": 4}}, [7.5, 6.5]),
        ("w1,w2,anna,ben\na,b,7,3\nc,d,5,9\n", "'anna', 'ben'", {"columns": {"score": "ben"}}, [3, 9]),
        ("w1,w2,label,cosine_sim\na,b,7,.3\nc,d,5,.9\n", "columns.score", {"columns": {"score": 3}}, [7, 5]),
        ("1,a,b,7,5\n2,c,d,6,25\n", "decimal=,", {"decimal": ","}, [7.5, 6.25]),
        ("a b 7.5 3 9 4\nc d 2.5 1 1 8\n", "columns.score", {"columns": {"score": 3}}, [7.5, 2.5]),
        ("a b 1\n#tag c 2\n", "line 2.*comments=false", {"comments": False}, [1, 2]),
        ("Survey results 2024\na b 1\nc d 2\ne f 3\n", "line 1.*skip=1", {"skip": 1}, [1, 2, 3]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, cause, option, scores):
    with pytest.raises(WvbenchError, match=cause):
        read(text)
    assert [pair[2] for pair in read(text, **option)] == scores


@pytest.mark.parametrize(
    "bad", ["e,f,n/a", "e,f,", "e,f,about 7", ",f,7", "e,f,nan", "#e,f,", "left,right,", '"e\nf",g,7']
)
@pytest.mark.parametrize("header", ["", "word1,word2,score\n"])
@pytest.mark.parametrize("place", [0, 2])
def test_no_bad_row_is_dropped(read, bad, header, place):
    lines = ["a,b,1.5", "c,d,2.5", "g,h,3.5", "i,j,4.5"]
    lines.insert(place, bad)
    with pytest.raises(WvbenchError, match=f"pairs.txt: line {place + 1 + bool(header)}: "):
        read(header + "\n".join(lines))


def test_tags_are_stripped_only_when_every_word_has_one(read):
    with pytest.warns(WvbenchWarning, match="tags are removed"):
        assert read("sun-n shine-v 1\nred-j car-n 2")[0] == ("sun", "shine", 1)
    assert read("sun-n shine-v 1\nvitamin-a pill 2")[0] == ("sun-n", "shine-v", 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("word1,word2,score", "a header and no rows"),
        ("a b 1\né c 2".encode("cp1252"), "line 2 is not UTF-8"),
    ],
)
def test_unreadable_files(read, text, cause):
    with pytest.raises(WvbenchError, match=cause):
        read(text)
