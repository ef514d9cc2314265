"""What is declared decides, then the header, then an unmistakable layout. Anything else is asked about."""

import logging

import pytest

from wvbench import WvbenchError, WvbenchWarning, load_suites

WORDS = ["oak", "elm", "ash", "fir", "yew", "bay", "box", "fig"]
PAIRS = [
    (first, second, number * 1.5 % 4)
    for number, (first, second) in enumerate(zip(WORDS, WORDS[::-1], strict=True))
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="mine.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_suites(tmp_path / name, **options)[0]

    return read


def lines(header, pattern):
    rows = [pattern.format(n=n, a=a, b=b, s=s, r=n * 5 % 7) for n, (a, b, s) in enumerate(PAIRS)]
    return "\n".join([header, *rows]).lstrip("\n")


def pairs(suite):
    return list(zip(suite.data.first, suite.data.second, suite.data.scores, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        lines("", "{a},{b}"),
        lines("", "{a}\t{b}"),
        lines("", "{n},{a},{b}"),
        lines("", "{a},{b},{a}s"),
        lines("", "{a},{b},{a}s,{b}s"),
        lines("", "{a} {b} {a}s {b}s"),
        lines("", "{a}\t{b}\t{a}s\t{b}s"),
        lines("", "{a},{b},oak,elm"),
        lines("", "{n}\t{a}\t{b}\t{b}\t{a}"),
        lines("", "{r},{a},{b},{b}s,{a}s"),
        lines("", "{a}\tV\t{b}x\tkind{r}\t{s}"),
        lines("", "id{n},the {a} stood by the old {b},{r}"),
        lines("word\tsyn1\tsyn2\tsyn3", "{a}\t{b}\t{a}s\t{b}s"),
        lines("source,target", "{a},{b}"),
        lines("", "the {a} stood by the road\tthere was an old {b} here\tyes\t{s}"),
    ],
)
def test_a_layout_with_several_meanings_asks_for_the_task(read, content):
    with pytest.raises(WvbenchError, match="--suite-option task="):
        read(content)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines("Mean,CUI1,CUI2,TERM1,TERM2", "{s},C{n},D{r},{a},{b}"), {}),
        (lines("word1,word2,Score (0-10),anna", "{a},{b},{s},{r}"), {}),
        (lines("SCORE;Word 2;Word 1", "{s};{b};{a}"), {}),
        (lines("word1,word2,similarity,human", "{a},{b},{r},{s}"), {}),
        (lines("word1,word2,rater 1,rater 2,rater 3", "{a},{b},{s},,{s}"), {}),
        (lines(",word1,word2,score", "{n},{a},{b},{s}") + "\n8,,,", {}),
        (lines("", "{s} {a} -- {b}"), {"columns": {"score": 1, "word1": 2, "word2": 4}}),
        (lines("W1 W2 POS AVG STD ALL..", "{a} {b} N {s} 1.5 {r} {r}") + " 4", {"columns": {"score": "AVG"}}),
        (
            lines("text,label,x,y", "{a},{b},{s},{r}"),
            {"task": "similarity", "header": True, "columns": {"score": "x"}},
        ),
        (lines("", "{a},{b},{s}").encode("utf-16"), {"encoding": "utf-16"}),
        ("\n".join(f'{{"word1": "{a}", "word2": "{b}", "score": {s}}}' for a, b, s in PAIRS), {}),
    ],
)
def test_declared_and_named_columns_decide(read, content, options):
    assert pairs(read(content, **options)) == PAIRS


@pytest.mark.parametrize(
    "header", ["word1,word2,cosine", "word1,word2,model_sim,anna", "word1,word2,section"]
)
def test_a_column_that_is_not_named_as_the_score_is_not_taken_for_it(read, header):
    with pytest.raises(WvbenchError, match=r"columns\.score"):
        read(lines(header, "{a},{b},{s}" + ",{r}" * (header.count(",") - 2)))


def test_the_score_may_be_the_mean_of_chosen_raters(read):
    content = "word1,word2,cosine,anna,ben\noak,elm,0.3,2,5\nash,fir,0.1,4,"
    assert read(content, raters="anna,ben").data.scores == [3.5, 4]


@pytest.mark.parametrize(
    ("scores", "options", "cause"),
    [
        (("1,234", "7"), {"decimal": "."}, "'1,234' is not a number"),
        (("1.234", "7,5"), {"decimal": ","}, "'1.234' is not a number"),
        (("1,234", "7.5"), {}, "may mark thousands"),
    ],
)
def test_a_decimal_mark_is_not_taken_for_the_other(read, scores, options, cause):
    with pytest.raises(WvbenchError, match=f"line 1: .*{cause}"):
        read("oak\telm\t{}\nash\tfir\t{}".format(*scores), **options)


def test_pairs_that_are_not_all_scored_yet_are_faulty_pairs(read):
    with pytest.raises(WvbenchError, match="line 9: the score is missing"):
        read(content := lines("", "{a}\t{b}\t{s}") + "\noak\tash" * 12)
    with pytest.warns(WvbenchWarning, match="incomplete rows are skipped: 12"):
        assert pairs(read(content, skip_incomplete=True)) == PAIRS


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines(",type,word1,word2,word3,target", "{n},{r},{a},{b},{b},{a}"), {}),
        (lines("b*,b,a*,a", "{a},{b},{b},{a}"), {}),
        (lines("", "{n}\t{a}\t{b}\t{b}\t{a}"), {"task": "analogy"}),
        (lines(": ids", "4{n} 7{r} 1{n} 3{r}"), {}),
        (lines("", "{n} 7{r} 1{n} 3{r}"), {"task": "analogy"}),
        (lines("# credit\na1\ta2\tb1\tb2\n# some\ttrees", "{a}\t{b}\t{b}\t{a}"), {"section_mark": "#"}),
    ],
)
def test_numbers_do_not_turn_questions_into_pairs(read, content, options):
    about = read(content, **options).about
    assert (about.task, about.items) == ("analogy", len(PAIRS))


@pytest.mark.parametrize(("encoding", "cause"), [(None, "encoding=latin-1"), ("klingon", "unknown encoding")])
def test_an_encoding_is_declared_and_never_detected(read, encoding, cause):
    content = "café thé 1\nvin eau 2".encode("latin-1")
    with pytest.raises(WvbenchError, match=cause):
        read(content, encoding=encoding)
    assert read(content, encoding="latin-1").data.first == ["café", "vin"]


def test_a_folder_of_pair_files_is_a_suite_for_each_file(tmp_path):
    for name in ("old/nouns.txt", "new/nouns.txt", "verbs.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(lines("", "{a} {b} {s}"))
    sizes = {suite.name: suite.about.items for suite in load_suites(tmp_path)}
    assert sizes == {"new-nouns": 8, "old-nouns": 8, "verbs": 8}


def test_files_of_one_name_in_two_subfolders_are_two_sections(tmp_path):
    for group in ("de", "en"):
        (tmp_path / group).mkdir()
        (tmp_path / group / "plural.txt").write_text(lines("", "{a}\t{a}s"))
    assert load_suites(tmp_path)[0].data.sections == {"de/plural": "de", "en/plural": "en"}


def test_files_are_joined_by_a_key_in_any_order(tmp_path):
    (tmp_path / "words.csv").write_text("id,word1,word2,note\nx,oak,elm,\ny,ash,fir,sure")
    (tmp_path / "scores.csv").write_text("score;ID\n2;y\n7;x")
    (tmp_path / "both.toml").write_text(
        'join = "id"\nfiles = [{ path = "words.csv" }, { path = "scores.csv" }]'
    )
    assert pairs(load_suites(tmp_path / "both.toml")[0]) == [("oak", "elm", 7), ("ash", "fir", 2)]
    (tmp_path / "scores.csv").write_text("score;ID\n2;y\n7;z")
    with pytest.raises(WvbenchError, match=r"line 2: .*has no row with the id 'x'"):
        load_suites(tmp_path / "both.toml")


def conll(*rows):
    return "\n\n".join("\n".join(rows).format(word=word) for word in WORDS * 2)


def tagged(suite):
    sentence = next(
        sentence
        for sentence in suite.data.train + suite.data.dev + suite.data.test
        if "oak" in sentence.tokens
    )
    return suite.data.entities, sentence.tokens, sentence.labels


@pytest.mark.parametrize(
    ("rows", "options", "tokens", "tags"),
    [
        (["a B-X", "b M-X", "c E-X", "{word} O"], {}, "a b c oak", "B-X M-X E-X O"),
        (["a B", "b M", "c E", "{word} O"], {}, "a b c oak", "B M E O"),
        (["Ann PER", "saw 0", "{word} 0"], {}, "Ann saw oak", "PER O O"),
        (["Ann B-PER", "saw 0", "{word} 0"], {}, "Ann saw oak", "B-PER O O"),
        (["Ann NNP B-NP B-PER", '" " O O', "{word} NN B-NP O"], {}, 'Ann " oak', "B-PER O O"),
        (
            ["#\tsource\tday", "1\tAnn\tB-PER", '2\t"\tO', "3\t{word}\tO", '4\t"\tO'],
            {},
            'Ann " oak "',
            "B-PER O O O",
        ),
        (["Ann\tB-PER\tNNP", "saw\tO\tVBD", "{word}\tO\tNN"], {}, "Ann saw oak", "B-PER O O"),
        (["Ann0 B-PER", "{word}12 O"], {"token_pattern": r"\D+"}, "Ann oak", "B-PER O"),
    ],
)
def test_entity_schemes_and_columns(read, rows, options, tokens, tags):
    assert tagged(read(conll(*rows), **options)) == (True, tokens.split(), tags.split())


@pytest.mark.parametrize("inner", ["B-LOC", "O"])
def test_two_layers_of_entities_are_asked_about(read, inner):
    content = conll("1\tNew\tB-ORG\tO", f"2\tRome\tI-ORG\t{inner}", "3\t{word}\tO\tO")
    with pytest.raises(WvbenchError, match=r"columns\.tags"):
        read(content)
    assert tagged(read(content, columns={"tags": 3}))[2] == ["B-ORG", "I-ORG", "O"]


def test_unsegmented_chinese_names_the_tokeniser(read):
    pytest.importorskip("jieba")
    content = "label,text\n" + "".join(f"{n % 2},这里的房间非常干净{n}\n" for n in range(20))
    with pytest.warns(WvbenchWarning, match="tokenize=jieba"):
        read(content)
    assert read(content, tokenize="jieba").data.train[0].tokens[:3] == ["这里", "的", "房间"]


@pytest.mark.filterwarnings("error")
def test_how_a_users_file_was_read_is_logged_in_one_line(read, caplog, tmp_path):
    with caplog.at_level(logging.INFO, "wvbench"):
        read(lines("w2,w1,Rating", "{b},{a},{s}"))
        load_suites("rg65")
    roles = "word1 = 'w1', word2 = 'w2', score = 'Rating'"
    assert caplog.messages == [f"{tmp_path / 'mine.txt'}: read as similarity, 8 items ({roles})"]


def test_four_bare_words_are_what_the_user_says(read):
    content = lines("", "{a}1 {a}2 {a}3 {a}4")
    with pytest.raises(WvbenchError, match=r"with --suite-option task=analogy .*task=retrieval"):
        read(content)
    assert read(content, task="analogy", header=False).about.items == 8
    assert read(content, task="retrieval", settings={"layout": "sets"}).about.items == 32


@pytest.mark.parametrize("header", ["sentence_id,word,tag", "sentence_id,Wort,tag"])
def test_a_column_of_sentences_decides_where_they_end(read, header):
    rows = [f"{n}00,Ann,B-PER\n,,\n{n}00,saw,O\n{n}00,{word},O" for n, word in enumerate(WORDS * 2)]
    suite = read("\n".join([header, *rows]))
    assert tagged(suite) == (True, ["Ann", "saw", "oak"], ["B-PER", "O", "O"])


def test_sentence_numbers_never_stand_in_for_missing_tokens(read):
    with pytest.raises(WvbenchError, match=r"columns\.tokens"):
        read("sentence_id,tag\n" + "".join(f"{n},B-PER\n{n},O\n" for n in range(20)), task="tagging")


@pytest.mark.parametrize(
    ("header", "options"), [("word,category", {}), ("query,item", {}), ("", {"task": "retrieval"})]
)
def test_a_stray_quotation_mark_swallows_no_rows(read, header, options):
    with pytest.raises(WvbenchError, match="a word holds a line break"):
        read(lines(header, "{a},{b}") + '\n"pine,tree\nlarch",tree', **options)
