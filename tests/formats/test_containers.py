"""Compression, archives, folders, and which files make a model."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import threading
import zipfile

import numpy as np
import pyarrow as pa
import pytest

import wvbench
from wvbench.formats import find_models, save, source_files
from wvbench.io.compression import unwrap
from wvbench.io.source import DiskSource

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            data, member = content if isinstance(content, bytes) else content.encode(), tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


PACKERS = {
    "zip": zipped,
    "tar": tarred,
    "tar.gz": lambda members: gzip.compress(tarred(members)),
    "tar.zst": lambda members: COMPRESSORS["zst"](tarred(members)),
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


@pytest.fixture(scope="module")
def large():
    """Longer than the start of a file that is kept for recognising it."""
    return wvbench.Vectors([f"w{n}" for n in range(3000)], np.random.default_rng(0).normal(size=(3000, 20)))


@pytest.mark.parametrize("codec", COMPRESSORS)
@pytest.mark.parametrize("extension", ["txt", "bin", "npz", "parquet"])
def test_compressed(codec, extension, large, tmp_path, write, check, refused):
    save(large, plain := tmp_path / f"plain.{extension}")
    packed = COMPRESSORS[codec](plain.read_bytes())
    assert check(write(f"model.{extension}.{codec}", packed), large).name == "model"
    refused(write("cut", packed[:-20]), "compressed file is truncated")


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_concatenated_streams(codec, binary, write, check):
    check(write("model", COMPRESSORS[codec](binary[:100]) + COMPRESSORS[codec](binary[100:])))


@each_packer
@pytest.mark.parametrize("extension", ["txt", "bin.gz", "tsv", "npz", "parquet"])
def test_an_archive_with_one_model(pack, extension, large, tmp_path, write, check, refused):
    save(large, tmp_path / "saved" / f"vectors.{extension}")
    members = {f"./deep/{path.name}": path.read_bytes() for path in (tmp_path / "saved").iterdir()}
    notes = {"README": "a 1 2\n", "notes.txt": "Hello.", "__MACOSX/._vectors.txt": "a 1 2\n"}
    archive = pack(notes | members)
    assert check(write("model.zip", archive), large).name == "model"
    refused(write("cut", archive[: len(archive) // 2]), "truncated")


@each_packer
def test_several_tables_need_a_choice(pack, glove, write, check, refused):
    path = write("all.zip", pack({"set/small.2d.txt": "a 1 2\n", "set/large.6d.txt": glove}))
    refused(path, r"small\.2d\.txt, set/large\.6d\.txt.*--member")
    for member in ("set/large.6d.txt", "large.6d.txt", "large.6d"):
        assert check(path, member=member).name == "large.6d"
    refused(path, r"did you mean 'set/large\.6d\.txt'", member="set/large.7d.txt")


def test_two_encodings_must_agree(glove, binary, write, check, refused):
    check(write("same.zip", zipped({"model.txt": glove, "model.bin": binary})))
    other = glove.replace(glove[-7:], "9.0000\n")
    refused(write("other.zip", zipped({"model.txt": other, "model.bin": binary})), "--member")


def test_a_member_of_an_archive_in_an_archive(glove, write, check):
    inner = zipped({"a.txt": "a 1 2\n", "b.txt": glove})
    check(write("outer.tar", tarred({"inner.zip": inner})), member="inner.zip/b.txt")


def test_a_fault_names_the_member(write, refused):
    refused(write("a.zip", zipped({"v.txt": "a 1 2\nb 1 2\nc 1\n"})), "v.txt: line 3 has 1 value")
    refused(write("b.zip", zipped({"v.bin": "<html>", "README": ""})), "v.bin: it is an HTML page")
    refused(write("c.zip", zipped({})), "holds no word vectors")


def test_member_paths_never_reach_the_disk(glove, tmp_path, write, check):
    check(write("in/model.tar", tarred({"../escaped.txt": glove})))
    assert [path.name for path in tmp_path.rglob("*.*")] == ["model.tar"]


def test_endless_nesting(glove, write, refused):
    archive = stream = glove.encode()
    for _ in range(9):
        archive, stream = zipped({"inner.zip": archive}), gzip.compress(stream)
    refused(write("archive", archive), "nested")
    refused(write("stream", stream), "compressed 5 times")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(binary, tmp_path, check):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[binary], daemon=True).start()
    check(pipe)


def test_missing_file(tmp_path, refused):
    refused(tmp_path / "absent.txt", "no such file")


def test_find_models_and_their_files(table, glove, tmp_path, write, vocab):
    np.save(tmp_path / "matrix.npy", table.matrix)
    np.save(tmp_path / "other.npy", table.matrix)
    write("other.txt", vocab.read_bytes())
    save(wvbench.Vectors(table.words, table.matrix, training={"seed": 1}), tmp_path / "pair.tsv")
    for name in ("words.txt", "run/vectors.txt", "many/a.txt", "many/b.txt", ".hidden.txt", "README.txt"):
        write(name, glove)
    for name in ("broken.bin", "broken.txt", "notes.txt", "result.json", "plot.png", "empty/notes.txt"):
        write(name, "Hello.")
    write("results.csv", "model,men,google\na,0.5,0.25\n")
    write("table.xlsx", zipped({"sheet.xml": ""}))
    expected = ["broken.bin", "broken.txt", "matrix.npy", "other.npy", "pair.tsv", "run", "words.txt"]
    assert find_models(tmp_path) == [tmp_path / name for name in expected]

    def parts(name, **options):
        return {part: path.name for part, path in source_files(tmp_path / name, **options).items()}

    assert parts("words.txt") == {"vectors": "words.txt"}
    assert parts("run") == {"inside:vectors.txt": "vectors.txt"}
    assert parts("other.npy")["beside:other.txt"] == "other.txt"
    assert parts("pair.tsv")["beside:pair_metadata.tsv"] == "pair_metadata.tsv"
    assert parts("pair.tsv")["training"] == "pair.tsv.training.json"
    # Both lists are companions either way, so only their parts tell the two readings apart.
    first, second = (parts("matrix.npy", vocab=tmp_path / name) for name in ("vocab.txt", "words.txt"))
    assert set(first.values()) == set(second.values())
    assert (first["vocab"], second["vocab"]) == ("vocab.txt", "words.txt")


@pytest.mark.filterwarnings("ignore::wvbench.WvbenchWarning")
@pytest.mark.parametrize(
    "method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
def test_a_zip_with_any_byte_damaged_is_right_or_one_line(method, write):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr("é.txt", "a 1 2\nb 3 4\n")
    messages = []
    for place in range(len(buffer.getvalue())):
        content = bytearray(buffer.getvalue())
        content[place] ^= 0xC1
        try:
            assert wvbench.load(write("v.zip", bytes(content))).matrix.tolist() == [[1, 2], [3, 4]]
        except wvbench.WvbenchError as error:
            messages.append(str(error))
    assert sum("archive is truncated or damaged" in message for message in messages) > 20
    assert not any("\n" in message for message in messages)


def test_a_mapped_copy_has_no_name_to_delete(tmp_path, write, monkeypatch):
    """Windows cannot delete a mapped file, so the system must do it when the map is closed."""
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
    mapped = unwrap(DiskSource(write("model.gz", gzip.compress(b"content")))).map()
    assert mapped[:] == b"content"
    mapped.close()
    assert not list(temporary.iterdir())


def test_a_folder_with_one_model(glove, write, check):
    assert check(write("run7/vectors.txt", glove).parent).name == "run7"


def test_baselines_are_named():
    with pytest.raises(wvbench.WvbenchError, match="did you mean 'cbow'"):
        wvbench.load("baseline:cbw")
