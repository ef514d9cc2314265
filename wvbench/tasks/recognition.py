"""Telling probe data from word pairs and analogies, by what a file holds."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from wvbench.catalog.sheets import Sheet, holds_json, read_lines, read_sheet, with_header
from wvbench.catalog.suite import Suite, option
from wvbench.catalog.tables import as_number
from wvbench.core.errors import WvbenchError
from wvbench.tasks.probes.reading import ROLES, entries, label_columns, words_per_cell

CONLL_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_ENTITY_TAG = re.compile(r"O|[BIESLU]-\S+")
_HEAD = 5000
_PROSE = 5  # words, where a pair has three cells and an analogy four


def probe_task(path: Path, suite: Suite) -> str | None:
    """The probe that a file is for, or None where it may be pairs or analogies."""
    if suite.columns and not suite.columns.keys() <= {*ROLES["classification"], *ROLES["tagging"]}:
        return None
    if task := _task_of_options(suite):
        return task
    if path.suffix.lower() in CONLL_SUFFIXES:
        return "tagging"
    lines = read_lines(path, suite)
    if holds_json(path, lines):
        return records_task(read_sheet(path, lines, suite), suite)
    lines = lines[: suite.skip + _HEAD]
    try:
        sheet = read_sheet(path, lines, suite)
    except WvbenchError:  # a stray quotation mark, which the chosen reader allows or reports
        sheet = read_sheet(path, [line.replace('"', "") for line in lines], suite)
    if not sheet.rows:
        return None
    if _holds_tags(with_header(sheet, suite, ROLES["tagging"][:2])[0]):
        return "tagging"
    sheet = with_header(sheet, suite, ROLES["classification"][:2])[0]
    if _holds_texts(sheet):
        return "classification"
    if _may_hold_texts(sheet):
        raise WvbenchError(
            f"{path}: may be labelled text, tagged tokens or word pairs; "
            f"say which with {option('task=classification')}, tagging, similarity or analogy"
        )
    return None


def records_task(sheet: Sheet, suite: Suite) -> str:
    """The probe for records with named fields: tagging where the labels come in lists."""
    tags = sheet.named("tags")
    cells = [] if tags is None else sheet.sample(tags)
    listed = any(entries(cell) for cell in cells) or _are_entity_tags(cells)
    return suite.task or _task_of_options(suite) or ("tagging" if listed else "classification")


def _task_of_options(suite: Suite) -> str | None:
    return next((task for task, roles in ROLES.items() if suite.columns.keys() & roles[:2]), None)


def _are_entity_tags(cells: list[str]) -> bool:
    tags = [tag for cell in cells for tag in entries(cell) or cell.split()]
    return "O" in tags and sum(bool(_ENTITY_TAG.fullmatch(tag)) for tag in tags) > 0.9 * len(tags)


def _holds_tags(sheet: Sheet) -> bool:
    named = sheet.named("tags")
    column = sheet.width - 1 if named is None else named
    tags = sheet.sample(column)
    if _are_entity_tags(tags) or (named is not None and any(entries(cell) for cell in tags)):
        return True
    # Plain tags are few and in capitals, and blank lines cut them into sentences.
    if not _has_sentences(sheet) or column not in label_columns(sheet, []):
        return False
    scored = any(as_number(cell) is not None for cell in sheet.sample(2)[:3]) and sheet.width > 3
    return _in_capitals(tags) and not _in_capitals(sheet.sample(0)) and not scored


def _has_sentences(sheet: Sheet) -> bool:
    breaks = sum(row.line > above.line + 1 for above, row in pairwise(sheet.rows))
    return 3 <= breaks <= len(sheet.rows) / 2


def _in_capitals(cells: list[str]) -> bool:
    return sum(
        cell == cell.upper() and cell.isascii() and as_number(cell) is None for cell in cells
    ) > 0.9 * len(cells)


def _holds_texts(sheet: Sheet) -> bool:
    if sheet.delimiter == " ":
        rows = [row.cells for row in sheet.rows]
        firsts = {cells[0] for cells in rows}
        coded = all(first.startswith("__label__") for first in firsts)
        few = len(firsts) <= max(3, len(rows) / 10) and not any(
            first.startswith((":", "#")) for first in firsts
        )
        return coded or (few and _is_prose([" ".join(cells[1:]) for cells in rows]))
    if sheet.named("text") is not None and sheet.named("label") is not None:
        return True
    texts = [column for column in range(sheet.width) if _is_prose(sheet.sample(column))]
    labels = label_columns(sheet, [*texts])
    others = set(range(sheet.width)) - {*texts, *labels}
    return len(texts) == 1 and bool(labels) and all(_are_identifiers(sheet.sample(each)) for each in others)


def _are_identifiers(cells: list[str]) -> bool:
    """Row numbers or dates, and so neither the words nor the scores of pairs."""
    scores = any((as_number(cell) or 0) % 1 for cell in cells)
    return not scores and all(any(map(str.isdigit, cell)) for cell in cells)


def _is_prose(cells: list[str]) -> bool:
    """Long texts, or short ones of many lengths. Cells that were not cut at their delimiter are all alike."""
    words = [cell.split() for cell in cells]
    numbers = sum(as_number(word) is not None for each in words for word in each[:20])
    if not words or numbers > sum(len(each[:20]) for each in words) / 5:
        return False
    lengths = sorted(map(len, words))
    varied = Counter(lengths).most_common(1)[0][1] < 0.6 * len(lengths)
    return lengths[len(lengths) // 2] >= (3 if varied else _PROSE)


def _may_hold_texts(sheet: Sheet) -> bool:
    """Two columns with too few answers for a relation; or long texts without two columns of single words."""
    if sheet.width == 2 and len(sheet.rows) >= 20:
        values = min(len(set(sheet.sample(column))) for column in (0, 1))
        worded = _has_sentences(sheet) or max(words_per_cell(sheet, column) for column in (0, 1)) >= 2
        return values <= 3 or (worded and values <= len(sheet.sample(0)) / 10)
    columns = [sheet.sample(column) for column in range(sheet.width)]
    long = [_is_prose(cells) and words_per_cell(sheet, at) > _PROSE for at, cells in enumerate(columns)]
    words = sum(sum(map(str.isalpha, cells)) > len(cells) / 2 for cells in columns)
    return any(long) and words < 2 and bool(label_columns(sheet, []))
