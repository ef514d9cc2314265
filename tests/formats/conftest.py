import numpy as np
import pytest

import wvbench

WORDS = [
    "the",
    "cat",
    "Cat",
    "crème",
    "雨傘",
    "null",
    "NA",
    "007",
    '"',
    ",",
    "o'clock",
    "#",
    "a\u00a0b",
    "🙂",
]


@pytest.fixture
def table():
    """Words that readers get wrong, with values that four decimals hold."""
    return wvbench.Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 6)).round(4))


@pytest.fixture
def check(table):
    """check(path) loads it and compares it with the table."""

    def compare(path, expected=table, atol=1e-6, **options):
        vectors = wvbench.load(path, **options)
        assert vectors.words == expected.words
        np.testing.assert_allclose(vectors.matrix, expected.matrix, atol=atol, rtol=0)
        return vectors

    return compare


@pytest.fixture
def refused():
    """refused(path, pattern) expects one line that starts with the file and matches."""

    def load(path, pattern, **options):
        with pytest.raises(wvbench.WvbenchError, match=pattern) as caught:
            wvbench.load(path, **options)
        assert str(caught.value).startswith(f"{path}: ")
        assert "\n" not in str(caught.value)

    return load


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def glove(table):
    return "".join(f"{word} {' '.join(f'{x:.4f}' for x in table[word])}\n" for word in table)


@pytest.fixture
def binary(table):
    return b"14 6\n" + b"".join(b"%b %b\n" % (word.encode(), table[word].tobytes()) for word in table)


@pytest.fixture
def vocab(table, write):
    return write("vocab.txt", "\n".join(table.words) + "\n")


@pytest.fixture(scope="session")
def sentences():
    random = np.random.default_rng(0)
    words = [*WORDS, "ab", "x", "internationalisation", *(f"word{number}" for number in range(300))]
    return [list(map(str, random.choice(words, 12))) for _ in range(300)]
