"""Train the bundled baselines on WordNet 3.0.

apt-get install wordnet-base
python scripts/train_baselines.py /usr/share/wordnet
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import reference_models
from wvbench.formats.names import training_record
from wvbench.io.files import atomic, package_data, write_text

SETTINGS = {"dim": 64, "window": 10, "epochs": 20, "min_count": 5, "seed": 0, "normalize": True}
HYPERNYM_MARKS = "@", "@i"


class Synset(NamedTuple):
    names: list[str]
    hypernyms: list[str]
    gloss: str


def read_synsets(path: Path) -> dict[str, Synset]:
    """A data file's synsets by their offsets. The wndb(5) manual page describes the layout."""
    synsets = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):  # the licence
            continue
        head, _, gloss = line.partition("|")
        offset, _, _, name_count, *fields = head.split()
        end = 2 * int(name_count, 16)
        names = [re.sub(r"\(\w+\)$", "", name) for name in fields[:end:2]]
        pointers = [fields[at : at + 2] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)]
        synsets[offset] = Synset(
            names, [target for mark, target in pointers if mark in HYPERNYM_MARKS], gloss
        )
    return synsets


def lines(folder: Path) -> Iterator[str]:
    """One line for each synset: the names of its hypernyms, its own names, its definition and examples."""
    for part in "noun", "verb", "adj", "adv":
        synsets = read_synsets(folder / f"data.{part}")
        for synset in synsets.values():
            broader = [synsets[offset].names[0] for offset in synset.hypernyms]
            yield " ".join(re.findall(r"[a-z]+", " ".join([*broader, *synset.names, synset.gloss]).lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun")
    parser.add_argument("--out", type=Path, default=package_data("baselines"))
    arguments = parser.parse_args()

    for model in "skipgram", "cbow":
        vectors = reference_models.train(lines(arguments.wordnet), model=model, report=print, **SETTINGS)
        path = arguments.out / f"{model}.npz"
        with atomic(path) as draft:
            np.savez_compressed(
                draft, words=np.array(vectors.words), vectors=vectors.matrix.astype(np.float16)
            )
        record = {**(vectors.training or {}), "corpus": "WordNet 3.0"}
        write_text(training_record(path), json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    main()
