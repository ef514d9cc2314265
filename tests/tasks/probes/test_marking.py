import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from sklearn.metrics import accuracy_score, f1_score

from wvbench import Protocol
from wvbench.tasks.probes.encoding import Part
from wvbench.tasks.probes.marking import Marker

PROTOCOL = Protocol(resamples=100)
TAGS = ["O", *(f"{prefix}-{kind}" for prefix in "BIES" for kind in ("PER", "creative-work"))]


def sentences_of(labels):
    label = st.sampled_from(labels)
    return st.lists(st.lists(st.tuples(label, label), min_size=1, max_size=6), min_size=1, max_size=8)


def marked(sentences, names, entities):
    gold, predicted = np.array([[names.index(it) for it in pair] for each in sentences for pair in each]).T
    owners = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    return Marker(Part(owners, gold, owners, owners), names, entities), predicted[None]


@given(sentences_of(TAGS))
def test_entity_scores_equal_seqevals(sentences):
    gold, predicted = ([[pair[side] for pair in each] for each in sentences] for side in (0, 1))
    assume(any(tag != "O" for each in gold for tag in each))
    report = classification_report(gold, predicted, output_dict=True, zero_division=0)
    expected = {
        name.removesuffix("-score") + ("" if kind == "micro avg" else f".{kind}"): row[name]
        for kind, row in report.items()
        for name in ("f1-score", "precision", "recall")
        if row["support"] and kind not in ("macro avg", "weighted avg")
    }
    marker, labels = marked(sentences, TAGS, entities=True)
    assert {name: each[0, 0] for name, each in marker.figures(labels, PROTOCOL).items()} == pytest.approx(
        expected
    )
    hits, trials = marker.outcomes(labels)
    assert marker.score(labels)[0] == hits.sum() / trials.sum() == pytest.approx(expected["f1"])


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@given(sentences_of(list("ABCD")))
def test_label_scores_equal_scikit_learns(sentences):
    gold, predicted = zip(*(pair for each in sentences for pair in each), strict=True)
    marker, labels = marked(sentences, list("ABCD"), entities=False)
    figures = marker.figures(labels, PROTOCOL)
    assert (
        figures["accuracy"][0, 0] == marker.score(labels)[0] == pytest.approx(accuracy_score(gold, predicted))
    )
    assert figures["macro_f1"][0, 0] == pytest.approx(f1_score(gold, predicted, average="macro"))


@pytest.mark.parametrize(
    "gold", ["PER PER O PER", "I-PER I-PER O I-PER", "B-PER L-PER O U-PER", "B-PER E-PER O S-PER"]
)
def test_every_tagging_scheme_marks_the_same_spans(gold):
    pairs = list(zip(gold.split(), ["B-PER", "I-PER", "O", "B-PER"], strict=True))
    marker, labels = marked([pairs], sorted({tag for pair in pairs for tag in pair}), entities=True)
    assert marker.score(labels) == [1]
