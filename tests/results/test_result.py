import json
from pathlib import Path

import pytest

import wvbench
from wvbench import Result, WvbenchError
from wvbench.io.files import atomic

SCHEMA_1 = Path(__file__).with_name("schema-1.json")


def test_a_saved_result_is_small_whole_and_the_same_on_every_run(good_vectors, good_result, tmp_path):
    good_result.save(tmp_path / "first.json")
    wvbench.evaluate(good_vectors).save(tmp_path / "second.json")
    text = (tmp_path / "first.json").read_bytes()
    assert text == (tmp_path / "second.json").read_bytes()
    assert len(text) < 300_000
    assert Result.load(tmp_path / "first.json") == good_result


def test_the_fixed_keys(good_result):
    saved = good_result.to_dict()
    assert (saved["schema"], saved["model"]["name"], saved["model"]["dim"]) == (2, "good", 48)
    assert saved["protocol"]["signature"].startswith("default")
    assert saved["suites"]["google"].keys() >= {"score", "interval", "coverage", "covered", "total", "status"}
    assert saved["suites"]["google"]["metrics"].keys() >= {"3cosadd", "3cosadd.semantic", "3cosmul"}


def test_the_frame_has_a_row_for_each_suite(good_result):
    frame = good_result.to_frame().set_index("suite")
    assert frame.loc["men", ["score", "low", "total"]].tolist() == [
        good_result["men"].score,
        good_result["men"].interval[0],
        3000,
    ]


def test_the_schema_1_file_opens_whole():
    """Never regenerate this file: it stands for what users have stored."""
    result = Result.load(SCHEMA_1)
    assert {scores.items.kind for scores in result.suites.values()} == {"pairs", "analogies", "sentences"}
    for name, stored in json.loads(SCHEMA_1.read_text("utf-8"))["suites"].items():
        scores = result[name]
        kept = scores.model_dump(mode="json", exclude={"items": True, "data": {"items"}})
        assert all(kept[key] == value for key, value in stored.items() if key != "items")
        assert scores.items.score(scores.items.covered) == pytest.approx(stored["score"])
    assert result.model.training == {"model": "skipgram", "window": 5}
    assert wvbench.compare([result, SCHEMA_1]).overall.keys() == {"fixture", "fixture (2)"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace('"schema": 2', '"schema": 3'), "newer result schema 3.*upgrade"),
        (lambda text: text[:5000], "not a whole JSON"),
        (lambda text: '{"cat": [1, 2]}', "not a wvbench result"),
        (lambda text: text.replace("float32[65]", "float32[64]"), "damaged result: suites.rg65"),
        (lambda text: text.replace("float32[65]", "float32[99999999999]"), "over the limit"),
        (lambda text: text.replace('"gem",', ""), "damaged result"),
        (lambda text: text.replace('"coverage": 1.0', '"coverage": NaN'), "finite"),
    ],
)
def test_a_bad_file_is_refused_by_name(good_result, tmp_path, change, cause):
    good_result.save(path := tmp_path / "result.json")
    path.write_text(change(path.read_text("utf-8")), "utf-8")
    with pytest.raises(WvbenchError, match=f"result.json.*{cause}"):
        Result.load(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "result.json").write_text("old")

    def interrupted():
        with atomic(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("result.json", "old")]
