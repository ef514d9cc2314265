"""Running text cut into tokens."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from wvbench.catalog.downloads import UnavailableError
from wvbench.catalog.suite import Tokenize
from wvbench.core.chinese import jieba_tokenizer
from wvbench.core.errors import WvbenchError

_CLITIC = r"(?:n't|'(?:s|re|ve|ll|d|m))\b"
_RUN_OF_HANZI = re.compile("[\u4e00-\u9fff]{6}")


def tokenizer(kind: Tokenize, texts: list[str]) -> Callable[[str], list[str]]:
    if kind == "whitespace":
        return str.split
    if kind == "jieba":
        cut = _jieba().cut
        return lambda text: [token for token in cut(text) if token.strip()]
    # Not \w, which would cut the words of Indic scripts at every vowel sign.
    marks = "".join(char for char in set("".join(texts) + "'") if unicodedata.category(char)[0] in "PS")
    letter = rf"(?:(?!{_CLITIC})[^\s{re.escape(marks)}])"
    joiner = rf"(?!{_CLITIC})[-_']|(?<=\d)[.,:](?=\d)"
    token = re.compile(rf"{_CLITIC}|{letter}+(?:(?:{joiner}){letter}+)*|\.\.\.|--|\S", re.I)
    return lambda text: token.findall(
        unicodedata.normalize("NFC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )


def is_unsegmented_chinese(texts: list[str]) -> bool:
    return sum(bool(_RUN_OF_HANZI.search(text)) for text in texts) > len(texts) / 3


@cache
def _jieba() -> Any:
    try:
        return jieba_tokenizer()
    except WvbenchError as error:  # without the extra, the other suites of a group still run
        raise UnavailableError(str(error)) from error
