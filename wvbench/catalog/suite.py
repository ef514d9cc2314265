"""A suite's definition: a task, its files and their credit."""

from pathlib import Path, PurePosixPath
from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from wvbench.io.settings import Strict

Task = Literal["similarity", "analogy", "classification", "tagging"]
Split = Literal["train", "dev", "test"]
Tokenize = Literal["words", "whitespace", "jieba"]
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}


class SuiteFile(Strict):
    path: str
    """Beside the suite's TOML; or, with `url`, its place in the download folder."""
    url: str | None = None
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    section: str | None = None
    group: str | None = None
    split: Split | None = None

    @model_validator(mode="after")
    def _check_download(self) -> Self:
        if self.url is None:
            return self
        if not self.url.startswith(("https://", "http://")) or self.sha256 is None:
            raise ValueError("a download needs an http or https url and a sha256")
        if Path(self.path).anchor or ".." in PurePosixPath(self.path.replace("\\", "/")).parts:
            raise ValueError("a download's path must stay inside the download folder")
        return self


class Suite(Strict):
    name: str
    folder: Path
    """What the paths of `files` start from."""
    task: Task | None = None
    """Told from the file where it is left out."""
    title: str = ""
    groups: list[str] = Field(default_factory=list)
    licence: str = ""
    citation: str = ""
    sample: bool = False
    files: list[SuiteFile] = Field(default_factory=list)

    # These settle what a file leaves open.
    columns: dict[str, int | str] = Field(default_factory=dict)
    """For each role, a column's name or its number from 1."""
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    skip: int = Field(default=0, ge=0)
    """Lines to pass over at the top."""
    comments: bool | None = None
    """Whether a line that starts with # is a comment."""

    # These are for probes.
    dataset: str | None = None
    """A Hugging Face data set, as org/name, org/name@revision or a folder, in place of `files`."""
    config: str | None = None
    splits: dict[Split, str] = Field(default_factory=dict)
    """What the data calls each split, where that is not the usual name."""
    documents: dict[Literal["train", "dev"], PositiveInt] = Field(default_factory=dict)
    """How many documents from the top are train, and how many after them dev. The rest are test."""
    split_seed: int = Field(default=0, ge=0)
    labels: list[str] = Field(default_factory=list)
    """The names of the labels 0, 1, 2 and so on."""
    tokenize: Tokenize = "words"

    @field_validator("labels", mode="before")
    @classmethod
    def _listed(cls, labels: object) -> object:
        return [name.strip() for name in labels.split(",")] if isinstance(labels, str) else labels

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is not None and len(delimiter := DELIMITERS.get(delimiter, delimiter)) != 1:
            raise ValueError(f"must be one character, or {', '.join(DELIMITERS)}")
        return delimiter


def option(setting: str) -> str:
    """How a message names the setting that settles an ambiguous file."""
    return f"--suite-option {setting}"
