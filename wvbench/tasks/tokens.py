"""Running text cut into tokens."""

import re
import unicodedata
from collections.abc import Callable

from wvbench.catalog.suite import Tokenize
from wvbench.core.errors import needs_extra

_CLITIC = r"(?:n't|'(?:s|re|ve|ll|d|m))\b"


def tokenizer(kind: Tokenize, texts: list[str]) -> Callable[[str], list[str]]:
    if kind == "whitespace":
        return str.split
    if kind == "jieba":
        with needs_extra("chinese", "tokenize=jieba"):
            import jieba
        jieba.setLogLevel("WARNING")
        return lambda text: [token for token in jieba.cut(text) if token.strip()]
    # Not \w, which would cut the words of Indic scripts at every vowel sign.
    marks = "".join(char for char in set("".join(texts) + "'") if unicodedata.category(char)[0] in "PS")
    letter = rf"(?:(?!{_CLITIC})[^\s{re.escape(marks)}])"
    joiner = rf"(?!{_CLITIC})[-_']|(?<=\d)[.,:](?=\d)"
    token = re.compile(rf"{_CLITIC}|{letter}+(?:(?:{joiner}){letter}+)*|\.\.\.|--|\S", re.I)
    return lambda text: token.findall(
        unicodedata.normalize("NFC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
