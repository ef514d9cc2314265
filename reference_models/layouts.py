"""How words map to rows of the input table, and how a trained model becomes vectors and a file."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from reference_models.corpus.selection import Selection
from reference_models.models import Model
from reference_models.pieces import cut_words, learn_tokenizer
from reference_models.settings import Settings
from reference_models.tables import Bags
from wvbench import formats
from wvbench.core.errors import WvbenchError, warn
from wvbench.core.subwords.composing import NgramComposer
from wvbench.core.subwords.ngrams import FastTextRule
from wvbench.core.subwords.tokens import token_vectors
from wvbench.core.vectors import Matrix, Vectors
from wvbench.formats.outputs import tokenizer_model_outputs, vector_outputs
from wvbench.formats.readers import fasttext
from wvbench.formats.saving import write_training_record
from wvbench.formats.tokenizer_model import write_tokenizer_model
from wvbench.io.outputs import Output

MOST_SHATTERED = 0.25


class Words:
    """One row for each word."""

    bags: Bags | None = None
    summary = ""

    def __init__(self, text: Selection, settings: Settings, notes: dict[str, Any]) -> None:
        """`notes` is saved in checkpoints. A learned tokenizer is kept there for a resumed run."""
        self.text, self.settings = text, settings

    @staticmethod
    def outputs(path: Path) -> list[Output]:
        """The files that `save` writes."""
        return vector_outputs(path)

    def vectors(self, model: Model) -> Vectors:
        return Vectors(self.text.words, self._exported(model.input, model))

    def save(self, vectors: Vectors, model: Model, path: Path) -> None:
        formats.save(vectors, path)

    def _exported(self, inputs: Tensor, model: Model) -> Matrix:
        table = inputs + model.output if self.settings.export == "sum" else inputs
        table = table[:, : self.settings.dim].contiguous()  # without GloVe's biases
        return _array(normalize(table) if self.settings.normalize else table)


class Ngrams(Words):
    """fastText's model: a word's own row, and one for each character n-gram, found by hashing."""

    bags: Bags

    def __init__(self, text: Selection, settings: Settings, notes: dict[str, Any]) -> None:
        super().__init__(text, settings, notes)
        assert settings.buckets
        self.rule = FastTextRule(minn=settings.minn, maxn=settings.maxn, buckets=settings.buckets)
        buckets, offsets = self.rule.bags(text.words)
        if "</s>" in text.words:  # fastText's word for a line's end, to which it gives no n-grams
            at = text.words.index("</s>")
            buckets = np.delete(buckets, slice(offsets[at], offsets[at + 1]))
            offsets[at + 1 :] -= offsets[at + 1] - offsets[at]
        self.summary = (
            f"{len(buckets) / len(text.words):.1f} n-grams per word, in {settings.buckets:,} buckets"
        )

        # Most buckets hold no n-gram of any word. They get no row in training, and zeros in the file.
        self.used_buckets, places = np.unique(buckets, return_inverse=True)
        own = np.arange(len(text.words))
        rows = np.insert(len(own) + places, offsets[:-1], own)
        self.bags = _bags(rows, offsets + np.arange(len(offsets)), len(own) + len(self.used_buckets))

    @staticmethod
    def outputs(path: Path) -> list[Output]:
        if formats.check_writable(path) != "word2vec-binary" or path.suffix.lower() != ".bin":
            raise WvbenchError(
                f"{path}: only a .bin keeps the n-grams; `wvbench convert` can turn it into text"
            )
        return vector_outputs(path)

    def vectors(self, model: Model) -> Vectors:
        count = len(self.text.words)
        self.table = np.zeros((count + self.rule.buckets, self.settings.dim), np.float32)
        self.table[:count] = _array(model.input[:count])
        self.table[count + self.used_buckets] = _array(model.input[count:])
        means = self.bags.mean(model.input, torch.arange(count, device=model.input.device))
        exported = self._exported(means, model)
        # fastText takes a word's vector to be its bag's mean, so the word's own row makes up the difference.
        self.table[:count] += (exported - _array(means)) * _array(self.bags.sizes)[:, None].astype(np.float32)
        return Vectors(self.text.words, exported, composer=NgramComposer(self.table, self.rule, first=count))

    def save(self, vectors: Vectors, model: Model, path: Path) -> None:
        names = "minn", "maxn", "buckets", "model", "window", "epochs", "min_count", "negative", "sample"
        header = {name: getattr(self.settings, name) for name in names}
        fasttext.write_model(
            path, vectors.words, self.text.counts, self.table, _array(model.output), **header
        )
        write_training_record(vectors, path)


class Pieces(Words):
    """One row for each piece that a tokenizer learns from the corpus."""

    def __init__(self, text: Selection, settings: Settings, notes: dict[str, Any]) -> None:
        super().__init__(text, settings, notes)
        if "tokenizer" not in notes:
            notes["tokenizer"] = learn_tokenizer(text.words, text.counts, settings)
        self.tokenizer = notes["tokenizer"]
        cuts, piece_count = cut_words(self.tokenizer, text.words), len(self.tokenizer["model"]["vocab"])
        sizes, lengths = np.array(list(map(len, cuts))), np.array(list(map(len, text.words)))
        self.bags = _bags(np.concatenate(cuts), np.append(0, sizes.cumsum()), piece_count)

        in_text = np.average(sizes, weights=text.counts)
        self.summary = (
            f"{piece_count:,} pieces: {sizes.mean():.2f} per word, {in_text:.2f} per token of the text"
        )
        shattered = np.mean((sizes >= lengths) & (lengths > 1))
        if shattered > MOST_SHATTERED:
            warn(f"{shattered:.0%} of the words shatter into single characters; raise --pieces")

    @staticmethod
    def outputs(path: Path) -> list[Output]:
        if path.is_file() or (path.suffix[1:].isalpha() and not path.is_dir()):
            raise WvbenchError(
                f"{path}: a model with a tokenizer is saved as a folder; name one, with no extension"
            )
        return tokenizer_model_outputs(path)

    def vectors(self, model: Model) -> Vectors:
        return token_vectors(self.tokenizer, self._exported(model.input, model))

    def save(self, vectors: Vectors, model: Model, path: Path) -> None:
        write_tokenizer_model(path, self.tokenizer, vectors.matrix)
        write_training_record(vectors, path)


LAYOUTS = {"none": Words, "ngram": Ngrams, "bpe": Pieces, "wordpiece": Pieces, "unigram": Pieces}


def _bags(rows: NDArray[np.intp], offsets: NDArray[np.intp], row_count: int) -> Bags:
    return Bags(torch.from_numpy(rows).int(), torch.from_numpy(offsets), row_count)


def _array(table: Tensor) -> Matrix:
    return table.detach().cpu().numpy()
