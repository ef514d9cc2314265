"""Read word vectors in any format, told apart by content."""

import json
import re
from pathlib import Path

from wvbench import files
from wvbench.errors import WvbenchError
from wvbench.files import StrPath
from wvbench.formats import glove_text, word2vec_binary, word2vec_text
from wvbench.formats.compression import unwrap
from wvbench.formats.saving import check_writable, save
from wvbench.formats.source import DiskSource, Options
from wvbench.vectors import Vectors

__all__ = ["check_writable", "load", "save"]


def load(
    source: StrPath,
    *,
    format: str | None = None,
    vocab: StrPath | None = None,
    member: str | None = None,
    tensor: str | None = None,
) -> Vectors:
    """Read the vectors in a file."""
    if source == "baseline:random":
        from wvbench.baselines import random_like

        vectors = random_like(load("baseline:skipgram"))
        vectors.name = "baseline:random"
        return vectors
    try:
        file = unwrap(DiskSource(Path(source)))
        reader = next(
            (each for each in (word2vec_text, word2vec_binary, glove_text) if each.matches(file)), None
        )
        if reader is None:
            raise WvbenchError("it is not word vectors in a known format")
        vectors = reader.read(file, Options(format, vocab, member, tensor))
    except OSError as error:
        raise WvbenchError(f"{source}: {error.strerror}") from error
    except WvbenchError as error:
        raise WvbenchError(f"{source}: {error}") from error
    vectors.name = re.sub(r"(\.(txt|bin|vec|gz|bz2|xz|zst))+$", "", file.name)
    if Path(f"{source}.training.json").is_file():
        vectors.training = json.loads(files.read_text(f"{source}.training.json"))
    return vectors
