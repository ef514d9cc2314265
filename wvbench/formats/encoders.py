"""`encoder:org/name` and `encoder:FOLDER`: a contextual model, run by sentence-transformers."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wvbench.core.encoders import Embed, Encoder
from wvbench.core.errors import WvbenchError, needs_extra
from wvbench.core.vectors import Matrix
from wvbench.io import hub

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

_TEXTS_AT_ONCE = 32


def load_encoder(place: str, revision: str | None, name: str, layer: int | None, device: str) -> Encoder:
    """`place` is a folder or a hub repository. Code that comes with a model is never run."""
    with needs_extra("encoders", "an encoder"):
        from sentence_transformers import SentenceTransformer

        from wvbench.core.devices import torch_device

    device = str(torch_device(device))
    try:
        with _quietly():
            model = SentenceTransformer(place, revision=revision, device=device, trust_remote_code=False)
    except MemoryError:
        raise
    except Exception as error:  # the libraries' errors share no base class
        if "trust_remote_code" in str(error):
            raise WvbenchError("the model needs code of its own, which wvbench never runs") from error
        raise WvbenchError(f"it cannot be loaded as an encoder: {hub.reason(error)}") from error
    tokenizer = getattr(model, "tokenizer", None)
    if getattr(tokenizer, "pad_token", "") is None:  # as in GPT-2; padding is masked, so any token serves
        model.tokenizer.pad_token = model.tokenizer.eos_token
    return _Transformer(model.eval(), name, layer)


class _Transformer(Encoder):
    def __init__(self, model: "SentenceTransformer", name: str, layer: int | None) -> None:
        embed: Embed = partial(model.encode, batch_size=_TEXTS_AT_ONCE, show_progress_bar=False)
        super().__init__(
            embed if layer is None else partial(_layer_means, model, layer), name, reads_text=True
        )
        self._model = model
        if layer is not None:
            _check_layer(model, layer)
            self.training = {"layer": layer}

    @property
    def nbytes(self) -> int:
        return sum(parameter.nbytes for parameter in self._model.parameters())

    def move_to(self, device: str) -> None:
        from wvbench.core.devices import torch_device

        self._model.to(torch_device(device))


def encoder_snapshot(repository: str, revision: str | None) -> Path:
    """The folder in the hub's cache that holds the encoder, which is fetched or updated first."""
    load_encoder(repository, revision, repository, None, "cpu")
    return hub.cached_snapshot(repository, revision) or Path(repository)


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers draws a bar for loading weights even into a log file."""
    from transformers.utils import logging

    settings: Any = logging
    had_bars = settings.is_progress_bar_enabled()
    if not sys.stderr.isatty():
        settings.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            settings.enable_progress_bar()


def _check_layer(model: "SentenceTransformer", layer: int) -> None:
    if model.transformers_model is None:
        raise WvbenchError("--layer needs a transformer, and this model has no layers")
    count = model.transformers_model.config.num_hidden_layers
    if not -count - 1 <= layer <= count:
        raise WvbenchError(f"it has no layer {layer}: they run from 0, the input embeddings, to {count}")


def _layer_means(model: Any, layer: int, texts: list[str]) -> Iterator[Matrix]:
    """The mean of each text's own tokens in one layer, without special tokens such as [CLS]."""
    import torch

    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        inputs = model.tokenizer(
            texts[start : start + _TEXTS_AT_ONCE],
            padding=True,
            truncation=True,
            max_length=model.max_seq_length,
            return_special_tokens_mask=True,
            return_tensors="pt",
        ).to(model.device)
        is_own = (1 - inputs.pop("special_tokens_mask"))[:, :, None]
        with torch.inference_mode():
            states = model.transformers_model(**inputs, output_hidden_states=True).hidden_states[layer]
            means = (states.float() * is_own).sum(dim=1) / is_own.sum(dim=1).clamp(min=1)
        yield from means.cpu().numpy()
