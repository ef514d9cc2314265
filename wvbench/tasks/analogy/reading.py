"""Analogy questions: lists of four words, or relations whose pairs are each set against every other."""

import re
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

from wvbench.catalog.suite import Suite, SuiteFile, option
from wvbench.catalog.tables import Row, Table, as_number, shape_of
from wvbench.core.errors import WvbenchError, unknown, warn
from wvbench.tasks.reader import Reader

MAX_QUESTIONS = 2_000_000
ROLES = ("a", "b", "c", "d", "section")
_ANSWER_NAME = re.compile("target|answers?|expected", re.I)
_WORD_NAME = re.compile(
    rf"(word|term|w)[ _-]?[1-4a-d]?|[a-d][*']?|[ab]_?star|source"
    rf"|first|second|third|fourth|{_ANSWER_NAME.pattern}",
    re.I,
)
_SECTION_NAME = re.compile("section|type|category|relation", re.I)
_KIND_NAME = re.compile("singular|plural|lemma|base|form|input|output|country|capital", re.I)
_COLUMN_NAMES = _WORD_NAME, _SECTION_NAME, _KIND_NAME


class Pair(NamedTuple):
    section: int
    word: str
    answers: tuple[str, ...]
    """Any of them is right, and the first serves as an input."""


@dataclass
class Analogies:
    sections: dict[str, str | None] = field(default_factory=dict)
    """Each section's group."""
    pairs: list[Pair] = field(default_factory=list)
    questions: list[tuple[int, int]] = field(default_factory=list)
    """The example pair and the asked pair."""


def read_analogies(tables: list[Table], suite: Suite) -> Analogies:
    for role in suite.columns:
        if role not in ROLES:
            raise WvbenchError(f"{suite.name}: {unknown('column role', role, ROLES)}")
    data = Analogies()
    numbers: dict[str, int] = {}
    pairs: dict[Pair, int] = {}
    for table, file in zip(tables, suite.files, strict=True):
        for name, lines in _sections(table, file, suite).items():
            section = numbers.setdefault(name, len(numbers))
            data.sections[name] = file.group
            count = len(lines) * (len(lines) - 1) if table.shape == "relation" else len(lines)
            if len(data.questions) + count > MAX_QUESTIONS:
                raise WvbenchError(f"{table.path}: makes more than {MAX_QUESTIONS:,} questions, the limit")
            if table.shape == "relation":
                related = [Pair(section, word, _alternatives(answers)) for word, answers in lines]
                data.questions += permutations([pairs.setdefault(pair, len(pairs)) for pair in related], 2)
                continue
            for a, b, c, d in lines:
                example = pairs.setdefault(Pair(section, a, (b,)), len(pairs))
                data.questions.append((example, pairs.setdefault(Pair(section, c, (d,)), len(pairs))))
    if not data.questions:
        raise WvbenchError(f"{tables[0].path}: a relation needs at least two pairs to make a question")
    data.pairs = list(pairs)
    if any(re.match(r"gram\d", name) for name in data.sections):  # the Google set's convention
        for name, group in data.sections.items():
            data.sections[name] = group or ("syntactic" if name.startswith("gram") else "semantic")
    return data


def _alternatives(answers: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in answers.split("/") if word.strip()) or (answers,)


def _sections(table: Table, file: SuiteFile, suite: Suite) -> dict[str, list[list[str]]]:
    """The words of each line, by section."""
    header, rows = _split_preamble(table, suite)
    columns, section_column = _columns(table, header, suite)
    width = max(len(header), table.width)
    sections: dict[str, list[list[str]]] = {}
    name = file.section or (table.path.stem if len(suite.files) > 1 else "all")
    for row in rows:
        if _opens_section(row):
            name = " ".join(row.cells)[1:].strip()
            continue
        words = [row.cell(column) for column in columns]
        if len(row.cells) > width or not all(words):
            found = sum(map(bool, row.cells)) - (width - len(columns))
            hint = "; put a term of several words in quotes" if len(row.cells) > width else ""
            raise table.error(row, f"{found} words where {len(columns)} are expected{hint}")
        sections.setdefault(name if section_column is None else row.cell(section_column), []).append(words)
    return sections


def _opens_section(row: Row) -> bool:
    first = row.cells[0]
    return first.startswith(":") and (len(row.cells) == 1 or first == ":" or first[1:3].isalnum())


def _names_columns(row: Row, width: int) -> bool:
    known = sum(any(each.fullmatch(cell) for each in _COLUMN_NAMES) for cell in row.cells)
    numbered = all(re.fullmatch(r"\D+[1-4]", cell) for cell in row.cells)  # as in country1, capital1
    return known >= min(width, 4) or (numbered and len(row.cells) == width == 4)


def _split_preamble(table: Table, suite: Suite) -> tuple[list[str], list[Row]]:
    rows, width = table.rows, table.width
    if suite.header is not None:
        return (rows[0].cells, table.after_header(1)) if suite.header else ([], rows)
    opening = next((index for index, row in enumerate(rows) if _opens_section(row)), None)
    start = next(index for index, row in enumerate(rows) if index == opening or len(row.cells) == width)
    # A title may be as wide as the data, and in the Google layout a header stands above the first section.
    named = next((i for i, row in enumerate(rows[:opening][: start + 2]) if _names_columns(row, width)), None)

    def refuse(row: Row, cause: str) -> WvbenchError:
        return table.error(row, f"{cause}; if this is a title, pass {option(f'skip={row.line}')}")

    if named is None and opening is not None and start < opening:
        raise refuse(rows[opening - 1], "words stand above the first section")
    if (
        named is None
        and start
        and start != opening
        and abs(len(rows[start - 1].cells) - width) == 1 < width - 1
    ):
        raise refuse(rows[start - 1], f"{len(rows[start - 1].cells)} words where {width} are expected")
    if named is not None and width == 2:  # two such words could be a pair
        table.pass_over(rows[named], "header")
    for row in rows[: start if named is None else named]:
        table.pass_over(row, "title")
    if named is not None:
        return rows[named].cells, table.after_header(named + 1)
    if table.delimiter in ",;" and opening is None:  # spreadsheets mostly have a header, of any words
        mend = f"if it is a header, pass {option('header=true')}"
        warn(f"{table.path}: line {rows[start].line} is read as data; {mend}")
    return [], rows[start:]


def _columns(table: Table, header: list[str], suite: Suite) -> tuple[list[int], int | None]:
    """The columns of the words, and that of the section if there is one."""
    roles = ROLES[: 2 if table.shape == "relation" else 4]
    named = {role: table.column(column, header) for role, column in suite.columns.items()}
    by_name = next((index for index, name in enumerate(header) if _SECTION_NAME.fullmatch(name)), None)
    section = named.get("section", by_name)
    if all(role in named for role in roles):
        return [named[role] for role in roles], section
    if named.keys() - {"section"}:
        raise WvbenchError(f"{table.path}: name the columns of all of {', '.join(roles)}, or of none")
    example = next(row for row in reversed(table.rows) if shape_of(row.cells) == table.shape)
    words = [index for index, name in enumerate(header) if _WORD_NAME.fullmatch(name)]
    if len(words) == len(roles):
        words = _in_named_order(words, header)
    else:
        words = [index for index in range(table.width) if index != section and example.cell(index)]
    if len(words) > len(roles) and as_number(example.cell(words[0])) is not None:
        words = words[1:]  # row numbers
    if len(words) != len(roles):
        settings = " ".join(option(f"columns.{role}=N") for role in roles)
        raise WvbenchError(
            f"{table.path}: it is not clear which columns hold the words; name them with {settings}"
        )
    return words, section


def _in_named_order(columns: list[int], header: list[str]) -> list[int]:
    """Columns such as word1, word2, word3 and target in that order, wherever they stand."""
    inputs = [column for column in columns if not _ANSWER_NAME.fullmatch(header[column])]
    if all(re.search("[1-4]$", header[column]) for column in inputs):
        inputs.sort(key=lambda column: header[column][-1])
    elif {header[column].lower() for column in inputs} <= set("abcd"):
        inputs.sort(key=lambda column: header[column].lower())
    return inputs + [column for column in columns if column not in inputs]


class AnalogyReader(Reader):
    pass
