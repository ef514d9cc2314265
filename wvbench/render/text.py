"""Users' words and names made inert for each kind of output."""

import re

from wvbench.core.errors import printable

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}


def markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|#~$!]", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX)).replace("--", "-{}-")


def spreadsheet(text: str) -> str:
    """A CSV cell that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
