"""Model folders of sentence-transformers, model2vec and transformers, of which the input table is read."""

from wvbench.core.vectors import Vectors
from wvbench.formats.faults import naming, not_vectors
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.readers import safetensors, torch
from wvbench.formats.tensors import Tensor, choose
from wvbench.formats.tokenizer_model import has_tokenizer, read_tokenizer_model, table_names
from wvbench.io.source import Source

_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_TABLE_MODULES = ("StaticEmbedding", "WordEmbeddings", "Transformer")
_WORD_TOKENIZERS = ("whitespacetokenizer_config.json", "phrasetokenizer_config.json")


def matches(source: Source) -> bool:
    if source.find("modules.json") or (source.find(*_WEIGHTS) and source.find(*_WORD_TOKENIZERS)):
        return True
    return bool(source.find("config.json", *_WEIGHTS)) and has_tokenizer(source)


def read(source: Source, options: Options) -> Vectors:
    folder = _table_module(source)
    weights = folder.need(*_WEIGHTS)
    if weights.name.endswith(".json"):  # only the shard with the table is read, or fetched
        shards = weights.json()["weight_map"]
        weights = folder.need(shards[choose(shards, table_names(shards), options.tensor)])
    with naming(weights.name):
        tensors = _tensors(weights)
    if (config := folder.find(*_WORD_TOKENIZERS)) or options.vocab:
        return pair_up(weights, options, tensors, {"words": config.json()["vocab"]} if config else None)
    return read_tokenizer_model(folder, tensors, options)


def _table_module(folder: Source) -> Source:
    listed = folder.find("modules.json")
    for module in listed.json() if listed else []:
        if module["type"].rpartition(".")[2] in _TABLE_MODULES:
            return folder.need(module["path"])
    return folder


def _tensors(weights: Source) -> dict[str, Tensor]:
    if safetensors.matches(weights):
        return safetensors.tensors(weights)
    if torch.matches(weights):
        return torch.arrays(weights)[0]
    raise not_vectors(weights)
