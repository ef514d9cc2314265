import numpy as np
import pytest

from wvbench import WvbenchError
from wvbench.io.corpus.text import CorpusText


def test_whole_numbers_are_tokens():
    sessions = [[17, 4, "gift"], np.array([93, 4]), ["a", "b"]]
    assert list(CorpusText(sessions).lines()) == [["17", "4", "gift"], ["93", "4"], ["a", "b"]]


@pytest.mark.parametrize("document", [[0.5, 2.0], b"some text", 7])
def test_other_values_are_refused(document):
    with pytest.raises(WvbenchError, match="row 2 is neither"):
        list(CorpusText([["a"], document]).lines())
