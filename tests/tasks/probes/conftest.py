"""A toy language in which a word's first letter tells what its vector means."""

import numpy as np
import pytest

import wvbench

MEANINGS = "gbplnv"  # good, bad, person, location, and two kinds of other words
WORDS = [f"{meaning}{number}" for meaning in MEANINGS for number in range(150)]


@pytest.fixture(scope="session")
def toy_vectors():
    random = np.random.default_rng(0)
    meanings = np.eye(12)[[MEANINGS.index(word[0]) for word in WORDS]]
    return wvbench.Vectors(WORDS, meanings + random.normal(size=meanings.shape) * 0.3, name="toy")


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("toy"), np.random.default_rng(1)
    texts, entities, parts_of_speech = ["text,label"], [], []
    for number in range(240):
        label = "good" if number % 3 else "bad"
        texts.append(
            " ".join(f"{each}{random.integers(150)}" for each in f"n{label[0]}v{label[0]}") + f",{label}"
        )
        for meaning in random.choice(list("plnnvv"), 4):
            word = f"{meaning}{random.integers(150)}"
            entities.append(f"{word} {({'p': 'B-PER', 'l': 'B-LOC'}).get(meaning, 'O')}")
            parts_of_speech.append(f"{word} {'VERB' if meaning == 'v' else 'NOUN'}")
        entities.append("")
        parts_of_speech.append("")
    files = {"texts.csv": texts, "entities.txt": entities, "pos.txt": parts_of_speech}
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))
    return [folder / name for name in files]


@pytest.fixture(scope="session")
def toy_suites(toy_files):
    return wvbench.load_suites(toy_files)
