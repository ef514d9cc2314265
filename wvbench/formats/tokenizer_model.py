"""A token table with its tokenizer, in the folder layout of Hugging Face's libraries."""

import json
import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.precisions import Precision
from wvbench.core.quantising import quantise
from wvbench.core.subwords.tokens import TokenizerComposer, sentencepiece_vectors, token_vectors
from wvbench.core.vectors import Composer, Matrix, TokenComposer, Vectors
from wvbench.formats.options import Options
from wvbench.formats.tensors import Tensor, choose, refuse_packed
from wvbench.formats.word_lists import split_lines
from wvbench.io import files
from wvbench.io.files import StrPath
from wvbench.io.source import DiskSource, Source

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "config.json", "merges.txt")

_MAX_SENTENCEPIECE_BYTES = 50 << 20
# The row of SentencePiece's piece 0, by model_type. Other families may put tokens of their own before it.
_FIRST_PIECE_ROW: dict[str | None, int] = {"xlm-roberta": 1} | dict.fromkeys(
    [None, "model2vec", "t5", "mt5", "llama", "mistral", "gemma", "gemma2", "albert", "xlnet", "deberta-v2"],
    0,
)

# Static models' names, then transformers', the best first.
# Position tables and output layers can be larger, so size says nothing.
_TABLE_NAMES = (
    r"embeddings|embedding\.weight|emb_layer\.weight",
    r"(.*\.)?(word_embeddings|wte|shared|tok_embeddings|embed_in|word_embedding)\.weight",
    r"(?!.*decoder).*embed_tokens\.weight",
    r".*embed_tokens\.weight",
)


def has_tokenizer(folder: Source) -> bool:
    has_older_files = folder.find("tokenizer_config.json") and _word_pieces(folder)
    return bool(folder.find("tokenizer.json") or has_older_files or _sentencepiece(folder))


def is_sentencepiece(file: Source) -> bool:
    """Its first record is a piece such as <unk>. Large files are not looked at, as they may be remote."""
    if not file.name.endswith((".model", ".spm")) or (file.size or 0) > _MAX_SENTENCEPIECE_BYTES:
        return False
    return bool(re.match(rb"\n.\n.[<\[]", file.head, re.DOTALL))


def table_names(names: Mapping[str, Any]) -> list[str]:
    """Those of the names that models give to their input table."""
    matching = ([name for name in names if re.fullmatch(pattern, name)] for pattern in _TABLE_NAMES)
    return next(filter(None, matching), [])


def read_tokenizer_model(folder: Source, tensors: Mapping[str, Tensor], options: Options) -> Vectors:
    if "embeddings.indices" in tensors:
        raise WvbenchError("its table is sparse, which is not supported; save the model with a dense table")
    likely = table_names(tensors) or [name for name, tensor in tensors.items() if len(tensor.shape) == 2]
    name = choose(tensors, likely, options.tensor)
    refuse_packed(tensors, name)
    table = tensors[name].load()
    if name == "embeddings":  # model2vec lets tokens share rows, and weights each token
        if "mapping" in tensors:
            table = table[tensors["mapping"].load().astype(np.intp)]
        if "weights" in tensors:
            table = table.astype(np.float32) * tensors["weights"].load()[:, None]
    config, table = _settings(folder, "config.json"), table.astype(np.float32, copy=False)
    unit_length = config.get("normalize") is True
    pieces = DiskSource(Path(options.vocab)) if options.vocab else _sentencepiece(folder)
    if pieces is None:
        vectors = token_vectors(_description(folder), table, unit_length=unit_length)
    else:
        vectors = _sentencepiece_vectors(folder, pieces, table, unit_length)
    vectors.input_table = any(re.fullmatch(pattern, name) for pattern in _TABLE_NAMES[1:])
    return vectors


def _sentencepiece_vectors(folder: Source, pieces: Source, table: Matrix, unit_length: bool) -> Vectors:
    family = _settings(folder, "config.json").get("model_type")
    if family not in _FIRST_PIECE_ROW:
        raise WvbenchError(f"the rows of {family}'s pieces are not known; save it with a tokenizer.json")
    lower_case = _settings(folder, "tokenizer_config.json").get("do_lower_case", family == "albert")
    table = table[_FIRST_PIECE_ROW[family] :]
    return sentencepiece_vectors(pieces.read(), table, unit_length=unit_length, lower_case=lower_case)


def _settings(folder: Source, name: str) -> dict[str, Any]:
    return file.json() if (file := folder.find(name)) else {}


def _sentencepiece(folder: Source) -> Source | None:
    """The SentencePiece model of a folder that has no other tokenizer."""
    if folder.find("tokenizer.json") or (folder.find("tokenizer_config.json") and _word_pieces(folder)):
        return None
    models = list(filter(is_sentencepiece, folder.entries.values()))
    return models[0] if len(models) == 1 else None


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


def write_tokenizer_model(
    folder: StrPath,
    tokenizer: Any,
    matrix: Matrix,
    precision: Precision = "float32",
    unit_length: bool = False,
) -> None:
    """Write a folder that `load` and model2vec read. Row i of `matrix` belongs to token id i.

    `tokenizer` is a `tokenizers.Tokenizer`, or the content of a tokenizer.json as text or as a dict.
    """
    contents = _model2vec_files(tokenizer, matrix, precision, unit_length)
    # Every file is written before any replaces an earlier model's.
    with ExitStack() as drafts:
        for name, content in contents.items():
            drafts.enter_context(files.atomic(Path(folder, name))).write_bytes(content)


def write_model2vec(vectors: Vectors, folder: StrPath, precision: Precision) -> None:
    composer = _checked(vectors.composer)
    write_tokenizer_model(
        folder, composer.description, composer.rows_by_id(), precision, composer.unit_length
    )


def model2vec_size(tokenizer: TokenComposer, dim: int, precision: Precision) -> int:
    """The bytes of the folder that `save` writes for this model once its table has `dim` columns."""
    composer = _checked(tokenizer)
    table = np.zeros((len(composer.rows_by_id()), dim), np.float32)
    return sum(
        map(len, _model2vec_files(composer.description, table, precision, composer.unit_length).values())
    )


def _checked(composer: Composer | None) -> TokenizerComposer:
    if not isinstance(composer, TokenizerComposer):
        raise WvbenchError("only a model with a tokenizer can be written as a model2vec folder")
    return composer


def _model2vec_files(
    tokenizer: Any, matrix: Matrix, precision: Precision, unit_length: bool
) -> dict[str, bytes]:
    with needs_extra("hub", "writing a model with a tokenizer"):
        from safetensors.numpy import save

    arrays = quantise(np.ascontiguousarray(matrix, np.float32), precision)
    if precision == "int8":  # model2vec multiplies each token's row by its weight, which serves as the scale
        tensors = {"embeddings": arrays["int8"], "weights": arrays["scales"]}
    else:
        tensors = {"embeddings": arrays["vectors"]}
    if isinstance(tokenizer, Mapping):
        tokenizer = json.dumps(tokenizer, ensure_ascii=False)
    modules = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]
    return {
        "model.safetensors": save(tensors),
        "tokenizer.json": (tokenizer if isinstance(tokenizer, str) else tokenizer.to_str()).encode(),
        "config.json": json.dumps({"model_type": "model2vec", "normalize": unit_length}).encode(),
        "modules.json": json.dumps(modules).encode(),
    }
