"""CoNLL: a row for each token, and a blank line after each sentence."""

import re
from collections.abc import Iterator

from wvbench.catalog.sheets import Sheet
from wvbench.catalog.suite import Suite, option
from wvbench.catalog.tables import Row
from wvbench.tasks.probes.splits import Item

_DOCUMENT_START = "-DOCSTART-"
_CONLLU_WIDTH = 10
_NO_WORD = re.compile(r"\d+[-.]\d+")  # CoNLL-U's contractions and empty nodes


def sentences(sheet: Sheet, suite: Suite) -> list[tuple[Row, Item]]:
    """Each sentence, with its first row."""
    token, tag = _columns(sheet, suite)
    marker = sheet.column("sentence", suite)
    items = []
    for document, rows in _blocks(sheet, suite, None if marker == token else marker):
        if _is_conllu(sheet):
            rows = [row for row in rows if not _NO_WORD.fullmatch(row.cells[0])]
        for row in rows:
            if len(row.cells) != sheet.width and not (sheet.header and tag < len(row.cells) < sheet.width):
                title = (
                    f"; if it is a title, pass {option(f'skip={row.line}')}" if row is sheet.rows[0] else ""
                )
                cause = f"{sheet.width} columns are expected, and it fills {len(row.cells)}{title}"
                raise sheet.error(row, f"a ragged row: {cause}")
            if not row.cell(tag):
                raise sheet.error(row, "the tag is missing")
        tokens, tags = ([row.cell(column) for row in rows] for column in (token, tag))
        if rows:
            item = Item(tokens, tags, sheet.origin, list(map(sheet.place, rows)), document=document)
            items.append((rows[0], item))
    return items


def _blocks(sheet: Sheet, suite: Suite, marker: int | None) -> Iterator[tuple[int, list[Row]]]:
    """Each sentence's document and rows. A sentence also ends where the `marker` column names a new one."""
    block: list[Row] = []
    document, last_line, name = 0, 0, ""
    for row in sheet.rows:
        starts_document = row.cells[0] == _DOCUMENT_START or row.cells[0].startswith("# newdoc")
        renamed = marker is not None and row.cell(marker) not in ("", name)
        if block and (starts_document or renamed or row.line > last_line + 1):
            yield document, block
            block = []
        document, last_line = document + starts_document, row.line
        if marker is not None and renamed:
            name = row.cell(marker)
        if not starts_document and (block or suite.comments is False or not _is_comment(sheet, row)):
            block.append(row)
    yield document, block


def _is_comment(sheet: Sheet, row: Row) -> bool:
    """A hashtag, or # alone, is a token, and fills the columns as other tokens do."""
    first = row.cells[0]
    return first.startswith("# ") or (first == "#" and (len(row.cells) != sheet.width or "=" in row.cells))


def _is_conllu(sheet: Sheet) -> bool:
    return sheet.width == _CONLLU_WIDTH and sheet.delimiter == "\t"


def _columns(sheet: Sheet, suite: Suite) -> tuple[int, int]:
    """The token comes first, or after its number, and the tag last; CoNLL-U's is the part of speech."""
    if sheet.width < 2:
        raise sheet.error(sheet.rows[0], "a token and its tag are expected")
    token, tag = sheet.column("tokens", suite), sheet.column("tags", suite)
    if token is None:
        firsts = [cell for cell in sheet.sample(0) if not cell.startswith("#")]
        numbered = sheet.width > 2 and sum(map(str.isdecimal, firsts)) > 0.8 * len(firsts)
        token = int(numbered or _is_conllu(sheet))
    if tag is None:
        tag = 3 if _is_conllu(sheet) else sheet.width - 1
    return token, tag
