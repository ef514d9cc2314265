"""The formats, built in or added through the `wvbench.formats` entry point."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Protocol

from wvbench.core.errors import unknown, warn
from wvbench.core.plugins import load_plugins
from wvbench.core.vectors import Vectors
from wvbench.formats.options import Options
from wvbench.io.archives import is_archive
from wvbench.io.source import Source

# Asked in this order: folders, then files with a signature, then those known only by their look.
# Each is a module of that name, imported when its turn comes.
BUILT_IN = (
    "spacy",
    "sentence-transformers",
    "navec",
    "fasttext",
    "finalfusion",
    "torch",
    "gensim",
    "safetensors",
    "npy",
    "npz",
    "parquet",
    "hdf5",
    "magnitude",
    "floret-table",
    "projector",
    "word2vec-binary",
    "word2vec-text",
    "csv",
    "glove-text",
    "glove-binary",
)
TEXT = ("floret-table", "projector", "word2vec-text", "csv", "glove-text")
_ZIPPED = ("torch", "npz")
_ALIASES = {
    "glove": "glove-text",
    "vec": "word2vec-text",
    "floret": "floret-table",
    "tsv": "csv",
    "model2vec": "sentence-transformers",
}


class Format(Protocol):
    """A module, or any other object, with these two functions."""

    def matches(self, source: Source) -> bool:
        """Whether the file or folder is in this format, judged cheaply, as by `source.head`."""

    def read(self, source: Source, options: Options) -> Vectors:
        """The vectors. An error needs no file name, as `load` adds it."""


def built_in(name: str) -> ModuleType:
    return import_module(f"wvbench.formats.readers.{name.replace('-', '_')}")


@cache
def plugins() -> dict[str, Format]:
    return load_plugins("wvbench.formats")


def named(name: str) -> Format:
    name = name if name in plugins() else _ALIASES.get(name, name)
    if name not in (*plugins(), *BUILT_IN):
        raise unknown("format", name, [*BUILT_IN, *plugins()])
    return plugins().get(name) or built_in(name)


def recognise(source: Source) -> str | None:
    """The name of the first format that claims the source. Plugins go first, as they may refine ours."""
    for name, plugin in plugins().items():
        try:
            if plugin.matches(source):
                return name
        except Exception as error:
            warn(f"the format plugin {name!r} failed while looking at {source.name}: {error!r}")
    # An archive that stores text without compression would pass for that text.
    possible = _ZIPPED if is_archive(source) else BUILT_IN
    return next((name for name in possible if built_in(name).matches(source)), None)
