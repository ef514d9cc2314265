from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings

import wvbench
from wvbench.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--bench-data", help="a folder of real vectors and a corpus; see docs/performance.md")
    parser.addoption(
        "--stanford-glove", help="the build folder of stanfordnlp/GloVe, the peer of --model glove"
    )


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `wvbench ARGUMENTS` in this process."""
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def _private_download_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WVBENCH_CACHE", str(tmp_path_factory.getbasetemp() / "downloads"))


@pytest.fixture(scope="session")
def good_vectors():
    """Lower-case vectors, fitted to the default suites, that score about as well as a real model."""
    *similarity, google = (suite.data for suite in wvbench.load_suites())
    pairs = [
        (first.lower(), second.lower(), score / max(data.scores))
        for data in similarity
        for first, second, score in zip(data.first, data.second, data.scores, strict=True)
    ]
    related = [(pair.word.lower(), pair.answers[0].lower(), pair.section) for pair in google.pairs]
    words = list(dict.fromkeys(word for item in pairs + related for word in item[:2]))
    words += [f"filler{number}" for number in range(1000)]
    random = np.random.default_rng(0)
    random.shuffle(words)
    row = {word: index for index, word in enumerate(words)}
    first, second = (np.array([row[item[side]] for item in pairs]) for side in (0, 1))
    target = np.array([item[2] for item in pairs]) * 0.8

    matrix = random.normal(size=(len(words), 48))
    for _ in range(30):
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        error = 0.15 * (target - (matrix[first] * matrix[second]).sum(axis=1))[:, None]
        np.add.at(matrix, first, error * matrix[second])
        np.add.at(matrix, second, error * matrix[first])
    offsets = random.normal(size=(len(google.sections), 48)) / 12
    for word, answer, section in related:
        matrix[row[answer]] = matrix[row[word]] + offsets[section]
    return wvbench.Vectors(words, matrix + random.normal(size=matrix.shape) / 14, name="good")


@pytest.fixture(scope="session")
def damaged(good_vectors):
    """damaged(name, noise=0.5, without={"cat"}) is a copy of `good_vectors` with noise, or words removed."""

    def make(name, noise=0.0, without=(), seed=0):
        matrix = good_vectors.matrix
        matrix = matrix + np.random.default_rng(seed).normal(size=matrix.shape) * noise * matrix.std()
        kept = [row for row, word in enumerate(good_vectors.words) if word not in without]
        return wvbench.Vectors([good_vectors.words[row] for row in kept], matrix[kept], name=name)

    return make


@pytest.fixture(scope="session")
def good_result(good_vectors):
    return wvbench.evaluate(good_vectors)


@pytest.fixture(scope="session")
def write_vectors():
    """write_vectors(vectors, path) writes GloVe text, and returns the path."""

    def write(vectors, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = zip(vectors.words, vectors.matrix.tolist(), strict=True)
        path.write_text(
            "".join(f"{word} {' '.join(map('{:.9g}'.format, row))}\n" for word, row in rows), "utf-8"
        )
        return path

    return write
