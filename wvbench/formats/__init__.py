"""Read word vectors in any format, told apart by content, and write the common ones."""

from wvbench.formats.loading import find_models, holds_vectors, load, model_name, source_files
from wvbench.formats.options import Options
from wvbench.formats.registry import Format
from wvbench.formats.saving import check_writable, save
from wvbench.formats.tokenizer_model import model2vec_size
from wvbench.io.source import Source

__all__ = [
    "Format",
    "Options",
    "Source",
    "check_writable",
    "find_models",
    "holds_vectors",
    "load",
    "model2vec_size",
    "model_name",
    "save",
    "source_files",
]
