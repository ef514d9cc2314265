"""The models. `base` has the interface that the trainer uses, and `MODELS` names each implementation."""

from reference_models.models.base import Model
from reference_models.models.glove import GloVe
from reference_models.models.word2vec import CBOW, SkipGram

__all__ = ["CBOW", "MODELS", "GloVe", "Model", "SkipGram"]

MODELS: dict[str, type[Model]] = {"skipgram": SkipGram, "cbow": CBOW, "glove": GloVe}
