"""What a result records about a suite's data."""

from pydantic import BaseModel, ConfigDict


class SuiteData(BaseModel):
    """Which data a score is on."""

    model_config = ConfigDict(frozen=True)

    title: str = ""
    task: str = ""
    sha256: str | None = None
    """Of the items as read, so that a file saved with other line ends is still the same data."""
    licence: str = ""
    citation: str = ""
    sample: bool = False
    """A format sample, whose score is no benchmark."""
    items: int | None = None
    """How many pairs, questions, words, queries or sentences were read, over all splits."""
