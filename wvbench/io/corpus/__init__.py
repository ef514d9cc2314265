"""Reading a corpus in any of its forms: text files, folders, data sets, token lists or word ids."""

from wvbench.io.corpus.encoded import EncodedCorpus
from wvbench.io.corpus.text import CorpusLike, CorpusText, paths_in

__all__ = ["CorpusLike", "CorpusText", "EncodedCorpus", "paths_in"]
