"""The flags of every command that trains vectors."""

from dataclasses import asdict, dataclass
from typing import Annotated

import typer

from reference_models.settings import Export, ModelName, OptimizerName, Preparation, Settings, Subword
from wvbench.cli.flags import in_panel

CorpusArgument = Annotated[
    list[str],
    typer.Argument(
        help="Text files (plain or compressed), folders, Parquet, JSON Lines, CSV, or hf:org/name.",
        metavar="CORPUS...",
    ),
]


_corpus, _model, _fitting, _subwords = map(in_panel, ["Corpus", "Model", "Fitting", "Subwords"])


@dataclass(frozen=True)
class CorpusFlags:
    encoding: Annotated[str, _corpus("The text files' encoding.")] = Preparation.encoding
    column: Annotated[str, _corpus("A data set's column of text.")] = Preparation.column
    split: Annotated[str, _corpus("A data set's split.")] = Preparation.split
    subset: Annotated[str | None, _corpus("A Hub data set's configuration.")] = None
    strip_html: Annotated[bool, _corpus("Remove tags and scripts; decode entities.", "--strip-html")] = False
    strip_urls: Annotated[bool, _corpus("Remove URLs and e-mail addresses.", "--strip-urls")] = False
    strip_controls: Annotated[bool, _corpus("Remove control characters.", "--strip-controls")] = False
    strip_punctuation: Annotated[bool, _corpus("Remove punctuation.", "--strip-punctuation")] = False
    nfkc: Annotated[bool, _corpus("Normalise to NFKC, as for full-width forms.", "--nfkc")] = False
    lower: Annotated[bool, _corpus("Change to lower case.", "--lower")] = False
    split_sentences: Annotated[bool, _corpus("Give each sentence a line.", "--split-sentences")] = False
    dedupe: Annotated[bool, _corpus("Drop repeated lines.", "--dedupe")] = False
    jieba: Annotated[bool, _corpus("Segment Chinese into words.", "--jieba")] = False
    user_dict: Annotated[str | None, _corpus("Your own words; implies --jieba.", metavar="FILE")] = None

    def build(self) -> Preparation:
        return Preparation(**asdict(self))


@dataclass(frozen=True)
class ModelFlags:
    model: Annotated[ModelName, _model("What predicts what.")] = Settings.model
    dim: Annotated[int, _model("The length of a vector.")] = Settings.dim
    window: Annotated[int, _model("The most neighbours on each side of a word.")] = Settings.window
    negative: Annotated[int, _model("Noise words for each real one.")] = Settings.negative
    sample: Annotated[float, _model("Thin out words above this frequency; 0 keeps all.")] = Settings.sample
    min_count: Annotated[int, _model("Drop words that are rarer than this.")] = Settings.min_count
    export: Annotated[
        Export | None, _model("The input table, or the sum of both.", show_default="sum; input with subwords")
    ] = None
    normalize: Annotated[bool, _model("Give each vector length 1.", "--normalize")] = False
    epochs: Annotated[int, _fitting("Passes over the corpus.")] = Settings.epochs
    seed: Annotated[int, _fitting("The seed of every random choice.")] = Settings.seed
    fraction: Annotated[float, _fitting("Train on a seeded share of the corpus.")] = Settings.fraction
    optimizer: Annotated[OptimizerName, _fitting("How rows are updated.")] = Settings.optimizer
    lr: Annotated[float | None, _fitting("The first learning rate.", show_default="by model")] = None
    clip: Annotated[
        float | None, _fitting("The longest gradient of a row; 0 for no limit.", show_default="by model")
    ] = None
    batch: Annotated[int | None, _fitting("Words in a step.", show_default="by corpus size")] = None
    device: Annotated[str, _fitting("cpu, cuda or cuda:N.")] = Settings.device
    subword: Annotated[Subword, _subwords("Build words from character n-grams or pieces.")] = Settings.subword
    minn: Annotated[int, _subwords("The shortest n-gram.")] = Settings.minn
    maxn: Annotated[int, _subwords("The longest n-gram.")] = Settings.maxn
    buckets: Annotated[int | None, _subwords("Rows that n-grams hash to.", show_default="by vocabulary")] = (
        None
    )
    pieces: Annotated[int, _subwords("The most pieces that a tokenizer learns.")] = Settings.pieces

    def build(self) -> Settings:
        return Settings(**asdict(self))
