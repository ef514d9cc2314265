import pytest

from wvbench import WvbenchError, load_suites

CLEAN = [("family", "man", "woman", "king", "queen"), ("places", "New Delhi", "India", "null", "007")]
pytestmark = pytest.mark.filterwarnings("ignore:.*read as a title")


def questions(path, **options):
    data = load_suites(path, **options)[0].data
    pairs = [(pair.word, "/".join(pair.answers)) for pair in data.pairs]
    return [
        (list(data.sections)[data.pairs[one].section], *pairs[one], *pairs[two])
        for one, two in data.questions
    ]


@pytest.mark.parametrize(
    "text",
    [
        ': family\nman woman king queen\n\n: places\n"New Delhi" India null 007\n',
        "\ufeffMy questions\r\n# a note\r\n: family\r\nman\twoman\tking\tqueen\r\n"
        ": places\r\nNew Delhi\tIndia\tnull\t007",
        ": family;;;\nman;woman;king;queen\n;;;\n: places;;;\nNew Delhi;India;null;007\n",
        ",type,word1,word2,word3,target\n0,family,man,woman,king,queen\n1,places,New Delhi,India,null,007\n",
        "Title\ntarget,word3,word2,word1,section\nqueen,king,woman,man,family\n"
        "007,null,India,New Delhi,places\n",
    ],
)
def test_every_way_of_saving_gives_the_clean_questions(tmp_path, text):
    (path := tmp_path / "questions.txt").write_bytes(text.encode())
    assert questions(path) == CLEAN


@pytest.mark.parametrize(("bad", "count"), [("boy girl uncle", 3), ("New Delhi India Oslo Norway", 5)])
@pytest.mark.parametrize("place", [0, 2])
def test_no_bad_row_is_dropped(tmp_path, bad, count, place):
    lines = ["man woman king queen"] * 4
    lines.insert(place, bad)
    (path := tmp_path / "questions.txt").write_text("\n".join(lines))
    with pytest.raises(WvbenchError, match=f"line {place + 1}: {count} words where 4"):
        questions(path, task="analogy")


def test_a_folder_of_relations_has_groups_and_sections(tmp_path):
    (tmp_path / "nouns").mkdir()
    (tmp_path / "nouns" / "plural.txt").write_text("cat\tcats\nfish\tfish/fishes/\n\n")
    (tmp_path / "nouns" / "young.txt").write_text("cat\tkitten\ndog\tpup\ncow\tcalf\n")
    assert questions(tmp_path)[:2] == [
        ("plural", "cat", "cats", "fish", "fish/fishes"),
        ("plural", "fish", "fish/fishes", "cat", "cats"),
    ]
    assert len(questions(tmp_path)) == 2 + 6
    assert load_suites(tmp_path)[0].data.sections == {"plural": "nouns", "young": "nouns"}


def test_a_relation_that_makes_too_many_questions_is_refused(tmp_path):
    (path := tmp_path / "big.txt").write_text("".join(f"a{n}\tb{n}\n" for n in range(2000)))
    with pytest.raises(WvbenchError, match="more than 2,000,000 questions"):
        load_suites(path, task="analogy")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("singular,plural\ncat,cats\ndog,dogs", {}),
        ("词1,词2,词3,词4\ncat,cats,dog,dogs\ndog,dogs,cat,cats", {"task": "analogy"}),
        (":more than one thing\ncat cats dog dogs\ndog dogs cat cats", {}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*read as a header")
def test_headers_and_section_names_are_no_questions(tmp_path, text, options):
    (path := tmp_path / "questions.txt").write_text(text, "utf-8")
    assert [question[1] for question in questions(path, **options)] == ["cat", "dog"]


def test_a_title_of_four_words_is_not_taken_for_a_question(tmp_path):
    (path := tmp_path / "questions.txt").write_text("My own test set\n: pets\ncat cats dog dogs")
    with pytest.raises(WvbenchError, match=r"line 1.*skip=1"):
        questions(path)


def test_row_numbers_never_stand_in_for_a_missing_column(tmp_path):
    (path := tmp_path / "questions.csv").write_text(",type,w1,w2,w3\n0,pl,cat,cats,dog\n1,pl,dog,dogs,cat")
    with pytest.raises(WvbenchError, match=r"columns\.d="):
        questions(path, task="analogy")
