"""Data sets go through `datasets` itself, from folders laid out as the hub's repositories are."""

import datasets
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, Sequence, Value

from wvbench import WvbenchError, WvbenchWarning, load_suites


@pytest.fixture(autouse=True)
def _offline(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


def reviews(numbers, withheld=False):
    features = Features(title=Value("string"), said=Value("string"), mood=ClassLabel(names=["bad", "good"]))
    rows = [
        {"title": f"a title {n}", "said": f"review {n}", "mood": -1 if withheld else n % 2} for n in numbers
    ]
    return Dataset.from_list(rows, features)


def repository(folder, **splits):
    for name, part in splits.items():
        part.to_parquet(folder / "reviews" / "data" / f"{name}-00000-of-00001.parquet")
    return folder / "reviews"


COLUMNS = {"text": "said", "label": "mood"}


def test_splits_columns_and_class_names_are_kept(tmp_path):
    repository(tmp_path, train=reviews(range(20)), validation=reviews([20, 21]), test=reviews([22, 23]))
    (tmp_path / "mine.toml").write_text('dataset = "reviews"\ncolumns = { text = "said", label = "mood" }')
    [suite] = load_suites(tmp_path / "mine.toml")
    assert (suite.name, suite.about.task) == ("mine", "classification")
    assert suite.data.test == [(["review", "22"], ["bad"]), (["review", "23"], ["good"])]


def test_dev_stands_in_for_a_test_split_without_labels(tmp_path):
    folder = repository(
        tmp_path, train=reviews(range(20)), validation=reviews([20, 21]), test=reviews([22], withheld=True)
    )
    with pytest.warns(WvbenchWarning, match="dev serves as test"):
        data = load_suites(f"hf:{folder}", columns=COLUMNS)[0].data
    assert [each.tokens[1] for each in data.test] == ["20", "21"]
    assert (len(data.train), len(data.dev)) == (18, 2)


def test_a_saved_tagging_set_with_one_split_gets_a_drawn_one(tmp_path):
    features = Features(tokens=Sequence(Value("string")), ner_tags=Sequence(ClassLabel(names=["O", "B-PER"])))
    rows = [{"tokens": ["Ann", f"ran{n}"], "ner_tags": [1, 0]} for n in range(30)]
    DatasetDict(train=Dataset.from_list(rows, features)).save_to_disk(tmp_path / "people")
    [suite] = load_suites(f"hf:{tmp_path / 'people'}")
    assert (suite.about.task, suite.data.entities, len(suite.data.test)) == ("tagging", True, 6)
    assert suite.data.test[0].labels == ["B-PER", "O"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "task=classification"),
        ({"task": "classification"}, "which column of 'title', 'said', 'mood' holds the text"),
        ({"columns": {"text": "sad"}}, "did you mean 'said'"),
        ({"columns": COLUMNS, "splits": {"test": "tests"}}, "unknown split 'tests'"),
    ],
)
def test_what_is_unclear_is_asked(tmp_path, options, message):
    with pytest.raises(WvbenchError, match=message):
        load_suites(f"hf:{repository(tmp_path, train=reviews(range(20)))}", **options)


def test_a_data_set_out_of_reach_is_unavailable():
    [suite] = load_suites("hf:org/name", columns=COLUMNS)
    assert suite.name == "name"
    assert suite.problem.startswith("hf:org/name: ")


def test_a_revision_reaches_the_library(monkeypatch):
    asked = []

    def load_dataset(source, config, revision, **options):
        asked.append((source, revision))
        return DatasetDict(train=reviews(range(20)))

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    assert load_suites("hf:org/name@v2", columns=COLUMNS)[0].about.items == 20
    assert asked == [("org/name", "v2")]
