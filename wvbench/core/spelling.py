"""When a table's key is a word in another spelling: in another case, or with a prefix, tag or mark."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""For a regular expression's class: Thai, Lao, Japanese and Chinese, which are written without spaces."""
JOINERS = ("_", " ", "-", "")
"""What tables put between the words of a phrase."""

_TAG = r"[A-Z][A-Z0-9$_]*"
_PREFIXED = re.compile(r"(.*[/:]|[a-z]{2,3}_)(.+)")
_TAGGED = re.compile(rf"(.+)([|/#:]){_TAG}|(.+)(_){_TAG}")
_SEPARATOR = re.compile("[_|/#:]")
_TURKISH_LETTER = re.compile("[İıĞğŞş]")
_WORD_START_MARKS = "▁Ġ"  # SentencePiece's and GPT-2's
_LEAST_MARKED = 0.2
_KEYS_SAMPLED = 2000


def lower(word: str) -> str:
    """The lower-case spelling. Unlike `fold`, it keeps Maße apart from Masse."""
    return unicodedata.normalize("NFC", word).lower()


def turkish_lower(word: str) -> str:
    return unicodedata.normalize("NFC", word).replace("İ", "i").replace("I", "ı").lower()


def fold(word: str) -> str:
    """The word after Unicode's full case folding."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", word).casefold())


def case_group(word: str) -> str:
    """A form that all of a word's case variants share, and a few other words too."""
    if word.isascii():
        return word.lower()
    return fold(word).replace("i\N{COMBINING DOT ABOVE}", "i").replace("ı", "i")


def lower_spellings(word: str) -> list[str]:
    """What the word may be in a lower-case table, the likeliest first."""
    spellings = [lower(word), turkish_lower(word)]
    return list(dict.fromkeys(reversed(spellings) if _TURKISH_LETTER.search(word) else spellings))


def case_variants(word: str, keys: dict[int, str]) -> list[int]:
    """The rows of the word's case variants, the likeliest first, among the `keys` of its `case_group`."""
    if word.isascii() and all(map(str.isascii, keys.values())):
        return list(keys)
    wanted = lower_spellings(word)
    rows = [row for spelling in wanted for row, key in keys.items() if spelling in lower_spellings(key)]
    return list(dict.fromkeys(rows)) or [row for row, key in keys.items() if fold(key) == fold(word)]


def without_prefix(keys: Sequence[str], prefix: str) -> dict[int, str]:
    """The keys that have the prefix, by row."""
    return {row: key[len(prefix) :] for row, key in enumerate(keys) if key.startswith(prefix)}


def without_tags(keys: dict[int, str], separator: str) -> dict[int, str]:
    """Nothing, unless most keys have a tag: Windows_XP in an untagged table is not a tagged word."""
    tagged = re.compile(f"(.+){re.escape(separator)}{_TAG}")
    stripped = {row: match[1] for row, key in keys.items() if (match := tagged.fullmatch(key))}
    return keys | stripped if len(stripped) > len(keys) / 2 else {}


def whole_pieces(keys: Sequence[str]) -> dict[int, str]:
    """The words in a table of BPE pieces, where "▁king" is the word and "king" the end of "talking".

    Nothing for any other table.
    """
    sample = _sample(keys)
    starts = "\0" + "\0".join(sample)
    for mark in _WORD_START_MARKS:
        if starts.count("\0" + mark) > _LEAST_MARKED * len(sample):
            words = {row: word for row, word in without_prefix(keys, mark).items() if word}
            marked, unspaced = set(words.values()), re.compile(f"[{UNSPACED}]")
            bare = {row: key for row, key in enumerate(keys) if unspaced.match(key) and key not in marked}
            return dict(sorted((words | bare).items()))
    return {}


def key_options(keys: Sequence[str], words: Iterable[str]) -> dict[str, str]:
    """The protocol fields that would turn a table's keys into these words, if they have a prefix or a tag."""
    wanted = set(map(fold, words))
    found = set()
    for key in filter(_SEPARATOR.search, keys):
        tagged = _TAGGED.fullmatch(key)
        stem, separator = filter(None, tagged.groups()) if tagged else (key, "")
        prefixed = _PREFIXED.fullmatch(stem)
        prefix, word = prefixed.groups() if prefixed else ("", stem)
        if (prefix or separator) and fold(word) in wanted:
            found.add((fold(word), prefix, separator))
    if not found:
        return {}
    (prefix, separator), count = Counter((prefix, tag) for _, prefix, tag in sorted(found)).most_common(1)[0]
    sample = _sample(keys)
    decorated = sum(bool(_PREFIXED.fullmatch(key) or _TAGGED.fullmatch(key)) for key in sample)
    if decorated <= len(sample) / 2 and count <= max(1, len(wanted) / 2):
        return {}  # any large table has a few keys such as and/or
    return {
        field: value for field, value in {"strip_prefix": prefix, "strip_tag": separator}.items() if value
    }


def _sample(keys: Sequence[str]) -> Sequence[str]:
    return keys[:: max(1, len(keys) // _KEYS_SAMPLED)]
