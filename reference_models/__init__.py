"""Trainers in torch: skip-gram and CBOW, with or without subwords, and GloVe.

To learn the method, read `models.base`, `models.word2vec`, `optimizers` and `trainer`, in that order.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reference_models.settings import Preparation, Settings
from wvbench.core.errors import needs_extra

if TYPE_CHECKING:
    from reference_models.corpus.encoding import encode
    from reference_models.models import CBOW, GloVe, SkipGram
    from reference_models.sweeping import sweep
    from reference_models.training import train
    from wvbench.io.corpus import EncodedCorpus

__all__ = [
    "CBOW",
    "EncodedCorpus",
    "GloVe",
    "Preparation",
    "Settings",
    "SkipGram",
    "encode",
    "sweep",
    "train",
]

# Imported on first use, so that the settings can be read without torch.
_MODULES = {
    "CBOW": "models",
    "EncodedCorpus": "corpus.encoding",
    "GloVe": "models",
    "SkipGram": "models",
    "encode": "corpus.encoding",
    "sweep": "sweeping",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'reference_models' has no attribute {name!r}")
    with needs_extra("torch", "training"):
        return getattr(import_module(f"reference_models.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
