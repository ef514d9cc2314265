"""A suite's definition: a task, its files and their credit."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from wvbench.io.settings import Strict
from wvbench.io.tables import DELIMITERS

Split = Literal["train", "dev", "test"]
Tokenize = Literal["words", "whitespace", "jieba"]
_SPLIT_NAMES: dict[Split, str] = {
    "train": "train(ing)?",
    "dev": "dev(el|elopment)?|val(id|idation)?|testa",
    "test": "test(ing|b)?",
}


def _cut_at_commas(names: object) -> object:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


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
    toml: Path | None = None
    """The file that defines it, if one does."""
    task: str | None = None
    """A task's name. Without it, the file's header or layout must tell."""
    title: str = ""
    language: str = ""
    """An ISO 639 code, such as de."""
    groups: list[str] = Field(default_factory=list)
    """Besides those of its language and task."""
    licence: str = ""
    citation: str = ""
    sample: bool = False
    files: list[SuiteFile] = Field(default_factory=list)
    phrases: Literal["mean"] | None = None
    """Whether it is this suite's custom to average the words of a term that has no vector."""
    candidates: Path | None = None
    """A file with a word or phrase on each line, which a task searches in place of the vocabulary."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Whatever else its task reads."""

    # These settle what a file leaves open.
    columns: dict[str, int | str] = Field(default_factory=dict)
    """For each role, a column's name or its number from 1."""
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    skip: NonNegativeInt = 0
    """Lines to pass over at the top."""
    comments: bool | None = None
    """Whether a line that starts with # is a comment."""
    join: str | None = None
    """The column by which the files' rows are set side by side, as one table."""
    skip_incomplete: bool = False
    """Whether a row with an empty cell is passed over, with a count, rather than refused."""
    raters: Annotated[list[int | str], BeforeValidator(_cut_at_commas)] = Field(default_factory=list)
    """The columns whose mean is a pair's score."""
    section_mark: str = Field(default=":", min_length=1)
    """What starts a line that names a section of analogies."""

    # These are for probes.
    dataset: str | None = None
    """A Hugging Face data set, as org/name, org/name@revision or a folder, in place of `files`."""
    config: str | None = None
    splits: dict[Split, str] = Field(default_factory=dict)
    """What the data calls each split, where that is not the usual name."""
    documents: dict[Literal["train", "dev"], PositiveInt] = Field(default_factory=dict)
    """How many documents from the top are train, and how many after them dev. The rest are test."""
    split_seed: NonNegativeInt = 0
    labels: Annotated[list[str], BeforeValidator(_cut_at_commas)] = Field(default_factory=list)
    """The names of the labels 0, 1, 2 and so on."""
    tokenize: Tokenize = "words"
    token_pattern: re.Pattern[str] | None = None
    """What to keep of the start of each token."""

    def split_named(self, name: str) -> Split | None:
        """Which of train, dev and test the data means by this name."""
        for split, given in self.splits.items():
            if given == name:
                return split
        usual = (split for split, pattern in _SPLIT_NAMES.items() if re.fullmatch(pattern, name, re.I))
        return next((split for split in usual if split not in self.splits), None)

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is not None and len(delimiter := DELIMITERS.get(delimiter, delimiter)) != 1:
            raise ValueError(f"must be one character, or {', '.join(DELIMITERS)}")
        return delimiter


def option(setting: str) -> str:
    """How a message names the setting that settles an ambiguous file."""
    return f"--suite-option {setting}"
