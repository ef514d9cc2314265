"""Labelled text and tagged tokens in every layout give the same sentences, or a message."""

import csv
import io
import json
import random
import re

import pytest

from wvbench import WvbenchError, WvbenchWarning, load_suites

TEXTS = [
    (f'film {n} was "{word}" , {"really " * (n % 4)}we say', word)
    for n in range(20)
    for word in ("good", "bad")
]
TAGGED = [
    [("Ann", "B-PER"), ("Lee", "I-PER"), ('"', "O"), (f"#saw{n}", "O"), ("#", "O"), ("Rome", "B-LOC")]
    for n in range(30)
]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode())
        return load_suites(tmp_path / name, **options)[0]

    return read


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def lines(pattern, rows=TEXTS):
    return "".join(pattern.format(*row) + "\n" for row in rows)


def conll(pattern="{} {}", gap="\n", sentences=TAGGED):
    return gap.join(lines(pattern, sentence) for sentence in sentences)


def json_lines(records):
    return "\n".join(map(json.dumps, records))


def everything(suite):
    return suite.data.train + suite.data.dev + suite.data.test


CLEAN = table([("text", "label"), *TEXTS])
TEXT_LAYOUTS = {
    "bom.csv": "\ufeff" + CLEAN,
    "semicolons.csv": "sep=;\n" + table([("Review", "Sentiment"), *TEXTS], delimiter=";"),
    "indexed.csv": table([("", "label", "text"), *((n, b, a) for n, (a, b) in enumerate(TEXTS))]),
    "line-breaks.csv": table([("label", "text"), *((b, a.replace(" was", "\nwas")) for a, b in TEXTS)]),
    "line-breaks.tsv": table(
        [("text", "label"), *((a.replace(" was", "\nwas"), b) for a, b in TEXTS)], delimiter="\t"
    ),
    "tabs-in-text.tsv": table(
        [("id", "text", "label"), *((a[5:7], a.replace(" ", "\t"), b) for a, b in TEXTS)], delimiter="\t"
    ),
    "typed.csv": CLEAN + ",\n\n",
    "unquoted.tsv": "label\ttext\n" + lines("{1}\t{0}"),
    "label-first.txt": lines("__label__{1} {0}"),
    "records.jsonl": json_lines({"text": a, "label": b} for a, b in TEXTS),
    "array.json": json.dumps([{"sentence": a, "class": b} for a, b in TEXTS], indent=1),
}
TAG_LAYOUTS = {
    "spaces.txt": "-DOCSTART- -X- O\n\n" + conll("{} NN {}"),
    "lone-tabs.txt": conll("{}\t{}", gap="\t\n"),
    "windows.tsv": "token\ttag\r\n" + conll("{}\t{}").replace("\n", "\r\n"),
    "comments.conll": "# id = 0\n" + conll("{}\t{}", gap="\n\n# text = Ann Lee\n"),
    "numbered.txt": conll(
        "{} {} {}", sentences=[[(n, *it) for n, it in enumerate(each, 1)] for each in TAGGED]
    ),
    "by-token.csv": table(
        [("Sentence #", "Word", "Tag")]
        + [("" if at else n, *it) for n, each in enumerate(TAGGED) for at, it in enumerate(each)]
    ),
    "by-sentence.csv": table([("tokens", "tags"), *(map(" ".join, zip(*it, strict=True)) for it in TAGGED)]),
    "lists.csv": table([("tokens", "ner_tags"), *(map(list, zip(*it, strict=True)) for it in TAGGED)]),
    "records.jsonl": json_lines(
        dict(zip(["tokens", "ner_tags"], zip(*it, strict=True), strict=True)) for it in TAGGED
    ),
}


@pytest.mark.parametrize("name", TEXT_LAYOUTS)
def test_labelled_text_is_the_same_in_every_layout(read, name):
    suite = read(name, TEXT_LAYOUTS[name])
    assert suite.about == read("clean.csv", CLEAN).about
    assert (["film", "1", "was", '"', "bad", '"', ",", "really", "we", "say"], ["bad"]) in everything(suite)


@pytest.mark.parametrize("name", TAG_LAYOUTS)
def test_tagged_tokens_are_the_same_in_every_layout(read, name):
    suite = read(name, TAG_LAYOUTS[name])
    assert (suite.about.task, suite.data.entities) == ("tagging", True)
    assert sorted(list(zip(*each, strict=True)) for each in everything(suite)) == sorted(TAGGED)


def test_conll_u_gives_words_and_parts_of_speech(read):
    def row(*cells):
        return "\t".join([*cells, *"_" * (10 - len(cells))])

    blocks = [
        ["# sent_id = 1", row("1-2", "al"), row("1", "a", "a", "ADP"), row("2", f"el{n}", "el", "DET"), ""]
        for n in range(12)
    ]
    suite = read("es.conllu", "\n".join(line for block in blocks for line in block))
    assert not suite.data.entities
    assert (["a", "el3"], ["ADP", "DET"]) in everything(suite)


def test_a_title_and_unusual_column_names_are_passed_over_aloud(read):
    with pytest.warns(WvbenchWarning, match="line 1 is read as a title"):
        titled = read("titled.csv", "Our reviews\n\n" + CLEAN)
    with pytest.warns(WvbenchWarning, match="line 1 is read as a header"):
        german = read("german.csv", table([("Satz", "Urteil"), *TEXTS]), task="classification")
    assert titled.data == german.data == read("clean.csv", CLEAN).data


def test_options_name_columns_and_numbered_labels(read):
    content = table([("a", "b", "c"), *((text, text[::-1], int(label == "good")) for text, label in TEXTS)])
    suite = read("x.csv", content, columns={"text": "a", "label": "3"}, labels="bad,good")
    assert suite.data == read("clean.csv", CLEAN).data


def test_spellings_of_a_class_are_one_class(read):
    assert (
        read("x.csv", CLEAN[:-200] + CLEAN[-200:].replace(",good", ",Good.")).data
        == read("y.csv", CLEAN).data
    )


def with_split(names):
    return table([("text", "label", "split"), *((*row, names(n)) for n, row in enumerate(TEXTS))])


THREE_WAYS = with_split(lambda n: ["train", "validation", "test"][n % 3])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.csv", CLEAN.replace(",bad", ",good"), "has only one class, 'good'"),
        (
            "x.csv",
            CLEAN + "good, we say,good\n",
            "line 42: a ragged row: 2 cells are expected, and it fills 3",
        ),
        ("x.csv", CLEAN + "no label here\n", "line 42: the label is missing"),
        ("x.csv", CLEAN + "a film,#N/A\n", "line 42: the label is missing"),
        ("x.csv", CLEAN + '"a film,good\n', "line 42: a cell is not closed"),
        ("x.csv", "text,label\n", "the file is empty"),
        ("x.csv", "text,label\na film,good\nno film,bad\nmore,good\nless,bad", "the dev split is empty"),
        (
            "x.csv",
            THREE_WAYS + "a film,odd,test\n",
            "line 42: the test label 'odd' is never seen in training",
        ),
        ("x.csv", THREE_WAYS + "a film,good,tset\n", "line 42: the split 'tset' is none of"),
        ("x.csv", THREE_WAYS.replace(",test", ",dev"), "the test split is empty"),
        ("x.csv", with_split(lambda n: "test" if n % 2 else "train"), "the train split: has only one class"),
        (
            "x.csv",
            table([("text", "label"), *((a, n / 7) for n, (a, _) in enumerate(TEXTS))]),
            "40 different",
        ),
        ("x.jsonl", TEXT_LAYOUTS["records.jsonl"] + '\n{"text": ', "line 41: not valid JSON"),
        ("x.jsonl", TEXT_LAYOUTS["records.jsonl"] + '\n{"text": "a"}', "line 41: the label is missing"),
        ("x.jsonl", json_lines({"a": a, "b": a, "label": b} for a, b in TEXTS), "task=classification"),
        ("x.jsonl", '{"tokens": ["a", "b"], "tags": ["O"]}', "line 1: a ragged row: 2 tokens but 1 tags"),
        ("x.jsonl", '{"tokens": ["a", "b"], "ner_tags": [0, 1]}', "labels=O,B-PER"),
        ("x.txt", conll() + "alone\n", "line 210: a ragged row: 2 columns are expected, and it fills 1"),
        ("x.txt", conll() + "zero 0\n", "line 210: the tag '0' is neither O nor"),
        ("x.conll", re.sub("[BI]-...", "O", conll()), "has only one class, 'O'"),
        ("x.conll", "\n", "the file is empty"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_data_names_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(WvbenchError, match=f"{name}: .*{re.escape(cause)}"):
        read(name, content)


def test_a_drawn_split_is_seeded_stratified_and_keeps_copies_together(read):
    draw = random.Random(0)
    rows = [(f"text number {n}", "rare" if n < 20 else "usual") for n in range(200)]
    content = table([("text", "label"), *rows, *draw.sample(rows, 100)])
    data = read("x.csv", content).data
    parts = [
        {(" ".join(tokens), label) for tokens, [label] in it} for it in (data.train, data.dev, data.test)
    ]
    assert [len(part) for part in parts] == [140, 20, 40]
    assert [sum(label == "rare" for _, label in part) for part in parts] == [14, 2, 4]
    assert read("x.csv", content).data == data != read("x.csv", content, split_seed=1).data


def test_a_label_that_occurs_once_stays_in_train(read):
    with pytest.warns(WvbenchWarning, match="line 42: the label 'odd' is too rare"):
        assert (["so", "so"], ["odd"]) in read("x.csv", CLEAN + "so so,odd\n").data.train


def test_documents_are_split_in_order_when_asked_and_otherwise_kept_whole(read):
    content = "".join(conll(sentences=[each, each[2:]]) + "\n-DOCSTART- O\n\n" for each in TAGGED)
    data = read("x.txt", content, documents={"train": 20, "dev": 4}).data
    assert [part[0].tokens[3] for part in (data.train, data.dev, data.test)] == ["#saw0", "#saw20", "#saw24"]
    drawn = read("x.txt", content).data.test
    assert [each.tokens[2:] for each in drawn[::2]] == [each.tokens for each in drawn[1::2]]


def test_a_folder_takes_its_splits_from_the_file_names(tmp_path):
    (tmp_path / "reviews_train.csv").write_text(table([("text", "label"), *TEXTS[:30]]))
    (tmp_path / "reviews_test.csv").write_text(table([("text", "label"), *TEXTS[30:]]))
    data = load_suites(tmp_path)[0].data
    assert [each.tokens[1] for each in data.test[::2]] == ["15", "16", "17", "18", "19"]
    assert (len(data.train), len(data.dev)) == (26, 4)
    (tmp_path / "reviews_dev.csv").write_text("")
    with pytest.raises(WvbenchError, match=r"reviews_dev\.csv: the dev split is empty"):
        load_suites(tmp_path)


def name(number):
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")


WORDS = [(name(n), name(n + 100), n % 4, n / 8) for n in range(40)]


@pytest.mark.parametrize(
    ("content", "task"),
    [
        (lines("{0},{1},{2}", WORDS), "similarity"),
        ("word1,word2,label\n" + lines("{0},{1},{2}", WORDS), "similarity"),
        (lines("{0}\ta long phrase about the {1}\t{3}", WORDS), "similarity"),
        (lines("{0}\t{1}\t{3}\tthe {0} stood near a very old {1}", WORDS), "similarity"),
        (lines("{0} {1} {3} N\n", WORDS), "similarity"),
        (": capitals\n" + "\n".join([lines("{0} {1} OSLO NORWAY", WORDS).upper()] * 5), "analogy"),
    ],
    ids=lambda value: value[:30],
)
def test_pairs_and_analogies_are_not_taken_for_probes(read, content, task):
    assert read("x.txt", content).about.task == task


@pytest.mark.parametrize("pattern", ["{0} {1},{2}", "{0},{2}", "{2} {0}", "{0}\t{3}"])
def test_broken_pairs_never_pass_as_labelled_text(read, pattern):
    with pytest.raises(WvbenchError, match="say which task it is for"):
        read("x.txt", lines(pattern, WORDS))


@pytest.mark.parametrize("content", [table(TEXTS, quoting=csv.QUOTE_ALL), lines("{1}\t{0}")])
def test_two_bare_columns_need_the_task(read, content):
    with pytest.raises(WvbenchError, match="task=classification"):
        read("x.txt", content)
    assert read("x.txt", content, task="classification").data == read("clean.csv", CLEAN).data


@pytest.mark.parametrize("pattern", ["{0}\t{1}", "{1}\t{0}", "{1} {0}"])
def test_the_bare_column_of_labels_is_not_the_one_with_fewer_values(read, pattern):
    rows = [(f"film {n}", label) for n in range(20) for label in range(21)]
    suite = read("x.txt", lines(pattern, rows), task="classification")
    assert {label for _, (label,) in everything(suite)} == set(map(str, range(21)))


@pytest.mark.parametrize("pattern", ["word{0}\t{1}", "film {0}\tvery {1}"])
def test_bare_columns_of_one_kind_are_asked_about(read, pattern):
    content = lines(pattern, list(enumerate(["good", "bad"] * 20)))
    with pytest.raises(WvbenchError, match=r"columns\.label="):
        read("x.txt", content, task="classification")
    suite = read("x.txt", content, task="classification", columns={"label": 2})
    assert sorted(label.split()[-1] for _, (label,) in everything(suite)) == ["bad"] * 20 + ["good"] * 20


def test_a_first_word_is_no_label_where_lines_end_in_numbers(read):
    with pytest.raises(WvbenchError, match="put a tab"):
        read("x.txt", "a fine film 1\nthe dull film 0\n" * 20, task="classification")


def test_empty_texts_are_skipped_with_a_count(read):
    with pytest.warns(WvbenchWarning, match="empty text or label are skipped: 2"):
        assert read("x.csv", CLEAN + ",good\n ,bad\n").data == read("clean.csv", CLEAN).data


def test_short_texts_without_a_header_need_the_task(read):
    content = lines("{},{}", [(f"film {n}", "good" if n % 2 else "bad") for n in range(30)])
    with pytest.raises(WvbenchError, match="task=classification"):
        read("x.csv", content)
    assert (["film", "7"], ["good"]) in everything(read("x.csv", content, task="classification"))


def test_tags_in_lower_case_need_the_task(read):
    content = conll(
        sentences=[[(f"{tag}{n}", tag) for tag in ("det", "adj", "noun", "verb")] for n in range(30)]
    )
    with pytest.raises(WvbenchError, match="task=tagging"):
        read("x.txt", content)
    assert not read("x.txt", content, task="tagging").data.entities


def test_texts_are_also_kept_as_they_were_written(read):
    data = read("clean.csv", CLEAN).data
    assert sorted(text for part in data.texts.values() for text in part) == sorted(text for text, _ in TEXTS)
    assert [text.split()[1] for text in data.texts["test"]] == [sentence.tokens[1] for sentence in data.test]
