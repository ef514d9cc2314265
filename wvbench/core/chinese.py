"""Chinese word segmentation."""

from typing import Any

from wvbench.core.errors import needs_extra


def jieba_tokenizer() -> Any:
    """A new `jieba.Tokenizer` with jieba's own dictionary."""
    with needs_extra("chinese", "Chinese segmentation"):
        import jieba

    jieba.setLogLevel("WARNING")
    tokenizer = jieba.Tokenizer()
    # Its own start-up would unmarshal a cache from the shared temporary folder, which anyone may write to.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
