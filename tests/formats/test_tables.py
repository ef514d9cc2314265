"""CSV, TSV, the projector, Parquet, HDF5 and Magnitude."""

import csv
import sqlite3

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wvbench
from tests.benchmarks.format_inputs import write_magnitude


@pytest.fixture
def frame(table):
    return pd.DataFrame(table.matrix, index=table.words)


LAYOUTS = {
    "index": lambda frame: (frame, {}),
    "named index": lambda frame: (frame.rename_axis("term"), {}),
    "no header": lambda frame: (frame, {"header": False}),
    "named columns": lambda frame: (frame.add_prefix("dim"), {}),
    "columns from 1": lambda frame: (frame.rename(columns=lambda column: column + 1), {}),
    "row numbers": lambda frame: (frame.reset_index(names="word"), {}),
    "row numbers, no header": lambda frame: (frame.reset_index(), {"header": False}),
    "word last": lambda frame: (frame.assign(token=frame.index), {"index": False}),
    "with counts": lambda frame: (frame.assign(count=7, pos="noun").rename_axis("word"), {}),
    "CRLF and a mark": lambda frame: (frame, {"lineterminator": "\r\n", "encoding": "utf-8-sig"}),
    "quoted words": lambda frame: (frame, {"quoting": csv.QUOTE_NONNUMERIC}),
    "quoted everything": lambda frame: (frame, {"quoting": csv.QUOTE_ALL}),
    "lists": lambda frame: (pd.Series(frame.to_numpy().tolist(), frame.index, name="vector"), {}),
    "arrays": lambda frame: (pd.Series(list(frame.to_numpy()), frame.index, name="vector"), {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), ("\t", "."), (";", ","), ("\t", ",")])
def test_csv_from_pandas(layout, sep, decimal, frame, tmp_path, check):
    frame, options = LAYOUTS[layout](frame)
    frame.to_csv(tmp_path / "vectors.txt", sep=sep, decimal=decimal, **options)
    check(tmp_path / "vectors.txt")


def test_csv_with_an_open_quote(write, refused):
    refused(write("v.csv", 'a,0.5,2\nb,3,4\nc,3,4\n"d,5,6\ne,7,8\n'), "line 4 opens a quote")


def test_csv_whose_first_row_happens_to_count(write):
    assert wvbench.load(write("v.csv", "cat,1,2,3\ndog,0.5,0.25,1\n")).words == ["cat", "dog"]


def test_csv_words_lose_their_padding_unless_it_tells_them_apart(write):
    assert wvbench.load(write("v.csv", " cat ,0.1,0.2\ndog  ,0.3,0.4\n")).words == ["cat", "dog"]
    assert wvbench.load(write("v.csv", " cat,0.1,0.2\ncat,0.3,0.4\n")).words == [" cat", "cat"]


def test_csv_with_a_column_of_misspelt_numbers(write, refused):
    refused(write("v.csv", "word,a,b,c\ncat,1,2,\u22120.5\ndog,3,4,(0.2)\n"), r"line 3 has '\(0.2\)'")


@pytest.mark.filterwarnings("ignore:.*'My vectors' has no numbers")
def test_csv_from_a_spreadsheet(frame, write, check):
    rows = frame.to_csv().split("\n")
    check(
        write(
            "v.csv", "\n".join(["My vectors,,,,,,", ",,,,,,", *rows[:5], ",,,,,,", "", *rows[5:], ",,,,,,"])
        )
    )


def test_csv_words_with_line_breaks_across_blocks(tmp_path, check, monkeypatch):
    monkeypatch.setattr("wvbench.formats.readers.csv._BLOCK_BYTES", 1 << 20)
    expected = wvbench.Vectors([f"{n}\n" + "a\n" * 300 for n in range(4000)], np.ones((4000, 2)) / 2)
    pd.DataFrame(expected.matrix, index=expected.words).to_csv(tmp_path / "vectors.csv")
    check(tmp_path / "vectors.csv", expected)


@pytest.mark.parametrize("row_number", [1, 9])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("bad,1,2,3,4,5", "has 5 values where 6"),
        ("bad,1,2,3,4,5,6,7", "has 7 values where 6"),
        ("bad,1,2,,4,5,6", "has '' where a number"),
        ("bad,,,,,,", "has '' where a number"),
        ("bad,1,2,three,4,5,6", "has 'three' where a number"),
        ("bad,1,2,nan,4,5,6", "has non-finite values .* 'bad'"),
    ],
)
def test_csv_faults(row_number, row, message, frame, write, refused):
    rows = frame.to_csv().split("\n")
    rows.insert(row_number, row)
    refused(write("vectors.csv", "\n".join(rows)), f"line {row_number + 1} {message}")


@pytest.mark.parametrize("delimiter", ["\t", " ", ","])
@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (("tensors.tsv", "metadata.tsv"), lambda words: words),
        (
            ("x_tensor.tsv", "x_metadata.tsv"),
            lambda words: ["word\tcount", *(f"{word}\t3" for word in words)],
        ),
        (
            ("vecs.tsv", "meta.tsv"),
            lambda words: ["n\tlabel", *(f"{n + 1}\t{w}" for n, w in enumerate(words))],
        ),
    ],
)
def test_bare_numbers_with_labels(delimiter, names, labels, table, tmp_path, write, check):
    np.savetxt(tmp_path / names[0], table.matrix, delimiter=delimiter)
    write(names[1], "\r\n".join(labels(table.words)))
    check(tmp_path / names[0])


def test_bare_numbers_need_their_labels(table, tmp_path, write, refused):
    np.savetxt(path := tmp_path / "tensors.tsv", table.matrix, delimiter="\t")
    refused(path, "--vocab")
    write("metadata.tsv", "\n".join(table.words[:12]))
    refused(path, "14 vectors but 12 words")
    write("metadata.tsv", "".join(f"{word}\tnoun\n" for word in ["word", *table.words[:13]]))
    refused(path, "14 vectors but 13 words")


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float64()), pa.large_list(pa.float32()), pa.list_(pa.float32(), 6)]
)
@pytest.mark.parametrize("text", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_lists(kind, text, table, tmp_path, check):
    columns = {"id": range(14), "e": pa.array(table.matrix.tolist(), kind), "w": pa.array(table.words, text)}
    pq.write_table(pa.table(columns), tmp_path / "vectors", row_group_size=5)
    check(tmp_path / "vectors")


def test_parquet_columns_keep_their_order(tmp_path, write, check, refused):
    expected = wvbench.Vectors("ab", np.arange(24).reshape(2, 12))
    pd.DataFrame(expected.matrix, index=expected.words).rename(columns=str).to_parquet(tmp_path / "vectors")
    check(tmp_path / "vectors", expected)
    refused(write("cut", (tmp_path / "vectors").read_bytes()[:-9]), "truncated")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"w": ["a", "b", "c"], "v": [[1.0, 2], [1], [1, 2]]}, "row 2 has 1 value"),
        ({"w": ["a", "b", "c"], "v": [[1.0, 2], None, [1, 2]]}, "row 2 has 0 values"),
        ({"w": ["a", "b"], "v": [[1.0, 2], [1, None]]}, "'b'.*non-finite"),
        ({"w": ["a", "b"], "x": [1.0, None], "y": [1, 2]}, "'b'.*non-finite"),
        ({"w": ["a", None], "v": [[1.0], [2]]}, "row 2 has no word"),
        ({"w": ["a"], "u": [[1.0]], "v": [[1.0]]}, "u, v.*--tensor"),
        ({"w": ["a"]}, "no columns of numbers"),
    ],
)
def test_parquet_faults(columns, message, tmp_path, refused):
    pq.write_table(pa.table(columns), tmp_path / "vectors")
    refused(tmp_path / "vectors", message)


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_hdf5_from_pandas(layout, frame, tmp_path, check):
    pytest.importorskip("tables")
    frame.set_axis(frame.index.astype(object)).to_hdf(tmp_path / "mini.h5", key="mat", format=layout)
    check(tmp_path / "mini.h5")


def test_hdf5_from_h5py(table, tmp_path, check, refused):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "vectors.h5", "w") as file:
        file["model/words"], file["model/table"], file["epochs"] = table.words, table.matrix, 5
    check(tmp_path / "vectors.h5")
    with h5py.File(tmp_path / "hollow.h5", "w") as file:
        file.create_dataset("vectors", (10**8, 300), "f4", chunks=True)
    refused(tmp_path / "hollow.h5", "more than the file holds")


def test_magnitude_agrees_with_its_own_reader(table, tmp_path):
    magnitude = pytest.importorskip("pymagnitudelight").Magnitude
    write_magnitude(path := tmp_path / "vectors.magnitude", table)
    words, rows = zip(*magnitude(str(path), eager=False, normalized=False), strict=True)
    vectors = wvbench.load(path)
    assert vectors.words == list(words)
    np.testing.assert_allclose(vectors.matrix, rows, atol=1e-6)


def test_magnitude(table, tmp_path, check, refused):
    write_magnitude(path := tmp_path / "odd name?#.magnitude", table)
    check(path)
    database = sqlite3.connect(tmp_path / "other.db")
    database.execute("CREATE VIEW magnitude AS SELECT 1")
    database.close()
    refused(tmp_path / "other.db", "not Magnitude's")
