"""CoNLL: a row for each token, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import pairwise

from wvbench.catalog.suite import Suite, option
from wvbench.io.tables import Row, Table, as_number
from wvbench.tasks import columns
from wvbench.tasks.probes.splits import ENTITY_TAG, OUTSIDE, Item

_DOCUMENT_START = "-DOCSTART-"
_CONLLU_WIDTH = 10
_NO_WORD = re.compile(r"\d+[-.]\d+")  # CoNLL-U's contractions and empty nodes
_CHUNK_TAGS = {"B-NP", "I-NP"}


def has_layout(table: Table) -> bool:
    """Whether a column holds entity tags, or there are sentences and the last column is in capitals."""
    if table.dialect is None or table.width < 2:
        return False
    first, *others = _token_cells(table)
    if any(map(are_entity_tags, others)):
        return has_sentences(table) or are_entity_tags(others[-1])
    has_scores = any(as_number(cell) is not None for cells in others[1:] for cell in cells[:1])
    are_tags = _in_capitals(others[-1]) and not _in_capitals(first) and not has_scores
    return has_sentences(table) and (are_tags or _is_conllu(table))


def has_sentences(table: Table) -> bool:
    breaks = sum(row.line > above.line + 1 for above, row in pairwise(table.rows))
    return 3 <= breaks <= len(table.rows) / 2


def are_entity_tags(tags: list[str]) -> bool:
    outside = sum(tag in (OUTSIDE, "0") for tag in tags)
    inside = sum(bool(ENTITY_TAG.fullmatch(tag)) for tag in tags)
    return outside > 0 and inside > 0 and outside + inside > 0.9 * len(tags)


def sentences(table: Table, suite: Suite) -> list[tuple[Row, Item]]:
    """Each sentence, with its first row."""
    _settle_columns(table)
    token, tag, width = table.columns["tokens"], table.columns["tags"], table.width
    is_conllu, items = _is_conllu(table), []
    for document, rows in _blocks(table, suite):
        if is_conllu:
            rows = [row for row in rows if not _NO_WORD.fullmatch(row.cells[0])]
        for row in rows:
            if len(row.cells) != width and not (table.header and tag < len(row.cells) < width):
                cause = f"a ragged row: {width} columns are expected, and it fills {len(row.cells)}"
                advice = f"; if it is a title, pass {option(f'skip={row.line}')}"
                raise table.error(row, cause + advice if row is table.rows[0] else cause)
            if not row.cell(tag):
                raise table.error(row, "the tag is missing")
        if rows:
            tokens, tags = ([row.cell(column) for row in rows] for column in (token, tag))
            items.append(
                (rows[0], Item(tokens, tags, table.origin, list(map(table.place, rows)), document=document))
            )
    return items


def _blocks(table: Table, suite: Suite) -> Iterator[tuple[int, list[Row]]]:
    """Each sentence's document and rows. The `sentence` column ends one, or else a blank line."""
    marker, width = table.columns.get("sentence"), table.width
    block: list[Row] = []
    document, last_line, name = 0, 0, ""
    for row in table.rows:
        starts_document = row.cells[0] == _DOCUMENT_START or row.cells[0].startswith("# newdoc")
        row_name = "" if marker is None else row.cell(marker)
        starts_sentence = row_name != name if row_name else row.line > last_line + 1
        if block and (starts_document or starts_sentence):
            yield document, block
            block = []
        document, last_line = document + starts_document, row.line
        name = row_name or name
        is_comment = (
            not block and suite.comments is not False and _is_comment(row, width, table.columns["tokens"])
        )
        if not starts_document and not is_comment:
            block.append(row)
    yield document, block


def _is_comment(row: Row, width: int, token_column: int) -> bool:
    """A hashtag, or # alone, is a token if it stands where tokens do and fills the columns as they do."""
    first = row.cells[0]
    is_token = token_column == 0 and len(row.cells) == width and "=" not in row.cells
    return first.startswith("# ") or (first == "#" and not is_token)


def _is_conllu(table: Table) -> bool:
    return table.width == _CONLLU_WIDTH and table.delimiter == "\t"


def _in_capitals(cells: list[str]) -> bool:
    capitals = sum(cell == cell.upper() and cell.isascii() for cell in cells)
    return capitals > 0.9 * len(cells) and any(map(str.isupper, cells))


def _token_cells(table: Table) -> list[list[str]]:
    """The cells of each column, without those of comments and document marks."""
    width = table.width
    rows = [row for row in table.rows[:5000] if not row.cells[0].startswith(("#", _DOCUMENT_START))]
    return [[row.cell(column) for row in rows] for column in range(width)]


def _settle_columns(table: Table) -> None:
    """The token comes first, or after its number. The tag is CoNLL-U's UPOS, the entity tag or the last."""
    if table.width < 2:
        raise table.error(table.rows[0], "a token and its tag are expected")
    if "tokens" not in table.columns:
        first = int(_is_conllu(table) or (table.width > 2 and table.has_row_numbers()))
        if not (
            free := [column for column in range(first, table.width) if column not in table.columns.values()]
        ):
            raise columns.unclear(table, "tokens")
        table.columns["tokens"] = free[0]
    if "tags" in table.columns:
        return
    cells = _token_cells(table)
    layers = [
        column
        for column in range(1, table.width)
        if are_entity_tags(cells[column]) and _CHUNK_TAGS.isdisjoint(cells[column])
    ]
    only_outside = [column for column in range(1, table.width) if set(cells[column]) == {OUTSIDE}]
    if len(layers) > 1 or (layers and only_outside):
        raise columns.unclear(table, "tags")
    table.columns["tags"] = 3 if _is_conllu(table) else layers[0] if layers else table.width - 1
