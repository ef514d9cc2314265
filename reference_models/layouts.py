"""How words map to rows of the input table, and how a trained model becomes vectors and a file."""

from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn.functional import normalize

from reference_models.corpus.selection import Selection
from reference_models.models import Word2Vec
from reference_models.settings import Settings
from reference_models.tables import Bags
from wvbench import formats
from wvbench.vectors import Vectors


class Words:
    """One row for each word."""

    bags: Bags | None = None
    summary = ""

    def __init__(self, text: Selection, settings: Settings, notes: dict[str, Any]) -> None:
        """`notes` are kept in checkpoints, for whatever could come out differently if it were made again."""
        self.text, self.settings = text, settings

    @staticmethod
    def check_output(path: Path) -> None:
        formats.check_writable(path)

    def vectors(self, model: Word2Vec) -> Vectors:
        return Vectors(self.text.words, self._exported(model.input, model))

    def save(self, model: Word2Vec, path: Path) -> None:
        formats.save(self.vectors(model), path)

    def _exported(self, inputs: Tensor, model: Word2Vec) -> Tensor:
        table = inputs + model.output if self.settings.export == "sum" else inputs
        return normalize(table) if self.settings.normalize else table


LAYOUTS: dict[str, type[Words]] = {"none": Words}
