"""Ranked words in the terminal."""

from itertools import zip_longest

from rich.console import Group

from wvbench.core.protocol import Protocol
from wvbench.render import figures
from wvbench.render.terminal import signature, table


def answers_view(columns: dict[str, list[tuple[str, float]]], protocol: Protocol) -> Group:
    headers = [header for title in columns for header in (title, ">score")]
    rows = [
        [cell for answer in row for cell in ((answer[0], figures.score(answer[1])) if answer else ("", ""))]
        for row in zip_longest(*columns.values())
    ]
    return Group(table(headers, rows), signature(protocol))
