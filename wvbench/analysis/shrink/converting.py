"""One variant made to order, as `convert` asks for it."""

from wvbench.analysis.shrink.usage import Usage
from wvbench.analysis.shrink.variants import Shrinker, Variant
from wvbench.core.errors import WvbenchError, warn
from wvbench.core.lookup import Lookup
from wvbench.core.precisions import Reduction
from wvbench.core.protocol import Protocol
from wvbench.core.vectors import TokenComposer, Vectors
from wvbench.io.corpus import CorpusLike, CorpusText


def reduced(
    vectors: Vectors, dim: int | None, reduction: Reduction, words: int | None, corpus: CorpusLike | None
) -> Vectors:
    if isinstance(vectors.composer, TokenComposer):
        if corpus is not None:
            raise WvbenchError("--corpus cannot choose among a tokenizer's tokens, since it needs them all")
        words = None
    elif vectors.composer:
        warn("the n-gram table is dropped, so unseen words will not be composed from the new file")
    order = None if corpus is None else Usage(CorpusText(corpus), Lookup(vectors, Protocol())).order
    return Shrinker(vectors, order).reduced(Variant(dim=dim, reduction=reduction, words=words))
