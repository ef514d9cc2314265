import re
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

import wvbench
from wvbench import Vectors, WvbenchError
from wvbench.reporting.words import Words, read_groups

HOSTILE = ["<script>alert(1)</script>", "=a|b_c_ & $x^2$", 'x"><img src=x> {{ 7*7 }} [a](b)']


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids += [value for name, value in attributes if name == "id"]

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture(scope="module")
def models(damaged):
    return {name: damaged(name, noise=noise) for name, noise in [("poor", 2), ("best", 0)]}


@pytest.fixture(scope="module")
def comparison(models):
    return wvbench.compare(models, ["wordsim353", "rg65", "google"])


@pytest.fixture
def written(tmp_path):
    def write(subject, name="report.html", **options):
        wvbench.report(subject, tmp_path / name, **options)
        return (tmp_path / name).read_text(encoding="utf-8")

    return write


def test_the_page_opens_with_the_verdict_and_is_the_same_each_time(comparison, models, written):
    html = written(comparison, vectors=models)
    page = Page(html)
    assert re.search("<h1>(.*)</h1>", html)[1] == "best ranks first"
    sections = re.findall('<section id="(.*)">', html)
    assert sections == [
        "leaderboard",
        "intervals",
        "wins",
        "pairs",
        "analogies",
        "mistakes",
        "coverage",
        "neighbours",
        "map",
        "method",
    ]
    assert len(page.ids) == len(set(page.ids))
    assert not re.search("https?:|src=", html)
    assert f"{comparison.results['poor']['google'].metrics['3cosmul.family']:.2f}" in page.texts
    assert {"google: semantic", "google: syntactic", "Finkelstein et al. 2002"} <= set(page.texts)
    assert html == written(comparison, vectors=models)


def test_every_dot_names_its_own_pair(good_result, written):
    html = written(good_result.only(["rg65"]))
    dots = re.findall(r'<use x="([\d.]+)" y="([\d.]+)"[^>]*><title>(\w+), (\w+): human', html)
    frame = good_result.to_frame("rg65")
    assert [dot[2:] for dot in dots] == list(zip(frame.word1, frame.word2, strict=True))
    x, y = np.array([dot[:2] for dot in dots], float).T
    assert np.corrcoef(x, frame.human)[0, 1] > 0.9999
    assert np.corrcoef(-y, frame.cosine)[0, 1] > 0.9999


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_users_text_stays_text(written, tmp_path, name):
    words = [*HOSTILE, "猫", "a\x1b[31m", "e", "f"]
    random = np.random.default_rng(0)
    models = {text: Vectors(words, random.normal(size=(7, 4)), training={text: text}) for text in HOSTILE}
    rows = [f"{word}\t{words[number - 1]}\t{number}\n" for number, word in enumerate([*words, "<b>gone"])]
    (tmp_path / "<i>.tsv").write_text("".join(rows), encoding="utf-8")
    (tmp_path / "words.txt").write_text(f"<u>: {', '.join(words)}", encoding="utf-8")
    options = {"name": name, "words": tmp_path / "words.txt"}
    first = Vectors(words, models[HOSTILE[0]].matrix, name=HOSTILE[0])
    for text, expected in [
        (written(wvbench.compare(models, tmp_path / "<i>.tsv"), vectors=models, **options), HOSTILE),
        (
            written(wvbench.diagnose(first, tmp_path / "<i>.tsv"), vectors=first, **options),
            [*HOSTILE, "<b>gone"],
        ),
    ]:
        page = Page(text if name.endswith("html") else MarkdownIt().enable("table").render(text))
        assert page.tags.count("script") == name.endswith("html")
        assert not {"img", "b", "i", "u", "em"} & set(page.tags)
        assert set(expected) <= set(page.texts)
        assert "\x1b" not in text


def test_a_failed_gate_and_a_gate_with_nothing_to_rank(comparison, written):
    poor, best = comparison.results["poor"], comparison.results["best"]
    assert written(wvbench.gate(poor, best), "gate.md").startswith("# Gate failed")
    assert "<h1>Gate failed</h1>" in written(wvbench.gate(best, min={"men": 0.5}))


def test_a_failed_gate_gives_the_next_step_and_labels_two_models_of_one_name(comparison, written):
    gate = wvbench.gate(*(comparison.results[name].renamed("vectors") for name in ["poor", "best"]))
    page = Page(written(gate))
    assert gate.advice
    assert all(part.strip() in page.texts for sentence in gate.advice for part in sentence.split("`"))
    assert {"candidate", "baseline", "vectors (candidate)", "vectors (baseline)"} <= set(page.texts)
    assert not {"place", "Leaderboard"} & set(page.texts)


def test_a_diagnosis_opens_with_its_finding(damaged, good_vectors, written):
    diagnosis = wvbench.diagnose(damaged("cut", without=set(good_vectors.words[::2])), "men")
    assert unescape(re.search("<h1>(.*)</h1>", written(diagnosis))[1]) == diagnosis.findings[0].title


def test_an_evaluation_names_its_metric_beside_well_known_models(good_result, written):
    texts = Page(written(good_result.only(["wordsim353"]))).texts
    assert {"Spearman", "GloVe 6B 50d", "0.499"} <= set(texts)


def test_a_loss_is_not_shown_as_a_win(comparison, written):
    best, poor = comparison.results["best"], comparison.results["poor"]
    first = best.model_copy(update={"suites": best.suites | {"rg65": poor["rg65"]}})
    second = poor.model_copy(update={"suites": poor.suites | {"rg65": best["rg65"]}})
    header = written(wvbench.compare([first, second])).split("</header>")[0]
    assert re.search('>rg65<.*class="bad">a real loss<', header)
    assert re.search('>google<.*class="good">real<', header)


def test_a_model_that_covers_nothing(written):
    vectors = Vectors(["один", "два"], np.eye(2))
    html = written(wvbench.evaluate(vectors), vectors=vectors)
    assert "no reliable score" in html
    assert "A map needs at least" in html


def test_neighbours_are_those_of_the_neighbours_command(good_vectors):
    words = [*good_vectors.words, "DOG", "nought"]
    vectors = Vectors(words, np.r_[good_vectors.matrix, [good_vectors["dog"], np.zeros(48)]])
    sample = Words.read(None)(vectors, wvbench.Protocol())
    for word in ["dog", "France"]:
        expected = wvbench.neighbours(vectors, word, 6)
        assert sample.neighbours[word] == [
            (other, pytest.approx(cosine, abs=1e-5)) for other, cosine in expected
        ]


def test_chinese_models_get_chinese_words():
    sample = Words.read(None)(Vectors(["老虎", "兔子", "dog"], np.eye(3)), wvbench.Protocol())
    assert sample.groups["动物"] == ["老虎", "兔子"]


@pytest.mark.parametrize(
    "text",
    [
        "pets: cat, dog\ncities: Rome",
        "\ufeff# Mine\r\n\r\npets:cat dog \r\ncities : Rome\r\n",
        'pets:;"cat";dog;;\n;;;\ncities:;Rome;;;\n',
        "pets：cat、dog\ncities：Rome\npets：cat",
    ],
)
def test_word_groups_as_people_write_them(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_groups(tmp_path / "words.txt") == {"pets": ["cat", "dog"], "cities": ["Rome"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pets: cat\ndog", "line 2"),
        ("pets,cat,dog", "line 1"),
        ("pets:", "line 1"),
        ("", "no words"),
        ("\n".join(map(str, range(501))), "at most 500"),
    ],
    ids=["no name", "a table", "no words", "empty", "too many"],
)
def test_bad_word_groups(tmp_path, text, message):
    (tmp_path / "words.txt").write_text(text)
    with pytest.raises(WvbenchError, match=f"words.txt: .*{message}"):
        read_groups(tmp_path / "words.txt")


def test_a_template_extends_the_built_in_one(comparison, written, tmp_path):
    template = '{% extends "builtin/report.md.j2" %}'
    template += "{% block footer %}{{ models[0] }} {{ scores[0].suite }}{% endblock %}"
    (tmp_path / "report.md.j2").write_text(template)
    text = written(comparison, "out.md", template=tmp_path)
    assert text.startswith("# best ranks first")
    assert text.endswith(f"best wordsim353\n<!-- Made by wvbench {wvbench.__version__} -->\n")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("\n{% if %}", "line 2: TemplateSyntaxError"),
        ("{{ headlnie }}", "line 1: UndefinedError: 'headlnie'"),
        ("{{ headline.__class__ }}", "line 1: SecurityError"),
        ('{% include "../outside.txt" %}', "line 1: TemplateNotFound"),
    ],
)
def test_a_bad_template_is_named_and_writes_nothing(comparison, written, tmp_path, template, message):
    (tmp_path / "outside.txt").write_text("private")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.md.j2").write_text(template)
    with pytest.raises(WvbenchError, match=f"report.md.j2: {message}"):
        written(comparison, "out.md", template=tmp_path / "mine")
    assert not (tmp_path / "out.md").exists()


def test_wrong_arguments(comparison, models, written):
    with pytest.raises(WvbenchError, match="not of Vectors"):
        written(models["best"])
    with pytest.raises(WvbenchError, match="did you mean 'best'"):
        written(comparison, vectors={"bets": models["best"]})
    with pytest.raises(WvbenchError, match="must be a dict"):
        written(comparison, vectors=models["best"])
