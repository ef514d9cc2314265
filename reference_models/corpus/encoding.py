"""Cleaning a corpus and numbering its words, once for any number of training runs."""

import hashlib
import itertools
import json
import re
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reference_models.corpus.cleaning import RULES, cleaning_steps
from reference_models.settings import Preparation
from wvbench.core.errors import WvbenchError, warn
from wvbench.core.threads import map_ahead
from wvbench.io.corpus import CorpusLike, CorpusText, paths_in
from wvbench.io.corpus.encoded import COUNTS, FACTS, ID_TYPE, IDS, LINE_END, VERSION, WORDS, EncodedCorpus
from wvbench.io.files import StrPath, atomic, write_text
from wvbench.io.outputs import Kind, Output, check_outputs

_UNICODE_SPACES = [chr(code) for code in range(0x1C, 0x3001) if chr(code).isspace() and code != ord(" ")]
# Scripts without spaces between words, and the most letters that a usual word has in them.
_UNSPACED_SCRIPTS = {
    re.compile("[\u3040-\u30ff\u3400-\u9fff]"): 6,  # kana and Han
    re.compile("[\u0e00-\u109f\u1780-\u17ff]"): 14,  # Thai, Lao, Tibetan, Burmese and Khmer
}


def encode(
    corpus: CorpusLike, folder: StrPath, preparation: Preparation | None = None, *, force: bool = False
) -> EncodedCorpus:
    """Store a corpus as word ids, which `train` takes in place of the text.

    Args:
        corpus: Any corpus that `train` takes.
        folder: Where to store it.
        preparation: How to read and clean the text. By default it is UTF-8, and is not cleaned.
        force: Replace files of the same names in `folder`, even if they are no encoded corpus.
    """
    folder = Path(folder)
    ours = Kind("part of an encoded corpus", lambda path: EncodedCorpus.found_at(path.parent))
    check_outputs(
        [Output(folder / name, ours) for name in (IDS, WORDS, COUNTS)], paths_in(corpus), force=force
    )
    return encode_with(RULES, corpus, folder, preparation or Preparation())


def encode_with(rules: int, corpus: CorpusLike, folder: Path, preparation: Preparation) -> EncodedCorpus:
    """`encode`, under one version of the cleaning rules."""
    reading = {name: getattr(preparation, name) for name in ("encoding", "column", "split", "subset")}
    text = CorpusText(corpus, allow_nul=preparation.strip_controls, **reading)
    blocks = text.blocks()
    for step in cleaning_steps(preparation, rules):
        blocks = map(step, blocks)

    id_of: dict[str, int] = defaultdict(itertools.count(LINE_END + 1).__next__, {"\0": LINE_END})
    counts, digest = np.zeros(1, np.int64), hashlib.sha256()
    with atomic(folder / IDS) as draft, draft.open("wb") as file:
        for words, places in map_ahead(_split, blocks, 4):
            ids = np.fromiter(map(id_of.__getitem__, words), ID_TYPE, len(words))
            file.write(block := ids[places].data)
            digest.update(block)
            counts = np.pad(counts, (0, len(id_of) - len(counts)))
            counts[ids] += np.bincount(places, minlength=len(ids))
        if len(id_of) == 1:
            raise WvbenchError(f"{text.name}: holds no words")
        length = int(counts.sum())
        span_length = min(2048, max(64, length // 1000))
        file.write(np.full(-length % span_length, LINE_END, ID_TYPE).data)
        (folder / FACTS).unlink(missing_ok=True)  # written last, so a half-written folder is never used

    vocabulary = json.dumps(list(id_of))
    digest.update(vocabulary.encode())
    write_text(folder / WORDS, vocabulary)
    with atomic(folder / COUNTS) as draft:
        np.save(draft, counts)
    facts = {
        "name": text.name,
        "sha256": text.sha256,
        "encoded_sha256": digest.hexdigest(),
        "tokens": length - int(counts[LINE_END]),
        "distinct_words": len(id_of) - 1,
        "preparation": recorded(preparation),
    }
    write_text(folder / FACTS, json.dumps({"version": VERSION, "span_length": span_length, **facts}))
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
    sizes = counts * np.fromiter(map(len, words), np.int64, len(words))
    if sizes[list(map(_is_phrase, words))].sum() > 0.25 * sizes[1:].sum():
        warn(f"{name}: the text looks unsegmented; put spaces between its words, or for Chinese use --jieba")


def _is_phrase(token: str) -> bool:
    if token.isascii():
        return False
    return any(len(script.findall(token)) > most for script, most in _UNSPACED_SCRIPTS.items())
