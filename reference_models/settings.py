"""Every choice that changes the trained vectors. Each is both a Python keyword and a flag."""

from dataclasses import Field, asdict, dataclass, field, fields
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from wvbench.core.errors import WvbenchError, unknown

Value = TypeVar("Value")


def _setting(default: Value, description: str, **limits: float) -> Value:
    """A field with its line of help, and its limits in pydantic's words, such as `ge=1`."""
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True)
class Preparation:
    """How a corpus is read and cleaned. By default a token is whatever stands between white space."""

    encoding: str = _setting("utf-8", "The text files' encoding.")
    column: str = _setting("text", "A data set's column of text.")
    split: str = _setting("train", "A data set's split.")
    subset: str | None = _setting(None, "A Hub data set's configuration.")
    strip_html: bool = _setting(False, "Remove tags and scripts; decode entities.")
    strip_urls: bool = _setting(False, "Remove URLs and e-mail addresses.")
    strip_controls: bool = _setting(False, "Remove control characters.")
    strip_punctuation: bool = _setting(False, "Remove punctuation.")
    nfkc: bool = _setting(False, "Normalise to NFKC, as for full-width forms.")
    lower: bool = _setting(False, "Change to lower case.")
    split_sentences: bool = _setting(False, "Give each sentence a line.")
    dedupe: bool = _setting(False, "Drop repeated lines.")
    jieba: bool = _setting(False, "Segment Chinese into words.")
    user_dict: str | None = _setting(None, "A file of your own words; implies --jieba.")


@dataclass(frozen=True)
class Settings:
    """The model and how it is fitted. None leaves the choice to the trainer."""

    model: Literal["skipgram", "cbow", "glove"] = _setting("skipgram", "The model to train.")
    objective: Literal["negative", "hierarchical"] = _setting(
        "negative", "Negative sampling or hierarchical softmax, for skipgram and cbow."
    )
    dim: int = _setting(100, "The length of a vector.", ge=1, le=10_000)
    window: int = _setting(5, "The most neighbours on each side of a word.", ge=1, le=100)
    negative: int = _setting(5, "Noise words for each real one.", ge=1, le=1000)
    sample: float = _setting(1e-4, "Thin out words above this frequency; 0 keeps all.", ge=0)
    x_max: float = _setting(10.0, "The count from which GloVe gives a pair full weight.", gt=0)
    min_count: int = _setting(5, "Drop words that are rarer than this.", ge=1, le=10**12)
    epochs: int = _setting(5, "Passes over the corpus.", ge=1, le=100_000)
    seed: int = _setting(0, "The seed of every random choice.", ge=0, le=2**63 - 1)
    fraction: float = _setting(1.0, "Train on a seeded share of the corpus.", gt=0, le=1)
    optimizer: Literal["adagrad", "sgd", "adam"] = _setting("adagrad", "How rows are updated.")
    lr: float | None = _setting(None, "The first learning rate; by default the model's own.", gt=0)
    clip: float | None = _setting(None, "The longest gradient of a row; 0 for no limit.", ge=0)
    batch: int | None = _setting(None, "Words in a step; by default it suits the corpus.", ge=1, le=2**20)
    subword: Literal["none", "ngram", "bpe", "wordpiece", "unigram"] = _setting(
        "none", "Build words from character n-grams or pieces."
    )
    minn: int = _setting(3, "The shortest n-gram.", ge=1, le=100)
    maxn: int = _setting(6, "The longest n-gram.", ge=1, le=100)
    buckets: int | None = _setting(None, "Rows that n-grams hash to; by default 30 a word.", ge=1, le=10**9)
    pieces: int = _setting(30_000, "The most pieces that a tokenizer learns.", ge=2, le=10**7)
    export: Literal["input", "sum"] | None = _setting(
        None, "The input table, or the sum of both; by default the sum where that suits the model."
    )
    normalize: bool = _setting(False, "Give each vector length 1.")
    device: str = _setting("cpu", "cpu, cuda or cuda:N.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "device", str(self.device))  # it may be a torch.device
        for setting in fields(self):
            if (value := getattr(self, setting.name)) is not setting.default:
                object.__setattr__(self, setting.name, _validated(setting, value))
        if self.minn > self.maxn:
            raise WvbenchError(f"minn ({self.minn}) must not be above maxn ({self.maxn})")
        if self.export == "sum" and not self.can_sum:
            reason = "input rows are pieces" if self.learns_tokenizer else "output rows are nodes of a tree"
            raise WvbenchError(f"this model's {reason}, not words, so export must be 'input'")
        if self.model == "glove" and (self.objective, self.subword) != ("negative", "none"):
            raise WvbenchError("--objective and --subword are for skipgram and cbow, not for glove")

    @property
    def learns_tokenizer(self) -> bool:
        return self.subword not in ("none", "ngram")

    @property
    def can_sum(self) -> bool:
        """Whether a word has both an input and an output vector."""
        return not self.learns_tokenizer and self.objective != "hierarchical"

    def in_effect(self) -> dict[str, Any]:
        """The settings, without those that this model ignores."""
        unused = ["objective", "negative", "sample"] if self.model == "glove" else ["x_max"]
        unused += ["negative"] if self.objective == "hierarchical" else []
        unused += [] if self.subword == "ngram" else ["minn", "maxn", "buckets"]
        unused += [] if self.learns_tokenizer else ["pieces"]
        return {name: value for name, value in asdict(self).items() if name not in unused}


def split_options(options: dict[str, Any]) -> tuple[Preparation, Settings]:
    """Sort keyword arguments into the two groups."""
    cleaning, model = ([setting.name for setting in fields(group)] for group in (Preparation, Settings))
    for name in options:
        if name not in cleaning + model:
            raise unknown("setting", name, model + cleaning)
    return (
        Preparation(**{name: options[name] for name in cleaning if name in options}),
        Settings(**{name: options[name] for name in model if name in options}),
    )


def _validated(setting: Field[Any], value: object) -> object:
    """The value as a plain Python one, if it has the setting's type and is within its limits."""
    import pydantic  # here, so that `wvbench --help` does not wait for it

    limited: Any = Annotated[setting.type, pydantic.Field(**setting.metadata)]
    try:
        return pydantic.TypeAdapter(limited, config={"allow_inf_nan": False}).validate_python(value)
    except pydantic.ValidationError as error:
        if get_origin(setting.type) is Literal:
            raise unknown(setting.name, str(value), get_args(setting.type)) from error
        problem = error.errors()[0]["msg"].replace("Input should", f"{setting.name} must")
        raise WvbenchError(f"{problem.replace('valid integer', 'whole number')}, not {value!r}") from error
