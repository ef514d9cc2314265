"""A corpus stored as word ids, so that training needs memory for the vocabulary and not for the text."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wvbench.core.errors import WvbenchError
from wvbench.io.files import StrPath, read_text

VERSION = 1
FACTS, WORDS, COUNTS, IDS = "wvbench-corpus.json", "words.json", "counts.npy", "ids.int32"
ID_TYPE = np.dtype("<i4")
LINE_END = 0
"""The id that follows each line. Its word is NUL, which no text holds."""


class EncodedCorpus:
    """A folder that `reference_models.encode` wrote. Any number of processes may read it at once.

    The ids are read in spans: runs of equal length, which are the unit of shuffling and sampling.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.facts: dict[str, Any] = json.loads(read_text(self.folder / FACTS))
        if self.facts.pop("version") != VERSION:
            raise WvbenchError(f"{folder}: another version of wvbench encoded this corpus; encode it again")
        self.name: str = self.facts["name"]
        self.span_length: int = self.facts.pop("span_length")
        self.span_count = (self.folder / IDS).stat().st_size // ID_TYPE.itemsize // self.span_length

    def __fspath__(self) -> str:
        return str(self.folder)

    @staticmethod
    def found_at(path: Path) -> bool:
        return (path / FACTS).is_file()

    def vocabulary(self) -> tuple[list[str], NDArray[np.int64]]:
        """The word and the count of each id."""
        return json.loads(read_text(self.folder / WORDS)), np.load(self.folder / COUNTS)

    def read(self, spans: NDArray[np.int64]) -> NDArray[np.int32]:
        """One row of ids for each of the numbered spans."""
        return read_spans(self.folder / IDS, ID_TYPE, self.span_length, spans)

    def text(self) -> Iterator[str]:
        """The cleaned text again, one span at a time."""
        words, _ = self.vocabulary()
        words[LINE_END] = "\n"
        for span in range(self.span_count):
            yield "".join(f"{words[word_id]} " for word_id in self.read(np.array([span]))[0].tolist())


def read_spans(path: Path, dtype: np.dtype[Any], span_length: int, spans: NDArray[np.int64]) -> NDArray[Any]:
    """The numbered rows of a file that holds rows of `span_length` values."""
    rows = np.empty((len(spans), span_length), dtype)
    with path.open("rb", buffering=0) as file:
        for row, span in zip(rows.view(np.uint8), spans.tolist(), strict=True):
            file.seek(span * row.nbytes)
            file.readinto(row.data)
    return rows
