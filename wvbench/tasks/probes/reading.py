"""Probe data from sheets: a text and its label, or tokens and their tags."""

import ast
import json
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

from wvbench.catalog.sheets import Sheet, pass_over, read_lines, read_sheet, with_header
from wvbench.catalog.suite import Suite, option
from wvbench.catalog.tables import Row, as_number
from wvbench.core.errors import WvbenchError, unknown
from wvbench.core.lookup import fold
from wvbench.tasks.probes import conll
from wvbench.tasks.probes.splits import SPLITS, Item, Labelled, divide, split_named
from wvbench.tasks.reader import Reader
from wvbench.tasks.tokens import tokenizer

ROLES = {"classification": ("text", "label", "split"), "tagging": ("tokens", "tags", "split", "sentence")}
_NO_LABEL = re.compile(r"|#?n/a|nan|null|#[a-z/0]+[!?]", re.I)
_LIST_ENTRY = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+""")


def read_labelled(paths: list[Path], suite: Suite, task: str) -> Labelled:
    """A file that is given no split takes the one in its name, as train.csv does, unless it is alone."""
    sheets = []
    for path, file in zip(paths, suite.files, strict=True):
        sheet, titles = with_header(read_sheet(path, read_lines(path, suite), suite), suite, ROLES[task][:2])
        for row in titles:
            pass_over(sheet, row, "title")
        named = (split_named(word, suite) for word in reversed(re.split(r"[\W_\d]+", file.path)))
        sheet.split = file.split or (next(filter(None, named), None) if len(paths) > 1 else None)
        sheets.append(sheet)
    return from_sheets(sheets, suite, task)


def from_sheets(sheets: list[Sheet], suite: Suite, task: str) -> Labelled:
    for role in suite.columns:
        if role not in ROLES[task]:
            raise WvbenchError(f"{suite.name}: {unknown('column role', role, ROLES[task])}")
    items = []
    for sheet in sheets:
        if not sheet.rows:
            raise WvbenchError(
                f"{sheet.origin}: the {sheet.split + ' split' if sheet.split else 'file'} is empty"
            )
        if task == "classification":
            found = _texts(sheet, suite)
        else:
            found = _listed_tags(sheet, suite) if lists_tags(sheet, suite) else conll.sentences(sheet, suite)
        items += _with_splits(sheet, suite, found)
    _respell_labels(items, suite, task)
    return divide(items, suite, tagged=task == "tagging")


def entries(cell: str) -> list[str] | None:
    """The entries of a cell that holds a list, as JSON, Python or NumPy print one."""
    if cell[:1] + cell[-1:] != "[]":
        return None
    with suppress(ValueError, RecursionError):
        return [str(each) for each in json.loads(cell)]
    if _LIST_ENTRY.sub("", cell[1:-1]).strip(", \n"):
        return None
    with suppress(ValueError, SyntaxError):
        return [str(ast.literal_eval(each)) for each in _LIST_ENTRY.findall(cell)]
    return None


def lists_tags(sheet: Sheet, suite: Suite) -> bool:
    """Whether each row is a whole sentence, where a CoNLL file has a row for each token."""
    column = sheet.column("tags", suite)
    cells = sheet.sample(sheet.width - 1 if column is None else column)
    return sheet.delimiter is None or sum(" " in cell or cell[0] == "[" for cell in cells) > len(cells) / 2


def words_per_cell(sheet: Sheet, column: int) -> float:
    return median([len(cell.split()) for cell in sheet.sample(column)] or [0])


def label_columns(sheet: Sheet, besides: list[int | None]) -> list[int]:
    """The columns that take few values."""
    columns = {column: sheet.sample(column) for column in range(sheet.width) if column not in besides}
    return [column for column, cells in columns.items() if 0 < len(set(cells)) <= max(3, len(cells) / 3)]


def _texts(sheet: Sheet, suite: Suite) -> list[tuple[Row, Item]]:
    if sheet.delimiter == " ":  # a label and then the text, as SST and fastText have it
        sheet.rows = [
            Row(row.line, [row.cells[0].removeprefix("__label__"), " ".join(row.cells[1:])])
            for row in sheet.rows
        ]
    text, label = _text_columns(sheet, suite)
    if suite.header is None and not sheet.header and _is_odd_one_out(sheet, label):
        pass_over(sheet, sheet.rows.pop(0), "header")
    tokenize = tokenizer(suite.tokenize, [row.cell(text) for row in sheet.rows])
    items = []
    for row in sheet.rows:
        _check_width(sheet, row, max(text, label) + 1)
        if _NO_LABEL.fullmatch(row.cell(label)):
            raise sheet.error(row, "the label is missing")
        if entries(row.cell(label)) or row.cell(text).startswith("__label__"):
            raise sheet.error(row, "has a list of labels, where a probe takes one for each text")
        if not (tokens := entries(row.cell(text)) or tokenize(row.cell(text))):
            raise sheet.error(row, "the text is missing")
        items.append((row, Item(tokens, [row.cell(label)], sheet.origin, [sheet.place(row)])))
    return items


def _text_columns(sheet: Sheet, suite: Suite) -> tuple[int, int]:
    text, label, split = (sheet.column(role, suite) for role in ROLES["classification"])
    if text is None:
        others = [column for column in range(sheet.width) if column not in (label, split)]
        prose = [column for column in others if words_per_cell(sheet, column) >= 2]
        candidates = prose or sorted(set(others) - set(label_columns(sheet, [])))
        if len(candidates) != 1:
            raise sheet.unclear("text")
        text = candidates[0]
    if label is None or label == text:
        candidates = [1 - text] if sheet.width == 2 else label_columns(sheet, [text, split])
        if len(candidates) != 1:
            raise sheet.unclear("label")
        label = candidates[0]
    return text, label


def _is_odd_one_out(sheet: Sheet, label: int) -> bool:
    """Whether the first row has short cells and a label of its own, as unusual column names would."""
    first, *others = sheet.rows
    short = all(len(cell.split()) <= 3 for cell in first.cells) and len(first.cells) == sheet.width
    return short and bool(others) and all(row.cell(label) != first.cell(label) for row in others)


def _check_width(sheet: Sheet, row: Row, least: int) -> None:
    if not least <= len(row.cells) <= sheet.width and sheet.delimiter is not None:
        hint = (
            f"; put a text that holds {sheet.delimiter!r} in quotes" if len(row.cells) > sheet.width else ""
        )
        raise sheet.error(
            row, f"a ragged row: {sheet.width} cells are expected, and it fills {len(row.cells)}{hint}"
        )


def _listed_tags(sheet: Sheet, suite: Suite) -> list[tuple[Row, Item]]:
    columns = []
    for position, role in enumerate(ROLES["tagging"][:2]):
        column = sheet.column(role, suite)
        if column is None and sheet.width != 2:
            raise sheet.unclear(role)
        columns.append(position if column is None else column)
    items = []
    for row in sheet.rows:
        _check_width(sheet, row, 0)
        cells = map(row.cell, columns)
        tokens, tags = (cell.split() if (listed := entries(cell)) is None else listed for cell in cells)
        if len(tokens) != len(tags):
            raise sheet.error(row, f"a ragged row: {len(tokens)} tokens but {len(tags)} tags")
        if (
            not suite.labels
            and tags
            and tags[0].isdecimal()
            and "ner" in Row(0, sheet.header).cell(columns[1])
        ):
            mend = option("labels=O,B-PER,I-PER,...")
            raise sheet.error(row, f"entity tags that are numbers need their names, in order: pass {mend}")
        if tokens:
            items.append((row, Item(tokens, tags, sheet.origin, [sheet.place(row)] * len(tags))))
    return items


def _with_splits(sheet: Sheet, suite: Suite, found: list[tuple[Row, Item]]) -> list[Item]:
    column = sheet.column("split", suite)
    names = {} if column is None else {row.cell(column): row for row, _ in reversed(found)}
    splits = {name: split_named(name, suite) for name in names}
    if sheet.split or column is None or not (any(splits.values()) or "split" in suite.columns):
        for _, item in found:
            item.split = sheet.split
        return [item for _, item in found]
    for name, split in splits.items():
        if split is None and not suite.splits:
            mend = option(f"splits.test={name or 'NAME'}")
            raise sheet.error(
                names[name], f"the split {name!r} is none of {', '.join(SPLITS)}; map it, as in {mend}"
            )
    for row, item in found:
        item.split = splits[row.cell(column)]
    return [item for _, item in found if item.split]


def _respell_labels(items: list[Item], suite: Suite, task: str) -> None:
    """Give numbered labels their names, and one spelling to a class typed as Good and good, or 1 and 1.0."""
    spellings: dict[str, str] = {}
    respelled = {}
    for label, _ in Counter(label for item in items for label in item.labels).most_common():
        plain = fold(unicodedata.normalize("NFKC", label)).removesuffix(".")
        number = as_number(plain)
        if suite.labels and number is not None:
            if number not in range(len(suite.labels)):
                item = next(item for item in items if label in item.labels)
                raise item.error(label, f"the label {label} has no name among the {len(suite.labels)} given")
            respelled[label] = suite.labels[int(number)]
        elif task == "classification":
            is_whole = number is not None and number.is_integer()
            respelled[label] = f"{number:.0f}" if is_whole else spellings.setdefault(plain, label)
    for item in items:
        item.labels = [respelled.get(label, label) for label in item.labels]


class TextReader(Reader):
    pass


class TagReader(Reader):
    pass
