import numpy as np
import pytest

pytest.importorskip("torch")

TOPICS = 5


class Topics:
    """Text in which word wN belongs to topic N % 5, and each line mostly keeps to one topic."""

    @staticmethod
    def lines(tokens, words=50, filler=0.0):
        random = np.random.default_rng(0)
        shape = tokens // 10, 10
        on_topic = random.integers(words // TOPICS, size=shape) * TOPICS + random.integers(
            TOPICS, size=(shape[0], 1)
        )
        # GloVe learns only from pairs that occur, so the topics must meet now and then.
        numbers = np.where(random.random(shape) < 0.1, random.integers(words, size=shape), on_topic)
        text = np.char.add("w", numbers.astype(str))
        return np.where(random.random(text.shape) < filler, "the", text).tolist()

    @staticmethod
    def purity(vectors, words=50):
        """The share of words whose nearest neighbour is of their own topic. Chance gives a fifth."""
        rows = np.array([vectors[f"w{number}"] for number in range(words)])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        nearest = (rows @ rows.T - 2 * np.eye(words)).argmax(axis=1)
        return np.mean(nearest % TOPICS == np.arange(words) % TOPICS)


@pytest.fixture(scope="session")
def topics():
    return Topics


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    path.write_text("".join(" ".join(line) + "\n" for line in Topics.lines(20_000)))
    return path


@pytest.fixture
def quick():
    """Settings that learn the topics in a few dozen steps."""
    return {"dim": 16, "sample": 0, "epochs": 2, "batch": 512}
