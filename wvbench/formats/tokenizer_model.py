"""A token table with its tokenizer, in the folder layout of Hugging Face's libraries."""

import json
import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.subwords.tokens import token_vectors
from wvbench.core.vectors import Matrix, Vectors
from wvbench.formats.options import Options
from wvbench.formats.tensors import Tensor, choose
from wvbench.formats.word_lists import split_lines
from wvbench.io import files
from wvbench.io.files import StrPath
from wvbench.io.source import Source

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "config.json", "merges.txt")

# The best name first. Position tables and output layers can be larger, so size says nothing.
_TABLE_NAMES = (
    r"embeddings|embedding\.weight|emb_layer\.weight",
    r"(.*\.)?(word_embeddings|wte|shared|tok_embeddings|embed_in|word_embedding)\.weight",
    r"(?!.*decoder).*embed_tokens\.weight",
    r".*embed_tokens\.weight",
)


def has_tokenizer(folder: Source) -> bool:
    has_older_files = folder.find("tokenizer_config.json") and _word_pieces(folder)
    return bool(folder.find("tokenizer.json") or has_older_files)


def table_names(names: Mapping[str, Any]) -> list[str]:
    """Those of the names that models give to their input table."""
    matching = ([name for name in names if re.fullmatch(pattern, name)] for pattern in _TABLE_NAMES)
    return next(filter(None, matching), [])


def read_tokenizer_model(folder: Source, tensors: Mapping[str, Tensor], options: Options) -> Vectors:
    if "embeddings.indices" in tensors:
        raise WvbenchError("its table is sparse, which is not supported; save the model with a dense table")
    likely = table_names(tensors) or [name for name, tensor in tensors.items() if len(tensor.shape) == 2]
    name = choose(tensors, likely, options.tensor)
    table = tensors[name].load()
    if name == "embeddings":  # model2vec lets tokens share rows, and weights each token
        if "mapping" in tensors:
            table = table[tensors["mapping"].load().astype(np.intp)]
        if "weights" in tensors:
            table = table.astype(np.float32) * tensors["weights"].load()[:, None]
    config = folder.find("config.json")
    unit_length = bool(config and config.json().get("normalize") is True)
    return token_vectors(_description(folder), table.astype(np.float32, copy=False), unit_length=unit_length)


def _word_pieces(folder: Source) -> Source | None:
    return folder.find("vocab.txt") or (folder.find("merges.txt") and folder.find("vocab.json"))


def _description(folder: Source) -> Any:
    """tokenizer.json, or the same from the files that BERT's and GPT-2's tokenizers had before it."""
    vocabulary = _word_pieces(folder)
    if folder.find("tokenizer.json") or vocabulary is None:
        return folder.need("tokenizer.json").json()
    with needs_extra("hub", "a model with a tokenizer"):
        from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

    if vocabulary.name == "vocab.json":
        lines = split_lines(folder.need("merges.txt").read())
        merges = [tuple(line.split(" ")) for line in lines if not line.startswith("#version")]
        return json.loads(ByteLevelBPETokenizer(vocabulary.json(), merges).to_str())
    config = folder.need("tokenizer_config.json").json()
    bert = BertWordPieceTokenizer(
        handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        strip_accents=config.get("strip_accents"),
        lowercase=config.get("do_lower_case", True),
    )
    description = json.loads(bert.to_str())
    description["model"]["vocab"] = {token: row for row, token in enumerate(split_lines(vocabulary.read()))}
    return description


def write_tokenizer_model(folder: StrPath, tokenizer: Any, matrix: Matrix) -> None:
    """Write a folder that `load` and model2vec read. Row i of `matrix` belongs to token id i.

    `tokenizer` is a `tokenizers.Tokenizer`, or the content of a tokenizer.json as text or as a dict.
    """
    with needs_extra("hub", "writing a model with a tokenizer"):
        from safetensors.numpy import save

    if isinstance(tokenizer, Mapping):
        tokenizer = json.dumps(tokenizer, ensure_ascii=False)
    modules = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]
    contents = {
        "model.safetensors": save({"embeddings": np.ascontiguousarray(matrix, np.float32)}),
        "tokenizer.json": (tokenizer if isinstance(tokenizer, str) else tokenizer.to_str()).encode(),
        "config.json": json.dumps({"model_type": "model2vec", "normalize": False}).encode(),
        "modules.json": json.dumps(modules).encode(),
    }
    # Every file is written before any replaces an earlier model's.
    with ExitStack() as drafts:
        for name, content in contents.items():
            drafts.enter_context(files.atomic(Path(folder, name))).write_bytes(content)
