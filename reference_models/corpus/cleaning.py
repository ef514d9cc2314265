"""Optional cleaning steps. Each takes a block of lines and returns one."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial

from reference_models.settings import Preparation
from wvbench.core.chinese import jieba_tokenizer
from wvbench.io.files import read_text

Step = Callable[[str], str]

RULES = 2
"""The version of the cleaning rules. A checkpoint resumes under the rules that its run began with."""

_JOINERS = "-'’._‐‑·־׳״་"  # with the Catalan, Hebrew and Tibetan marks that stand inside words
_LAST_MARK = 0x1FFFF  # the planes above hold no punctuation and no vowel signs

# Every repetition that can fail is bounded or starts once in a word, so odd text cannot take quadratic time.
_HIDDEN_HTML = re.compile(r"<!--|<(script|style)\b", re.IGNORECASE)
_BLOCK_TAG = re.compile(
    r"</?(?:p|div|br|hr|li|tr|td|th|h[1-6]|title|blockquote|section|article)(?:[\s/][^<>]*)?>", re.IGNORECASE
)
_TAG = re.compile(r"<(?:/?[a-zA-Z][\w:-]*+(?:[\s/][^<>]*)?|[!?][^<>]*)>")
_ADDRESS = re.compile(
    r"\b(?:(?:https?|ftp)://|www\.)[!#-;=?-~]+|(?<![\w.+-])(?:mailto:)?[\w.+-]++@[\w-]++(?:\.[\w-]+)+",
    re.IGNORECASE | re.ASCII,
)
# The zero-width joiner and non-joiner stay: they are part of the spelling of Persian and Indic words.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b]")
_INVISIBLE = re.compile("[\xad\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_SENTENCE_END = re.compile(r"""[.!?][\"'”’)\]]{0,3} +(?=[\"'“‘(\[]?(\w))|[。！？]+[”’」』）]*""")
_ABBREVIATION = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|vs|[^\W\d])\.$")


def cleaning_steps(wanted: Preparation, rules: int) -> list[Step]:
    """The wanted steps, in an order where none hides what a later one looks for."""
    to_lower = lower if rules > 1 else str.lower
    steps: list[tuple[bool, Step]] = [
        (wanted.strip_html, strip_html),
        (wanted.strip_controls, strip_controls),
        (wanted.nfkc, partial(unicodedata.normalize, "NFKC")),
        (wanted.strip_urls, partial(_ADDRESS.sub, " ")),
        (wanted.split_sentences, split_sentences),
        (wanted.strip_punctuation, partial(strip_punctuation, rules=rules)),
        (wanted.lower, to_lower),
        (wanted.dedupe, partial(drop_repeats, seen=set())),
    ]
    chosen = [step for on, step in steps if on]
    if wanted.jieba or wanted.user_dict:
        chosen.append(_segmenter(wanted))
    return chosen


def strip_html(text: str) -> str:
    """The text that a browser would show, with a line break for each block element."""
    shown, start = [], 0
    while opening := _HIDDEN_HTML.search(text, start):
        end = re.compile(f"</{opening[1]}\\s*>" if opening[1] else "-->", re.IGNORECASE)
        if not (closing := end.search(text, opening.end())):
            break
        shown.append(text[start : opening.start()])
        start = closing.end()
    visible = " ".join([*shown, text[start:]])
    return html.unescape(_TAG.sub(" ", _BLOCK_TAG.sub("\n", visible)))


def strip_controls(text: str) -> str:
    return _INVISIBLE.sub("", _CONTROL.sub(" ", text))


def split_sentences(text: str) -> str:
    """End a line after a sentence's last mark, unless lower case follows or it ends an abbreviation."""

    def end_line(mark: re.Match[str]) -> str:
        goes_on = mark[1] and mark[1].islower()
        abbreviated = _ABBREVIATION.search(text, max(0, mark.start() - 4), mark.start() + 1)
        return mark[0] if goes_on or abbreviated else f"{mark[0].rstrip()}\n"

    return _SENTENCE_END.sub(end_line, text)


def strip_punctuation(text: str, rules: int = RULES) -> str:
    """Turn punctuation into spaces, but keep "don't", "well-known", "new_york" and "3.5" whole."""
    to_space, loose_joiner = _punctuation(rules)
    return loose_joiner.sub(" ", text.translate(to_space))


@cache
def _punctuation(rules: int) -> tuple[dict[int, str], re.Pattern[str]]:
    """The marks that always go, and a pattern for a joiner that is not inside a word."""
    kinds = {code: unicodedata.category(chr(code))[0] for code in range(_LAST_MARK + 1)}
    # Accents, vowel signs and zero-width joiners belong to the letter before them, but are not \w.
    signs = "".join(chr(code) for code, kind in kinds.items() if kind == "M") + "\u200c\u200d"
    joiners, signs = (_JOINERS, signs) if rules > 1 else ("-'’.", "\\w")
    to_space = {code: " " for code, kind in kinds.items() if kind == "P" and chr(code) not in joiners}
    return to_space, re.compile(rf"[{joiners}](?:(?![^\W_])|(?<![^\W_].)(?<![{signs}].))")


def lower(text: str) -> str:
    """Python would turn the Turkish İ into an i with a second, combining dot."""
    return text.lower().replace("i\u0307", "i")


def drop_repeats(text: str, seen: set[bytes]) -> str:
    """Empty each line whose words have been seen as a line before."""

    def first_time(line: str) -> bool:
        digest = hashlib.blake2b(" ".join(line.split()).encode(), digest_size=10).digest()
        is_new = digest not in seen
        seen.add(digest)
        return is_new

    return "\n".join(line if first_time(line) else "" for line in text.split("\n"))


def _segmenter(wanted: Preparation) -> Step:
    tokenizer = jieba_tokenizer()
    if wanted.user_dict:
        entries = read_text(wanted.user_dict)
        entries = unicodedata.normalize("NFKC", entries) if wanted.nfkc else entries
        tokenizer.load_userdict((lower(entries) if wanted.lower else entries).split("\n"))
    return lambda text: " ".join(tokenizer.cut(text))
