"""Files of named arrays: which one is the vectors, and where the words come from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wvbench.errors import WvbenchError, unknown
from wvbench.formats.limits import check_shape
from wvbench.formats.source import Options, Source
from wvbench.formats.word_lists import word_list
from wvbench.vectors import Vectors

_WORD_NAMES = ("words", "word", "vocab", "vocabulary", "tokens", "token", "keys", "key", "itos", "term")


@dataclass(frozen=True)
class Tensor:
    """An array of numbers that is read only if it is needed."""

    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]


def choose(every: Collection[str], fitting: Sequence[str], wanted: str | None) -> str:
    """The name that the user gave, or else the only one that fits."""
    if wanted is not None:
        if wanted not in every:
            raise unknown("tensor", wanted, every)
        return wanted
    if not fitting:
        raise WvbenchError("it holds no matrix of numbers")
    if len(fitting) > 1:
        raise WvbenchError(f"several matrices fit ({listing(fitting)}): choose one with --tensor")
    return fitting[0]


def choose_words(names: Sequence[str]) -> str:
    """Which of several arrays or columns of text holds the words."""
    likely = [name for name in names if name.rpartition("/")[2].lower() in _WORD_NAMES]
    if len(names) > 1 and len(likely) != 1:
        raise WvbenchError(f"any of {listing(names)} could hold the words; name that one 'words'")
    return (likely or names)[0]


def listing(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if names[8:] else "")


def pair_up(
    source: Source,
    options: Options,
    tensors: Mapping[str, Tensor],
    texts: Mapping[str, Sequence[str]] | None = None,
) -> Vectors:
    """The matrix with a row for each word. Words come from `--vocab`, the file's own `texts`, or beside it."""
    from wvbench.formats.tokenizer_model import table_names

    heights = {name: tensor.shape[0] for name, tensor in tensors.items() if len(tensor.shape) == 2}
    if options.tensor is not None or not heights:
        name = choose(heights, [], options.tensor)
        heights = {name: heights[name]}
    if texts and options.vocab is None:
        fitting = [name for name, each in texts.items() if len(each) in heights.values()]
        words = texts[choose_words(fitting or list(texts)[:1])]
    else:
        words = word_list(source, options, heights.values())
    fitting = [name for name, height in heights.items() if height == len(words)]
    if not fitting:
        raise WvbenchError(f"there are {max(heights.values()):,} vectors but {len(words):,} words")
    tensor = tensors[choose(heights, table_names(dict.fromkeys(fitting)) or fitting, None)]
    check_shape(*tensor.shape)
    return Vectors(words, tensor.load())
