"""The table reader, against the standard library's CSV writer."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wvbench.io.tables import Role, detect_dialect, find_header, named_columns, stream_rows

ROLES = {"text": Role("review"), "label": Role("class")}


def cells(text, **options):
    return [row.cells for row in stream_rows(io.StringIO(text, newline=""), **options)]


@given(
    delimiter=st.sampled_from("\t,;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    texts=st.lists(st.sampled_from(["a, b", 'a "b" c', "a;b", "雨", "7,5", "a|b", "null"]), min_size=1),
)
def test_what_the_csv_module_writes_is_read_back(delimiter, quoting, ending, texts):
    rows = [["id", "text", "note"], *([f"n{number}", text, "x"] for number, text in enumerate(texts))]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(rows)
    assert cells(saved.getvalue()) == rows


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("cat dog 7,5\nsun moon 1,5", " "),
        ("cat;dog;7,5;3\nsun;moon;1,5\nsea;lake;2,5;4;5", ";"),
        ("1 a fine, warm film\n0 dull, long", " "),
        ("sofa, couch, settee\ncar, auto\nbig, large, huge, vast", ","),
        ("sep=;\na,b;c", ";"),
    ],
)
def test_punctuation_and_decimal_commas_are_no_delimiters(text, delimiter):
    assert detect_dialect(text.split("\n")).delimiter == delimiter


@pytest.mark.parametrize("text", ['#\ta\n1\t"\tO\n2\tsaid\tO\n3\t"\tO', '"I went.\tgood\nI came."\tbad'])
def test_quotation_marks_between_tabs_swallow_no_rows(text):
    assert cells(text) == [line.split("\t") for line in text.split("\n")]


def test_a_stream_is_not_held_in_memory_and_may_have_long_cells():
    def endless():
        yield f'"{"word " * 50_000}",good'
        while True:
            yield "short,bad"

    rows = stream_rows(endless())
    assert [len(next(rows).cells[0]) for _ in range(2)] == [249_999, 5]


def test_a_header_is_found_below_titles_in_any_case_and_order():
    rows = list(stream_rows(["Our reviews", "", "CLASS;id; Review ", "good;1;fine", "bad;2;dull"]))
    assert find_header(rows, ROLES) == 1
    assert named_columns(rows[1].cells, ROLES) == {"text": 2, "label": 0}
    assert find_header(rows[2:], ROLES) is None
