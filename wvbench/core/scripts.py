"""Which writing system a word is in."""

import unicodedata
from functools import cache

_RENAMED = {"Cjk": "Han", "Hiragana": "Kana", "Katakana": "Kana", "Katakana-Hiragana": "Kana"}


def script_of(word: str) -> str | None:
    """That of its first letter, such as "Latin", "Cyrillic" or "Han". None if it has no letter."""
    return next(map(_script_of_letter, filter(str.isalpha, word)), None)


@cache
def _script_of_letter(letter: str) -> str:
    plain = unicodedata.normalize("NFKC", letter)[0]  # a full-width or bold letter is named for its style
    script = unicodedata.name(plain, "other").split()[0].title()
    return _RENAMED.get(script, script)
