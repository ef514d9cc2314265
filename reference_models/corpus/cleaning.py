"""Optional cleaning steps. Each takes a block of lines and returns one."""

import hashlib
import html
import logging
import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache, partial

from reference_models.settings import Preparation
from wvbench.core.errors import needs_extra
from wvbench.io.files import read_text

Step = Callable[[str], str]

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


def cleaning_steps(wanted: Preparation) -> list[Step]:
    """The wanted steps, in an order where none hides what a later one looks for."""
    steps: list[tuple[bool, Step]] = [
        (wanted.strip_html, strip_html),
        (wanted.strip_controls, strip_controls),
        (wanted.nfkc, partial(unicodedata.normalize, "NFKC")),
        (wanted.strip_urls, partial(_ADDRESS.sub, " ")),
        (wanted.split_sentences, split_sentences),
        (wanted.strip_punctuation, strip_punctuation),
        (wanted.lower, str.lower),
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


def strip_punctuation(text: str) -> str:
    """Turn punctuation into spaces, but keep "don't", "well-known" and "3.5" whole."""
    return re.sub(r"['’.-](?:(?!\w)|(?<!\w.))", " ", text.translate(_punctuation_to_space()))


@cache
def _punctuation_to_space() -> dict[int, str]:
    marks = (code for code in range(sys.maxunicode + 1) if unicodedata.category(chr(code))[0] == "P")
    return {code: " " for code in marks if chr(code) not in "'’.-"}


def drop_repeats(text: str, seen: set[bytes]) -> str:
    """Empty each line whose words have been seen as a line before."""

    def first_time(line: str) -> bool:
        digest = hashlib.blake2b(" ".join(line.split()).encode(), digest_size=10).digest()
        is_new = digest not in seen
        seen.add(digest)
        return is_new

    return "\n".join(line if first_time(line) else "" for line in text.split("\n"))


def _segmenter(wanted: Preparation) -> Step:
    with needs_extra("chinese", "Chinese segmentation"):
        import jieba

    jieba.setLogLevel(logging.WARNING)
    tokenizer = jieba.Tokenizer()
    # Its own start-up would unmarshal a cache from the shared temporary folder, which anyone may write to.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    if wanted.user_dict:
        entries = read_text(wanted.user_dict)
        entries = unicodedata.normalize("NFKC", entries) if wanted.nfkc else entries
        tokenizer.load_userdict((entries.lower() if wanted.lower else entries).split("\n"))
    return lambda text: " ".join(tokenizer.cut(text))
