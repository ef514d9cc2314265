import numpy as np
import pytest

import wvbench
from wvbench.core.vectors import Composer

NAMES = ["oslo", "lima", "rome", "kyiv", "bern"]


def notes(keys, terms, tmp_path, composer=None, **fields):
    rows = [f"{terms[row]}\t{terms[row - 1]}\t{row}.5\n" for row in range(len(terms))]
    (tmp_path / "pairs.tsv").write_text("".join(rows), encoding="utf-8")
    vectors = wvbench.Vectors(keys, np.random.default_rng(0).normal(size=(len(keys), 4)), composer=composer)
    return " | ".join(
        wvbench.evaluate(vectors, tmp_path / "pairs.tsv", wvbench.Protocol(**fields))["pairs"].notes
    )


@pytest.mark.parametrize(
    ("key", "term", "fields", "flags"),
    [
        ("ENTITY/{}", "{}", {}, "--strip-prefix ENTITY/"),
        ("{}|WORK_OF_ART", "{}", {}, "--strip-tag '|'"),
        ("old_{}", "old {}", {}, "--joiner _"),
        ("old-{}", "old_{}", {}, "--joiner -"),
        ("/c/en/old_{}", "old {}", {}, "--strip-prefix /c/en/ --joiner _"),
        ("{}", "a {}", {}, "--phrases mean"),
        ("{}", "{}", {"row_limit": 3}, "--row-limit 0"),
        ("{}X", "{}x", {"case": "exact"}, "--case exact-first"),
    ],
)
def test_low_coverage_names_its_cause(key, term, fields, flags, tmp_path):
    said = notes([*"abcd", *map(key.format, NAMES)], list(map(term.format, NAMES)), tmp_path, **fields)
    assert said.endswith(f"pass {flags}")
    assert said.count("pass") == 1


def test_no_flag_is_named_that_would_not_help(tmp_path):
    said = notes(["a", "and/or"], [f"old {name}" for name in NAMES], tmp_path)
    assert ("another domain" in said, "pass" in said) == (True, False)


@pytest.mark.parametrize(("keys", "is_named"), [(["房间", "干净"], True), (["room", "clean"], False)])
def test_unsegmented_text(keys, is_named, tmp_path):
    pytest.importorskip("torch")
    rows = [
        f"{number % 2},{first}的房间非常干净\n"
        for number, first in enumerate(map(chr, range(0x4E00, 0x4E3C)))
    ]
    (tmp_path / "reviews.csv").write_text("label,text\n" + "".join(rows), encoding="utf-8")
    result = wvbench.evaluate(
        wvbench.Vectors(keys, np.eye(2)), tmp_path / "reviews.csv", wvbench.Protocol(seeds=1)
    )
    assert any("tokenize=jieba" in note for note in result["reviews"].notes) == is_named


def test_stored_phrases_are_named_before_composing_would_hide_them(tmp_path):
    class ComposesAnything(Composer):
        def compose(self, words):
            return np.ones((len(words), 4), np.float32)

    keys, terms = [f"old_{name}" for name in NAMES], [f"old {name}" for name in NAMES]
    said = notes(keys, terms, tmp_path, composer=ComposesAnything(), unseen="uncovered")
    assert said.endswith("pass --joiner _")
