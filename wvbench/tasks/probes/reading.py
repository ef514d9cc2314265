"""Probe data from tables: a text and its label, or tokens and their tags."""

import re
from collections.abc import Mapping
from typing import Any

from wvbench.catalog import CONLL_SUFFIXES
from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError
from wvbench.io.tables import TEXT, Dialect, Role, Row, Table, as_list, as_number
from wvbench.tasks import columns
from wvbench.tasks.labels import plain_label, usual_spellings
from wvbench.tasks.probes import conll
from wvbench.tasks.probes.splits import OUTSIDE, SPLITS, Item, Labelled, divide
from wvbench.tasks.reader import Reader
from wvbench.tasks.tokens import is_unsegmented_chinese, tokenizer

_SPLIT = Role("split subset set partition", required=False)
_NO_LABEL = re.compile(r"|#?n/a|nan|null|#[a-z/0]+[!?]", re.I)
_FASTTEXT_PREFIX = "__label__"


class _LabelledReader(Reader):
    pools_folder = True
    labels_tokens: bool

    def items(self, table: Table, suite: Suite) -> list[tuple[Row, Item]]:
        """Each sentence, with its first row."""
        raise NotImplementedError

    def read(self, tables: list[Table], suite: Suite) -> Labelled:
        """A file that is given no split takes the one in its name, as train.csv does, unless it is alone."""
        items = []
        for table, file in zip(tables, suite.files, strict=True):
            in_name = filter(None, map(suite.split_named, reversed(re.split(r"[\W_\d]+", file.path))))
            split = file.split or (next(in_name, None) if len(tables) > 1 else None)
            columns.take_header(table, self.roles, suite, at_least=2)
            if suite.comments:
                columns.drop_comments(table, suite)
            if not table.rows:
                raise WvbenchError(f"{table.origin}: the {f'{split} split' if split else 'file'} is empty")
            items += _with_splits(table, self.items(table, suite), split, suite)
        if not items:
            raise WvbenchError(f"{tables[0].origin}: holds no sentences")
        if pattern := suite.token_pattern:
            for item in items:
                item.tokens = [
                    match[0] if (match := pattern.match(token)) else token for token in item.tokens
                ]
        _respell_labels(items, suite, self.labels_tokens)
        return divide(items, suite, self.labels_tokens)

    def count(self, data: Labelled) -> int:
        return len(data.train) + len(data.dev) + len(data.test)

    def content(self, data: Labelled) -> Any:
        parts = (data.train, data.dev, data.test)
        return [*([(sentence.tokens, sentence.labels) for sentence in part] for part in parts), data.entities]


class TextReader(_LabelledReader):
    roles: Mapping[str, Role] = {
        "text": TEXT,
        "label": Role(
            "label labels sentiment class category polarity intent topic emotion target y "
            ".+(label|sentiment|category) stars rating"
        ),
        "split": _SPLIT,
    }
    labels_tokens = False

    def recognises(self, table: Table, suite: Suite) -> bool:
        """fastText's layout."""
        return sum(row.cells[0].startswith(_FASTTEXT_PREFIX) for row in table.rows) > len(table.rows) / 2

    def items(self, table: Table, suite: Suite) -> list[tuple[Row, Item]]:
        self._settle_columns(table, suite)
        text, label, width = table.columns["text"], table.columns["label"], table.width
        tokenize = tokenizer(suite.tokenize, [row.cell(text) for row in table.rows])
        if "tokenize" not in suite.model_fields_set and is_unsegmented_chinese(table.sample(text)):
            advice = f"to cut it into words, pass {option('tokenize=jieba')}"
            table.notices.append(f"{table.origin}: the text looks like unsegmented Chinese; {advice}")
        items = []
        for row in table.rows:
            columns.refuse_wide(table, row, width)
            if _NO_LABEL.fullmatch(row.cell(label)):
                if suite.skip_incomplete:
                    continue
                raise table.error(
                    row, f"the label is missing; to skip such rows, pass {option('skip_incomplete=true')}"
                )
            if as_list(row.cell(label)) or row.cell(text).startswith(_FASTTEXT_PREFIX):
                raise table.error(row, "has a list of labels, where a probe takes one for each text")
            listed = as_list(row.cell(text))
            if tokens := listed or tokenize(row.cell(text)):
                written = "" if listed else row.cell(text)
                items.append(
                    (row, Item(tokens, [row.cell(label)], table.origin, [table.place(row)], text=written))
                )
        if skipped := len(table.rows) - len(items):
            table.notices.append(f"{table.origin}: rows with an empty text or label are skipped: {skipped:,}")
        return items

    def _settle_columns(self, table: Table, suite: Suite) -> None:
        named = columns.named(table, self.roles, suite)
        is_label_first = table.delimiter == " " and named.get("label", 0) == 0
        if is_label_first and not table.lines[table.rows[0].line - 1].startswith('"'):
            _take_label_first(table)
        if table.has_row_numbers() and table.width > 2:
            table.rows = [row for row in table.rows if len(row.cells) > 1]
        columns.settle(table, self.roles, suite)
        if not columns.named(table, self.roles, suite).keys() & {"text", "label"}:
            _tell_label_from_text(table)
        if suite.header is None and not table.header and _starts_with_unknown_header(table):
            table.pass_over(table.rows[0], "header")
            table.take_header(0)


class TagReader(_LabelledReader):
    roles: Mapping[str, Role] = {
        "tokens": Role("tokens token words word form text sentence"),
        "tags": Role("nertags nertag ner tags tag labels label entity upos postags pos"),
        "split": _SPLIT,
        "sentence": Role("sentenceid sentid sentence# sentenceno", required=False),
    }
    header_suffices = False  # `text,label` is as likely to be labelled text
    labels_tokens = True

    def recognises(self, table: Table, suite: Suite) -> bool:
        """CoNLL, entity tags in any layout, or a header that can only mean tags."""
        columns.take_header(table, self.roles, suite, at_least=2)
        named = columns.named(table, self.roles, suite)
        if table.path.suffix.lower() in CONLL_SUFFIXES or conll.has_layout(table):
            return True
        if not named.keys() >= {"tokens", "tags"}:
            return False
        cells = table.sample(named["tags"])
        if any(map(as_list, cells)) or conll.are_entity_tags([tag for cell in cells for tag in cell.split()]):
            return True
        is_called_label = table.name_of(named["tags"]).startswith("label")
        return "sentence" in named or (not is_called_label and conll.has_sentences(table))

    def may_read(self, table: Table) -> bool:
        return conll.has_sentences(table) or any(" " in cell for cell in table.sample(table.width - 1))

    def items(self, table: Table, suite: Suite) -> list[tuple[Row, Item]]:
        table.columns = columns.named(table, self.roles, suite)
        width = table.width
        tags = [row.cell(table.columns.get("tags", width - 1)) for row in table.rows[:500]]
        has_sentence_rows = sum(" " in cell or cell.startswith("[") for cell in tags) > len(tags) / 2
        if table.dialect and not has_sentence_rows:
            if table.delimiter == " ":
                _split_without_quotes(table)
            return conll.sentences(table, suite)
        columns.settle(table, self.roles, suite)
        items = [(row, _listed_tags(table, row, width, suite)) for row in table.rows]
        return [(row, item) for row, item in items if item.tokens]


def _split_without_quotes(table: Table) -> None:
    """In running text, quotation marks are tokens."""
    for row in table.rows:
        if '"' in (line := table.lines[row.line - 1]):
            row.cells[:] = Dialect(" ", quoted=False).split(line)


def _take_label_first(table: Table) -> None:
    """A label and then the text, as SST and fastText have it."""
    _split_without_quotes(table)
    first, last = (all(_is_number(row.cells[end]) for row in table.rows) for end in (0, -1))
    if last and not first and not table.rows[0].cells[0].startswith(_FASTTEXT_PREFIX):
        cause = "every line ends in a number, which may be its label"
        raise WvbenchError(f"{table.origin}: {cause}; put a tab between each text and its label")
    table.header = ["label", "text"]
    table.rows = [
        Row(line, [cells[0].removeprefix(_FASTTEXT_PREFIX), " ".join(cells[1:])])
        for line, cells in table.rows
    ]


def _tell_label_from_text(table: Table) -> None:
    """Of two bare columns, the label's holds only numbers, or else only single words."""
    both = table.columns["text"], table.columns["label"]
    below_header = table.rows[1:]
    cells = {column: {row.cell(column) for row in below_header} for column in both}
    for is_label in (_is_number, _is_one_word):
        fitting = [
            column
            for column in both
            if all(is_label(cell) or _NO_LABEL.fullmatch(cell) for cell in cells[column])
        ]
        if len(fitting) == 1:
            table.columns["label"], table.columns["text"] = both if fitting[0] == both[0] else both[::-1]
            return
    raise columns.unclear(table, "label")


def _is_number(cell: str) -> bool:
    return as_number(cell) is not None


def _is_one_word(cell: str) -> bool:
    return len(cell.split()) == 1


def _starts_with_unknown_header(table: Table) -> bool:
    """Whether the first row has short cells and a label that no other row has."""
    (first, *others), label = table.rows, table.columns["label"]
    is_short = all(len(cell.split()) <= 3 for cell in first.cells) and len(first.cells) == table.width
    return is_short and bool(others) and all(row.cell(label) != first.cell(label) for row in others)


def _listed_tags(table: Table, row: Row, width: int, suite: Suite) -> Item:
    columns.refuse_wide(table, row, width)
    cells = (row.cell(table.columns[role]) for role in ("tokens", "tags"))
    tokens, tags = (cell.split() if (listed := as_list(cell)) is None else listed for cell in cells)
    if len(tokens) != len(tags):
        raise table.error(row, f"a ragged row: {len(tokens)} tokens but {len(tags)} tags")
    if not suite.labels and tags and tags[0].isdecimal() and "ner" in table.name_of(table.columns["tags"]):
        advice = option("labels=O,B-PER,I-PER,...")
        raise table.error(row, f"entity tags that are numbers need their names, in order: pass {advice}")
    return Item(tokens, tags, table.origin, [table.place(row)] * len(tags))


def _with_splits(table: Table, found: list[tuple[Row, Item]], split: str | None, suite: Suite) -> list[Item]:
    """The items with the split of their file, or else of their row."""
    column = table.columns.get("split")
    first_rows = {} if column is None else {row.cell(column): row for row, _ in reversed(found)}
    splits = {name: suite.split_named(name) for name in first_rows}
    if split or column is None or not (any(splits.values()) or "split" in suite.columns):
        table.columns.pop("split", None)
        for _, item in found:
            item.split = split
        return [item for _, item in found]
    for name, row in first_rows.items():
        if splits[name] is None and not suite.splits:
            advice = option(f"splits.test={name or 'NAME'}")
            raise table.error(
                row, f"the split {name!r} is none of {', '.join(SPLITS)}; map it, as in {advice}"
            )
    for row, item in found:
        item.split = splits[row.cell(column)]
    return [item for _, item in found if item.split]


def _respell_labels(items: list[Item], suite: Suite, are_tags: bool) -> None:
    """Give numbered labels their names, and each class one spelling."""
    every_label = [label for item in items for label in item.labels]
    labels = list(dict.fromkeys(every_label))
    respelled = {} if are_tags else usual_spellings(every_label)
    for label in labels if suite.labels else []:
        if (number := as_number(plain_label(label))) is None:
            continue
        if number not in range(len(suite.labels)):
            item = next(item for item in items if label in item.labels)
            raise item.error(label, f"the label {label} has no name among the {len(suite.labels)} given")
        respelled[label] = suite.labels[int(number)]
    is_zero_outside = OUTSIDE not in labels and set(filter(str.isdecimal, labels)) == {"0"}
    if are_tags and is_zero_outside and not suite.labels:
        respelled["0"] = OUTSIDE
    for item in items:
        item.labels = [respelled.get(label, label) for label in item.labels]
