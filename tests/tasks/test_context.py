import gzip
import json
import tracemalloc

import numpy as np
import pytest

import wvbench
from tests.sequences import IDS, product_vectors, sessions
from wvbench import Protocol, Vectors, WvbenchError
from wvbench.tasks.context import sampling

QUICK = Protocol(resamples=200)


@pytest.fixture(scope="module")
def lines():
    return sessions(600)


@pytest.fixture(scope="module")
def heldout(lines):
    return wvbench.load_heldout(lines)


def as_text(lines):
    return "".join(" ".join(line) + "\n" for line in lines)


def scored(vectors, heldout):
    return wvbench.evaluate(vectors, heldout, QUICK)["heldout"]


def test_each_items_auc_equals_sklearns(heldout):
    roc_auc_score = pytest.importorskip("sklearn.metrics").roc_auc_score
    vectors, data = product_vectors(noise=2), heldout.data
    rows = np.array([vectors[word] / np.linalg.norm(vectors[word]) for word in data.words], float)
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    values = scored(vectors, heldout).items.values
    for item in range(0, len(data), 41):
        hidden, context = data.hidden[item], [word for word in data.context[item] if word >= 0]
        query = sum(data.weights[word] * rows[word] for word in context)
        start = min(hidden // 51 * 51, len(rows) - 51)
        band = [word for word in range(start, start + 51) if word not in context]
        expected = roc_auc_score([word == hidden for word in band], rows[band] @ query)
        assert values[item] == pytest.approx(expected, abs=0.0051)


def test_hits_are_among_ten_of_the_whole_vocabulary():
    """Each line's two words are nearest to each other, until ten words that the text lacks come between."""
    heldout = wvbench.load_heldout([[f"a{pair}", f"b{pair}"] for pair in range(20)])
    words, matrix = [f"{side}{pair}" for side in "ab" for pair in range(20)], np.tile(np.eye(20), (2, 1))
    for crowd, expected in (9, 1), (10, 0):
        ahead = [f"other{row}" for row in range(20 * crowd)]
        vectors = Vectors(ahead + words, np.r_[np.tile(np.eye(20), (crowd, 1)), matrix])
        assert scored(vectors, heldout).metrics == {"auc": 1, "hit@10": expected}


def test_scores_run_from_chance_to_perfect(heldout):
    perfect, fair, noise = (scored(product_vectors(noise), heldout) for noise in (0.1, 2, 1000))
    assert perfect.score > 0.97 > fair.score > 0.7
    assert noise.interval[0] < 0.5 < noise.interval[1]
    assert scored(Vectors(IDS, np.ones((len(IDS), 4))), heldout).score == 0.5
    assert (perfect.status, perfect.coverage) == ("ok", 1)


def test_a_gate_passes_seeds_and_fails_a_worse_model(heldout):
    def passes(vectors):
        checks = wvbench.gate(vectors, product_vectors(), suites=heldout).checks
        return all(check.passed for check in checks if check.suite == "heldout")

    assert all(passes(product_vectors(seed=seed)) for seed in (1, 2, 3))
    assert not passes(product_vectors(noise=1.3, seed=1))


def test_dropping_the_hard_words_does_not_raise_the_score(heldout):
    matrix = product_vectors(noise=0.5).matrix
    matrix[300:] = product_vectors(noise=2).matrix[300:]
    whole, cut = scored(Vectors(IDS, matrix), heldout), scored(Vectors(IDS[:300], matrix[:300]), heldout)
    assert cut.items.score(cut.items.covered) > whole.score > cut.score
    assert cut.total == whole.total


def test_words_seen_once_do_not_make_a_model_unreliable(lines):
    unseen = [
        [*line[:4], *(f"new{number}-{place}" for place in range(4))] for number, line in enumerate(lines)
    ]
    assert scored(product_vectors(), wvbench.load_heldout(unseen)).status == "ok"


def test_a_model_of_other_words_has_no_score(heldout, good_vectors):
    scores = scored(good_vectors, heldout)
    assert (scores.score, scores.coverage, scores.status) == (None, 0, "unreliable")


def test_a_function_gets_the_auc_of_its_table(heldout):
    vectors = product_vectors()
    assert scored(lambda word: vectors[word], heldout).metrics == {"auc": scored(vectors, heldout).score}


def test_the_items_of_a_line_are_drawn_together(lines):
    """Repeating each line's words along it adds items but no evidence."""
    short = scored(product_vectors(2), wvbench.load_heldout(lines[:100]))
    long = scored(product_vectors(2), wvbench.load_heldout([line * 16 for line in lines[:100]]))
    assert long.total > 8 * short.total
    assert np.ptp(long.interval) > 0.6 * np.ptp(short.interval)


def test_every_form_of_a_text_gives_the_same_items(lines, heldout, tmp_path):
    (tmp_path / "parts").mkdir()
    files = {
        "windows.txt": as_text(lines).replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        "reversed.txt.gz": gzip.compress(as_text(lines[::-1]).encode()),
        "twice.txt": as_text(lines * 2).encode(),
        "wide.txt": as_text(lines).encode("utf-16"),
        "table.csv": ("user,clicks\n" + "".join(f"7,{' '.join(line)}\n" for line in lines)).encode(),
        "parts/1.txt": as_text(lines[:100]).encode(),
        "parts/2.txt": as_text(lines[100:]).encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    options = {"wide.txt": {"encoding": "utf-16"}, "table.csv": {"column": "clicks"}}
    for name in {name.partition("/")[0] for name in files}:
        assert wvbench.load_heldout(tmp_path / name, **options.get(name, {})).about == heldout.about, name
    (declared,) = wvbench.load_suites(tmp_path / "table.csv", task="context", columns={"text": "clicks"})
    assert declared.about.sha256 == heldout.about.sha256


def test_the_items_of_a_text_never_change():
    """Saved baselines depend on it."""
    text = [[f"w{line * place % 97}" for place in range(1, 9)] for line in range(1, 60)]
    assert wvbench.load_heldout(text).about.sha256[:16] == "775252ea7413ce35"


def test_a_long_text_is_sampled_in_bounded_memory_whatever_its_order(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_TOKENS", 2000)
    monkeypatch.setattr("wvbench.io.corpus.text.BLOCK_SIZE", 10_000)

    def text(numbers):
        return ([f"{number:0100}", *"abcdefghij"[: 1 + number % 9]] for number in numbers)

    forwards = wvbench.load_heldout(text(range(20_000)))
    tracemalloc.start()
    backwards = wvbench.load_heldout(text(reversed(range(20_000))))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert forwards.about == backwards.about
    assert peak < 1_000_000  # the text has twice as many characters


def test_a_single_long_line_still_has_an_interval():
    line = [word for session in sessions(3000) for word in session]
    scores = scored(product_vectors(), wvbench.load_heldout([line]))
    assert scores.interval[0] < scores.score < scores.interval[1]


@pytest.mark.parametrize("text", ["", "one\nword\na\nline\n" * 9, "sku1,sku2,sku3\n" * 50, "a b\nb c\n"])
def test_too_little_text_is_refused(text, tmp_path):
    (tmp_path / "text.txt").write_text(text)
    with pytest.raises(WvbenchError, match=r"text\.txt: held-out text needs lines of two or more words"):
        wvbench.load_heldout(tmp_path / "text.txt")


def test_saved_outcomes_are_small_and_hold_no_text(heldout, tmp_path):
    result = wvbench.evaluate(product_vectors(), heldout, QUICK)
    result.save(tmp_path / "result.json")
    text = (tmp_path / "result.json").read_text()
    assert not any(f'{word}"' in text for word in IDS)
    assert len(json.dumps(json.loads(text)["suites"]["heldout"]["items"])) < 1.6 * result["heldout"].total
    items = wvbench.Result.load(tmp_path / "result.json")["heldout"].items
    for name, column in result["heldout"].items.columns().items():
        assert (items.columns()[name] == column).all()


def test_the_flag_adds_to_the_chosen_suites(cli, lines, write_vectors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_vectors(product_vectors(), tmp_path / "products.txt")
    (tmp_path / "sessions.txt").write_text(as_text(lines[:50]))

    def suites(*flags):
        run = cli("evaluate", "products.txt", "--heldout", "sessions.txt", "--json", "out.json", *flags)
        assert run.status == 0, run.err
        return list(wvbench.Result.load("out.json").suites)

    assert suites() == ["wordsim353", "simlex999", "men", "rg65", "google", "heldout"]
    assert suites("-s", "rg65") == ["rg65", "heldout"]
    assert suites("-s", "heldout") == ["heldout"]
    assert "needs --heldout" in cli("evaluate", "products.txt", "--heldout-column", "text").err
