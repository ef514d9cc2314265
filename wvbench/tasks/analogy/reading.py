"""Analogy questions: lists of four words, or relations whose pairs are each set against every other."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import PurePath
from typing import Any, NamedTuple

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError
from wvbench.io.tables import Role, Row, Table, as_number, plain_name
from wvbench.tasks import columns
from wvbench.tasks.reader import Reader

MAX_QUESTIONS = 2_000_000
_SECTION = Role("section type category relation", required=False)
_QUESTION_ROLES = {
    "a": Role("(word|term|w)[1a] a1 first"),
    "b": Role(r"(word|term|w)[2b] a(2|\*|'|star) second"),
    "c": Role("(word|term|w)[3c] b1 third c b"),
    "d": Role(r"(word|term|w)[4d] b(2|\*|'|star) fourth target|answers?|expected"),
    "section": _SECTION,
}
_RELATION_ROLES = {
    "a": Role("(word|term|w)[1a]? source first singular|lemma|base|input|country"),
    "b": Role("(word|term|w)[2b] target|answers?|expected second plural|form|output|capital"),
    "section": _SECTION,
}
_RELATION_HEADER = re.compile("plural singular|capital country|form lemma|base form")
_BATS_FILE = re.compile(r"[IDEL]\d\d\b.*")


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


class AnalogyReader(Reader):
    roles = _QUESTION_ROLES
    pools_folder = True

    def read(self, tables: list[Table], suite: Suite) -> Analogies:
        sections = _named_sections(tables, suite)
        if sum(_question_count(lines) for _, _, lines in sections) > MAX_QUESTIONS:
            raise WvbenchError(f"{tables[0].origin}: makes more than {MAX_QUESTIONS:,} questions, the limit")
        data = Analogies({name: group for name, group, _ in sections})
        section_numbers = {name: number for number, name in enumerate(data.sections)}
        pairs: dict[Pair, int] = {}

        def number(section: str, word: str, answers: tuple[str, ...]) -> int:
            return pairs.setdefault(Pair(section_numbers[section], word, answers), len(pairs))

        for name, _, lines in sections:
            if len(lines[0]) == 2:
                data.questions += permutations([number(name, a, _alternatives(b)) for a, b in lines], 2)
            else:
                data.questions += [(number(name, a, (b,)), number(name, c, (d,))) for a, b, c, d in lines]
        if not data.questions:
            raise WvbenchError(f"{tables[0].origin}: a relation needs at least two pairs to make a question")
        data.pairs = list(pairs)
        if any(re.match(r"gram\d", name) for name in data.sections):  # the Google set's convention
            for name, group in data.sections.items():
                data.sections[name] = group or ("syntactic" if name.startswith("gram") else "semantic")
        return data

    def recognises(self, table: Table, suite: Suite) -> bool:
        """Google's sections of four words a line, or the two-word lines of BATS."""
        has_sections = any(_opens_section(row, suite) and row.cells != [":"] for row in table.rows)
        width = table.width
        lines = [row.cells for row in table.rows if len(row.cells) == width]
        if table.dialect is None or any(cells[-1] == "O" for cells in lines):  # the outside tag of CoNLL
            return False
        if width == 2:
            if _RELATION_HEADER.fullmatch(" ".join(sorted(map(plain_name, lines[0])))):
                return True
            in_folder = len(suite.files) > 1 and not any(" " in cells[0] for cells in lines)
            is_bats = in_folder or _BATS_FILE.fullmatch(table.path.name)
            are_words = all(as_number(cells[1]) is None for cells in lines[:3])
            return bool(is_bats) and are_words and table.delimiter in ("\t", " ")
        return width == 4 and has_sections  # four bare words may as well be a set of synonyms

    def may_read(self, table: Table) -> bool:
        return table.width != 3

    def count(self, data: Analogies) -> int:
        return len(data.questions)

    def content(self, data: Analogies) -> Any:
        return [
            data.sections,
            [(pair.section, pair.word, pair.answers) for pair in data.pairs],
            data.questions,
        ]


def _question_count(lines: list[list[str]]) -> int:
    return len(lines) * (len(lines) - 1) if len(lines[0]) == 2 else len(lines)


def _alternatives(answers: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in answers.split("/") if word.strip()) or (answers,)


def _named_sections(tables: list[Table], suite: Suite) -> list[tuple[str, str | None, list[list[str]]]]:
    """Each section's name, group and lines. A name that two subfolders use gets its folder in front."""
    found = []
    for table, file in zip(tables, suite.files, strict=True):
        default = file.section or (table.path.stem if len(tables) > 1 else "all")
        for name, lines in _sections(table, default, suite).items():
            found.append((PurePath(file.path).parent.as_posix(), name, file.group, lines))
    folders = Counter(name for _, name in {(folder, name) for folder, name, _, _ in found})
    return [
        (name if folders[name] == 1 or folder == "." else f"{folder}/{name}", group, lines)
        for folder, name, group, lines in found
    ]


def _sections(table: Table, name: str, suite: Suite) -> dict[str, list[list[str]]]:
    """The words of each line, by section. Lines belong to the section `name` until another opens."""
    _settle_columns(table, suite)
    word_columns = [table.columns[role] for role in "abcd" if role in table.columns]
    section_column, width = table.columns.get("section"), table.width
    are_only_words = word_columns == list(range(width))
    sections: dict[str, list[list[str]]] = {}
    for row in table.rows:
        if _opens_section(row, suite):
            name = " ".join(row.cells).removeprefix(suite.section_mark).strip()
            continue
        words = row.cells if are_only_words and len(row.cells) == width else list(map(row.cell, word_columns))
        if len(row.cells) > width or not all(words):
            found = sum(map(bool, row.cells)) - (width - len(word_columns))
            advice = "; put a term of several words in quotes" if len(row.cells) > width else ""
            if row is table.rows[0] and not table.header:
                advice = f"; if this is a title, pass {option(f'skip={row.line}')}"
            raise table.error(row, f"{found} words where {len(word_columns)} are expected{advice}")
        sections.setdefault(name if section_column is None else row.cell(section_column), []).append(words)
    return sections


def _opens_section(row: Row, suite: Suite) -> bool:
    """A word such as :-) opens none."""
    if not row.cells[0].startswith(suite.section_mark):
        return False
    after_mark = row.cells[0].removeprefix(suite.section_mark)
    return len(row.cells) == 1 or after_mark[:1] in ("", " ") or after_mark[:2].isalnum()


def _settle_columns(table: Table, suite: Suite) -> None:
    columns.take_header(table, _QUESTION_ROLES, suite, at_least=4)
    is_relation = table.width < 4
    if suite.columns.keys() & set("abcd"):
        is_relation = suite.columns.keys() & set("abcd") == {"a", "b"}
    roles = _RELATION_ROLES if is_relation else _QUESTION_ROLES
    columns.take_header(table, roles, suite, at_least=4)
    if suite.section_mark != "#":
        columns.drop_comments(table, suite)
    columns.refuse_empty(table)
    if not table.header and suite.header is None:
        _drop_titles(table, suite)
    columns.settle(table, roles, suite)
    columns.refuse_line_breaks(table)


def _drop_titles(table: Table, suite: Suite) -> None:
    """Pass over the lines above the data that cannot be faulty questions."""
    width = table.width
    while not _opens_section(table.rows[0], suite) and abs(len(table.rows[0].cells) - width) > (width > 2):
        table.pass_over(table.rows.pop(0), "title")
    first = table.rows[0]
    if len(first.cells) == 4 and all(re.fullmatch(r"\D+[1-4]", plain_name(cell)) for cell in first.cells):
        if not all(re.search(r"\d$", cell) for cell in table.rows[-1].cells):
            table.take_header(0)  # such as country1, capital1, country2, capital2
    elif not _opens_section(first, suite) and any(_opens_section(row, suite) for row in table.rows):
        advice = f"if this is a title, pass {option(f'skip={first.line}')}"
        raise table.error(first, f"words stand above the first section; {advice}")
    elif table.delimiter in (",", ";") and not _opens_section(
        first, suite
    ):  # spreadsheets mostly have a header, of any words
        advice = f"if it is a header, pass {option('header=true')}"
        table.notices.append(f"{table.origin}: line {first.line} is read as data; {advice}")
