"""Give words to the right matrix in a file of named arrays."""

from collections.abc import Mapping
from pathlib import Path

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.formats import tokenizer_model, word_lists
from wvbench.formats.options import Options
from wvbench.formats.tensors import Tensor, choose, choose_words, refuse_packed
from wvbench.formats.unpickling import RawWords
from wvbench.io.limits import check_shape
from wvbench.io.source import DiskSource, Source


def pair_up(
    source: Source,
    options: Options,
    tensors: Mapping[str, Tensor],
    texts: Mapping[str, RawWords] | None = None,
) -> Vectors:
    """Words come from `--vocab`, the file's own `texts`, or a tokenizer or word list beside it."""
    heights = {name: tensor.shape[0] for name, tensor in tensors.items() if len(tensor.shape) == 2}
    if options.tensor is not None or not heights:
        name = choose(heights, [], options.tensor)
        heights = {name: heights[name]}
    texts = texts if texts and options.vocab is None else {}
    fitting = [name for name, words in texts.items() if word_lists.fits(words, heights.values())]
    if fitting or (texts and not word_lists.beside(source)):
        words = word_lists.decoded(texts[choose_words(fitting or list(texts)[:1])], options)
    elif _belongs_to_tokenizer(source, options, tensors):
        return tokenizer_model.read_tokenizer_model(source.parent, tensors, options)
    else:
        words = word_lists.word_list(source, options, heights.values())
    fitting = [name for name, height in heights.items() if word_lists.fits(words, [height])]
    if not fitting:
        raise WvbenchError(f"there are {max(heights.values()):,} vectors but {len(words):,} words")
    for name in fitting:
        refuse_packed(tensors, name)
    tensor = tensors[choose(heights, fitting, None)]
    check_shape(*tensor.shape)
    return Vectors(words, tensor.load())


def _belongs_to_tokenizer(source: Source, options: Options, tensors: Mapping[str, Tensor]) -> bool:
    if options.vocab:
        return tokenizer_model.is_sentencepiece(DiskSource(Path(options.vocab)))
    return tokenizer_model.has_tokenizer(source.parent) and bool(
        tokenizer_model.table_names(tensors) or not word_lists.beside(source)
    )
