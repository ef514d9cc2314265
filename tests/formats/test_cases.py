"""A folder of cases with right answers, named by WVBENCH_FORMAT_CASES.

Each case is a folder with its input and an expected.json: the `path` to load, and either an `error`, or the
`rows`, `dim`, some `vectors` and the `oov` words that are composed.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import wvbench

FOLDER = os.environ.get("WVBENCH_FORMAT_CASES")
CASES = sorted(Path(FOLDER).glob("*/expected.json")) if FOLDER else []


def load_or_skip(path):
    try:
        return wvbench.load(path)
    except wvbench.WvbenchError as error:
        if "run pip install" in str(error):  # the format needs an extra that is not installed
            pytest.skip(str(error))
        raise


@pytest.mark.skipif(not FOLDER, reason="WVBENCH_FORMAT_CASES names no folder of cases")
@pytest.mark.filterwarnings("ignore:.*line 1 declares")
@pytest.mark.parametrize("case", CASES or [None], ids=lambda case: case and case.parent.name)
def test_case(case):
    expected = json.loads(case.read_text(encoding="utf-8"))
    path = case.parent / expected["path"]
    if "error" in expected:
        with pytest.raises(wvbench.WvbenchError, match=path.name):
            wvbench.load(path)
        return
    vectors = load_or_skip(path)
    assert (len(vectors), vectors.dim) == (expected["rows"], expected["dim"])
    assert all(word in vectors for word in expected.get("vectors", {}))
    for word, values in (expected.get("vectors", {}) | expected.get("oov", {})).items():
        np.testing.assert_allclose(vectors[word], values, atol=1e-5, rtol=0, err_msg=word)
