"""Users' words and names made inert for each kind of output."""

import re

from wvbench.core.errors import printable

# An interval such as [0.1, 0.2] needs no escapes, unless what follows would make it a link.
_MARKDOWN = re.compile(r"(?P<interval>\[-?\d\.\d+, -?\d\.\d+\](?![(:\[]))|[\\`*_\[\]|#~$!]")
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
    escaped = _MARKDOWN.sub(lambda found: found["interval"] or f"\\{found[0]}", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX)).replace("--", "-{}-")


def spreadsheet(text: str) -> str:
    """A CSV cell that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
