"""A corpus as a file of word ids, so that memory follows the vocabulary and not the text."""

import hashlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reference_models.corpus.cleaning import cleaning_steps
from reference_models.corpus.reading import Source, Text
from reference_models.settings import Preparation
from wvbench.core.errors import WvbenchError, warn
from wvbench.core.threads import map_ahead
from wvbench.io.files import StrPath, atomic, read_text, write_text

VERSION = 1
LINE_END = 0
"""The id that follows each line. Its word is NUL, which no text holds."""

_FACTS, _WORDS, _COUNTS, _IDS = "wvbench-corpus.json", "words.json", "counts.npy", "ids.int32"
_ID = np.dtype("<i4")
_UNICODE_SPACES = [chr(code) for code in range(0x1C, 0x3001) if chr(code).isspace() and code != ord(" ")]
_UNSPACED_SCRIPT = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")  # kana and Han


class EncodedCorpus:
    """A folder that `encode` wrote. Any number of runs and processes may read it at once.

    The ids are read in spans: runs of equal length, the unit in which text is shuffled and sampled.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.facts: dict[str, Any] = json.loads(read_text(self.folder / _FACTS))
        if self.facts.pop("version") != VERSION:
            raise WvbenchError(f"{folder}: another version of wvbench encoded this corpus; encode it again")
        self.name: str = self.facts["name"]
        self.id_count: int = self.facts["distinct_words"] + 1
        self.span_length: int = self.facts.pop("span_length")
        self.span_count = (self.folder / _IDS).stat().st_size // _ID.itemsize // self.span_length

    @staticmethod
    def found_at(path: Path) -> bool:
        return (path / _FACTS).is_file()

    def vocabulary(self) -> tuple[list[str], NDArray[np.int64]]:
        """The word and the count of each id."""
        return json.loads(read_text(self.folder / _WORDS)), np.load(self.folder / _COUNTS)

    def read(self, spans: NDArray[np.int64]) -> NDArray[np.int32]:
        """One row of ids for each span.

        Touching a span can make megabytes around it resident, so each few spans get a map of their own.
        """
        shape = self.span_count, self.span_length
        groups = np.array_split(spans, len(spans) // 32 + 1)
        with (self.folder / _IDS).open("rb") as file:
            return np.concatenate([np.memmap(file, _ID, "r", shape=shape)[group] for group in groups])


def encode(corpus: Source, folder: StrPath, preparation: Preparation | None = None) -> EncodedCorpus:
    """Read, clean and number the words of `corpus` once, and keep the outcome in `folder`."""
    folder, preparation = Path(folder), preparation or Preparation()
    text = Text(corpus, preparation)
    blocks: Iterable[str] = text
    for step in cleaning_steps(preparation):
        blocks = map(step, blocks)

    id_of: dict[str, int] = defaultdict(itertools.count(LINE_END + 1).__next__, {"\0": LINE_END})
    counts, digest = np.zeros(1, np.int64), hashlib.sha256()
    with atomic(folder / _IDS) as draft, draft.open("wb") as file:
        for words, places in map_ahead(_split, blocks, 4):
            ids = np.fromiter(map(id_of.__getitem__, words), _ID, len(words))
            file.write(block := ids[places].data)
            digest.update(block)
            counts = np.pad(counts, (0, len(id_of) - len(counts)))
            counts[ids] += np.bincount(places, minlength=len(ids))
        if len(id_of) == 1:
            raise WvbenchError(f"{text.name}: holds no words")
        length = int(counts.sum())
        span_length = min(2048, max(64, length // 1000))
        file.write(np.full(-length % span_length, LINE_END, _ID).data)
        (folder / _FACTS).unlink(missing_ok=True)  # written last, it vouches for the other three

    vocabulary = json.dumps(list(id_of))
    digest.update(vocabulary.encode())
    write_text(folder / _WORDS, vocabulary)
    with atomic(folder / _COUNTS) as draft:
        np.save(draft, counts)
    facts = {
        "name": text.name,
        "sha256": text.sha256,
        "encoded_sha256": digest.hexdigest(),
        "tokens": length - int(counts[LINE_END]),
        "distinct_words": len(id_of) - 1,
        "preparation": recorded(preparation),
    }
    write_text(folder / _FACTS, json.dumps({"version": VERSION, "span_length": span_length, **facts}))
    _warn_if_unsegmented(text.name, list(id_of), counts)
    return EncodedCorpus(folder)


def recorded(preparation: Preparation) -> dict[str, Any]:
    """The options that differ from their defaults. A path is cut to its name, as the record gets shared."""
    changed = {
        name: value for name, value in asdict(preparation).items() if value != getattr(Preparation, name)
    }
    return changed | ({"user_dict": Path(preparation.user_dict).name} if preparation.user_dict else {})


def _split(block: str) -> tuple[list[str], NDArray[np.int32]]:
    """A block's different words, and each token's place among them. Arrow does this without the GIL."""
    for space in _UNICODE_SPACES:
        block = block.replace(space, " ")
    text = block.replace("\n", " \0 ").strip().encode()
    if not text:
        return [], np.zeros(0, np.int32)
    # `pa.array` and `to_numpy` would import pandas, which takes as long as splitting millions of words.
    bounds = pa.py_buffer(np.array([0, len(text)], np.int64))
    whole = pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(text))
    coded = pc.ascii_split_whitespace(whole).flatten().dictionary_encode()
    return coded.dictionary.to_pylist(), np.frombuffer(coded.indices.buffers()[1], np.int32, len(coded))


def _warn_if_unsegmented(name: str, words: list[str], counts: NDArray[np.int64]) -> None:
    """Words in scripts without spaces are short, so long runs of those letters are whole phrases."""
    sizes = counts * np.fromiter(map(len, words), np.int64, len(words))
    is_phrase = [len(word) > 6 and len(_UNSPACED_SCRIPT.findall(word)) > 6 for word in words]
    if sizes[is_phrase].sum() > 0.25 * sizes[1:].sum():
        warn(f"{name}: the text looks unsegmented; put spaces between its words, or for Chinese use --jieba")
